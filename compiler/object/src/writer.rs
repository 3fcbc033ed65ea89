//! Writes a unit as an object file.

use brolga_abi::image::{Image, SourceInfo, SourceText, compute_checksum};
use brolga_codegen::{
    CodeDestination, CodegenContext, CodegenOptions, CodegenTarget, CompileBuffers, CompiledFunction, Cpu,
    DataLayout, ModuleSymbols,
};
use brolga_debuginfo::{DebugSectionWriter, SymbolAddress, iter_visible_globals};
use brolga_mir::{Linkage, OptLevel, Program, Unit};
use brolga_syntax::{SourceFile, Sources};
use cranelift_module as module;
use cranelift_native::infer_native_flags;
use cranelift_object::{ObjectBuilder, ObjectModule};
use object::write::{Object, Symbol, SymbolId};
use object::{SymbolFlags, SymbolScope};

use crate::error::Result;
use crate::startup::{define_code_descriptor, define_context, define_main};
use crate::symbol_names::SymbolNames;

/// All functions of a unit, compiled for one set of ISA extensions.
struct CodeVersion {
    image: Image,
    functions: Vec<CompiledFunction>,
    symbol_suffix: &'static str,
}

/// Describes where a failing executable can find its source. Like DWARF, only a build with debug information records
/// the working directory.
fn describe_files(sources: &Sources, options: CodegenOptions) -> Vec<SourceInfo> {
    let directory = std::env::current_dir().ok().filter(|_| options.debug_info).unwrap_or_default();
    let describe_file = |SourceFile { name, text, .. }: &SourceFile| {
        let path = directory.join(name).to_string_lossy().into_owned();
        let text = SourceText::External { path, length: text.len() as u64, checksum: compute_checksum(text) };
        SourceInfo { name: name.clone(), text }
    };
    sources.files().iter().map(describe_file).collect()
}

pub fn compile_object(
    program: &Program,
    sources: &Sources,
    unit: &Unit,
    options: CodegenOptions,
) -> Result<Vec<u8>> {
    let target = CodegenTarget::new(options, CodeDestination::Object(unit.mode), infer_native_flags)?;
    let extended_target;
    let mut data = DataLayout::default();
    let (mut codegen, mut image) = CodegenContext::new(program, sources, unit, &target, &mut data);
    image.files = describe_files(sources, options);
    let mut versions = vec![CodeVersion::compile(&codegen, &image)?];
    if versions[0].benefits_from_extensions(&codegen) {
        versions[0].symbol_suffix = target.architecture.baseline_symbol_suffix();
        extended_target = CodegenTarget::with_optional_extensions(options, infer_native_flags)?;
        codegen.target = &extended_target;
        // gdb resolves a function name to its first definition, so the version that usually runs comes first.
        versions.insert(0, CodeVersion::compile(&codegen, &image)?);
    }

    let builder =
        ObjectBuilder::new(target.backtracking_isa.clone(), "brolga", module::default_libcall_names())?;
    let mut module = ObjectModule::new(builder);
    let mut symbols = ModuleSymbols::default();
    symbols.declare_foreign_functions(&mut module, &codegen)?;
    let (mut functions, mut ids, mut descriptors) = (Vec::new(), Vec::new(), Vec::new());
    for version in versions {
        let mut names = SymbolNames::new(program, unit);
        let choose_name = |function| Some(names.choose_name(function) + version.symbol_suffix);
        symbols.define_functions(&mut module, &version.functions, choose_name)?;
        let defined: Vec<_> =
            codegen.functions.iter().map(|&function| symbols.get_function_id(function)).collect();
        if let Some(entry) = unit.entry {
            descriptors.push(define_code_descriptor(
                &mut module,
                program,
                &version.image,
                &defined,
                symbols.get_function_id(entry),
            )?);
        }
        ids.extend(defined);
        functions.extend(version.functions);
    }
    let context = unit.entry.map(|_| define_context(&mut module, &image)).transpose()?;
    if let Some(context) = context {
        define_main(&mut module, program, context, &descriptors)?;
    }
    let mut product = module.finish();

    let mut writer = DebugSectionWriter::default();
    for (id, compiled) in ids.into_iter().zip(&functions) {
        let (symbol, function) = (product.function_symbol(id), &program.functions[compiled.function]);
        writer.add_function_address(SymbolAddress::Relocatable(symbol));
        if function.linkage == Linkage::Exported {
            export_function(&mut product.object, symbol, &function.name);
        }
    }
    if let Some(context) = context {
        writer.set_context_address(SymbolAddress::Relocatable(product.data_symbol(context)));
    }
    writer.write_sections(
        &mut product.object,
        &codegen,
        &functions,
        &iter_visible_globals(program).collect::<Vec<_>>(),
        &std::env::current_dir().unwrap_or_default(),
    )?;
    Ok(product.emit()?)
}

/// Adds the global symbol `name` at the address of `local_symbol`. The object's own calls and unwind tables refer
/// only to the local one, so they are valid in a shared library, and no other definition of `name` can interpose.
fn export_function(object: &mut Object, local_symbol: SymbolId, name: &str) {
    let &Symbol { value, size, kind, section, .. } = object.symbol(local_symbol);
    // A name that is not a C identifier is an operator, which each source file defines separately.
    let weak = !name.chars().all(|character| character.is_alphanumeric() || character == '_');
    let (name, scope, flags) = (name.into(), SymbolScope::Dynamic, SymbolFlags::None);
    object.add_symbol(Symbol { name, value, size, kind, scope, weak, section, flags });
}

impl CodeVersion {
    fn compile(codegen: &CodegenContext, data: &Image) -> Result<CodeVersion> {
        let mut image = data.clone();
        let functions = codegen.compile_unit(&mut image, &mut CompileBuffers::default())?;
        Ok(CodeVersion { image, functions, symbol_suffix: "" })
    }

    /// Returns true if hot code uses `f64`. The baseline ISA lacks rounding and three-operand instructions, which
    /// affects only such code.
    fn benefits_from_extensions(&self, codegen: &CodegenContext) -> bool {
        let CodegenOptions { level, cpu, .. } = codegen.target.options;
        (level, cpu) == (OptLevel::Full, Cpu::Any)
            && codegen.unit.entry.is_some()
            && self
                .functions
                .iter()
                .any(|compiled| codegen.has_hot_code(compiled.function) && compiled.uses_f64())
    }
}
