//! Builds the in-memory ELF file that describes JIT code to a debugger.

use brolga_codegen::{CodegenContext, CompiledFunction};
use brolga_debuginfo::{DebugSectionWriter, SymbolAddress};
use brolga_mir::GlobalId;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::FileHeader;
use object::write::{Object, Symbol, SymbolSection};
use object::{
    BinaryFormat, Endianness, LittleEndian, SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
    pod,
};

use crate::error::Result;

/// Returns an ELF file with the symbols and debug information of `functions`, without their code.
pub fn build_symbol_file(
    codegen: &CodegenContext,
    functions: &[CompiledFunction],
    addresses: &[usize],
    context: usize,
    globals: &[GlobalId],
) -> Result<Vec<u8>> {
    let start = addresses.iter().copied().min().unwrap_or_default();
    let mut object =
        Object::new(BinaryFormat::Elf, codegen.target.architecture.object_architecture(), Endianness::Little);
    let text = object.add_section(Vec::new(), b".text".into(), SectionKind::UninitializedData);
    object.section_mut(text).flags =
        SectionFlags::Elf { sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into() };

    let mut writer = DebugSectionWriter::default();
    writer.set_context_address(SymbolAddress::Absolute(context));
    let mut length = 0;
    for (compiled, &address) in functions.iter().zip(addresses) {
        writer.add_function_address(SymbolAddress::Absolute(address));
        let (value, size) = ((address - start) as u64, compiled.code.buffer.total_size().into());
        length = length.max(value + size);
        object.add_symbol(Symbol {
            name: codegen.program.functions[compiled.function].name.clone().into_bytes(),
            value,
            size,
            kind: SymbolKind::Text,
            scope: SymbolScope::Compilation,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    object.append_section_bss(text, length, 1);
    writer.write_sections(
        &mut object,
        codegen,
        functions,
        globals,
        &std::env::current_dir().unwrap_or_default(),
    )?;

    // The `object` crate cannot set section addresses in a relocatable file, so the header is patched afterwards.
    let mut symbol_file = object.write()?;
    let headers =
        FileHeader64::<LittleEndian>::parse(&*symbol_file).map(|file| file.e_shoff(LittleEndian) as usize);
    let headers = &mut symbol_file[headers.expect("the header was just written")..];
    let ([_null, text], _) = pod::from_bytes_mut::<[SectionHeader64<LittleEndian>; 2]>(headers)
        .expect("the section headers were just written");
    text.sh_addr.set(LittleEndian, start as u64);
    Ok(symbol_file)
}
