//! Defines compiled functions in a Cranelift module, which assigns their addresses and applies their relocations.

use brolga_mir::FuncId;
use cranelift_codegen::ir::{Signature, UserExternalName};
use cranelift_codegen::isa::CallConv;
use cranelift_module::{self as module, Module, ModuleReloc, ModuleRelocTarget};
use rustc_hash::FxHashMap;

use crate::compiled::CompiledFunction;
use crate::context::CodegenContext;
use crate::error::Result;
use crate::symbol::{Symbol, iter_foreign_callees};

/// A cache line, so that a function's speed depends less on the size of the code before it.
const FUNCTION_ALIGNMENT: u64 = 64;

/// Maps each declared symbol to a function of the module and a byte offset within it.
#[derive(Default)]
pub struct ModuleSymbols(FxHashMap<UserExternalName, (module::FuncId, usize)>);

/// The module uses signatures only to compile calls, and the code is already compiled.
fn create_placeholder_signature() -> Signature {
    Signature::new(CallConv::SystemV)
}

impl ModuleSymbols {
    pub fn get_function_id(&self, function: FuncId) -> module::FuncId {
        self.0[&Symbol::Function(function).into()].0
    }

    pub fn declare_foreign_functions(
        &mut self,
        module: &mut impl Module,
        codegen: &CodegenContext,
    ) -> Result<()> {
        for name in iter_foreign_callees(codegen.program, codegen.unit) {
            let id = module.declare_function(
                codegen.program.text(name),
                module::Linkage::Import,
                &create_placeholder_signature(),
            )?;
            self.0.insert(Symbol::Foreign(name).into(), (id, 0));
        }
        Ok(())
    }

    /// Defines `code`, which has one stub of `stub_size` bytes for each of `functions`. References to a function
    /// resolve to its stub until the function is defined.
    pub fn define_lazy_stubs(
        &mut self,
        module: &mut impl Module,
        code: &[u8],
        functions: impl Iterator<Item = FuncId>,
        stub_size: usize,
    ) -> Result<module::FuncId> {
        let id = module.declare_anonymous_function(&create_placeholder_signature())?;
        module.define_function_bytes(id, FUNCTION_ALIGNMENT, code, &[])?;
        let stub_offsets = (0..).step_by(stub_size).map(|offset| (id, offset));
        self.0.extend(functions.map(|function| Symbol::Function(function).into()).zip(stub_offsets));
        Ok(id)
    }

    /// `choose_name` returns an unused local symbol name, or `None` for an anonymous function.
    pub fn define_functions(
        &mut self,
        module: &mut impl Module,
        functions: &[CompiledFunction],
        mut choose_name: impl FnMut(FuncId) -> Option<String>,
    ) -> Result<()> {
        let signature = create_placeholder_signature();
        for &CompiledFunction { function, .. } in functions {
            let id = match choose_name(function) {
                Some(name) => module.declare_function(&name, module::Linkage::Local, &signature)?,
                None => module.declare_anonymous_function(&signature)?,
            };
            self.0.insert(Symbol::Function(function).into(), (id, 0));
        }
        for CompiledFunction { function, clif, code, .. } in functions {
            let id = self.get_function_id(*function);
            let relocations = code.buffer.relocs().iter().map(|relocation| {
                let mut relocation = ModuleReloc::from_mach_reloc(relocation, clif, id);
                if let ModuleRelocTarget::User { namespace, index } = relocation.name {
                    let (target, offset) = self.0[&UserExternalName { namespace, index }];
                    relocation.name = target.into();
                    relocation.addend += offset as i64;
                }
                relocation
            });
            let alignment = FUNCTION_ALIGNMENT.max(code.buffer.alignment.into());
            module.define_function_bytes(
                id,
                alignment,
                code.code_buffer(),
                &relocations.collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}
