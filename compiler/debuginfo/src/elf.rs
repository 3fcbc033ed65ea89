//! Writes debug information and unwind tables to the sections of an ELF object.

use std::path::Path;

use brolga_abi::layout::WORD;
use brolga_codegen::{CodegenContext, CompiledFunction};
use brolga_mir::{DebugType, GlobalId, Program};
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget, Sections};
use gimli::{DwEhPe, LittleEndian};
use object::write::{Object, Relocation, SectionId, SymbolId};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};

use crate::analysis::describe_functions;
use crate::dwarf::{self, UnitAddresses};
use crate::error::Result;
use crate::printers::encode_gdb_scripts_section;
use crate::unwind;

/// Collects the addresses that debug information refers to, and then writes the sections.
#[derive(Default)]
pub struct DebugSectionWriter {
    symbols: Vec<SymbolId>,
    functions: Vec<Address>,
    context: Option<Address>,
}

/// An address that the linker resolves, or that is already known.
pub enum SymbolAddress {
    Relocatable(SymbolId),
    Absolute(usize),
}

#[derive(Clone)]
struct SectionBuffer {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl RelocateWriter for SectionBuffer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl DebugSectionWriter {
    /// Must be called once for each function, in the order that [`DebugSectionWriter::write_sections`] receives them.
    pub fn add_function_address(&mut self, symbol_address: SymbolAddress) {
        let address = self.register_address(symbol_address);
        self.functions.push(address);
    }

    pub fn set_context_address(&mut self, symbol_address: SymbolAddress) {
        self.context = Some(self.register_address(symbol_address));
    }

    fn register_address(&mut self, symbol_address: SymbolAddress) -> Address {
        match symbol_address {
            SymbolAddress::Absolute(address) => Address::Constant(address as u64),
            SymbolAddress::Relocatable(symbol) => {
                self.symbols.push(symbol);
                Address::Symbol { symbol: self.symbols.len() - 1, addend: 0 }
            }
        }
    }

    /// Writes unwind tables, and DWARF if the `debug_info` option is set. Relative source paths are resolved against
    /// `working_directory`.
    pub fn write_sections(
        &self,
        object: &mut Object,
        codegen: &CodegenContext,
        functions: &[CompiledFunction],
        globals: &[GlobalId],
        working_directory: &Path,
    ) -> Result<()> {
        let mut sections =
            Sections::new(SectionBuffer { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        if codegen.target.options.debug_info {
            let addresses = UnitAddresses { functions: &self.functions, context: self.context };
            dwarf::build_unit(
                codegen,
                &describe_functions(codegen, functions),
                globals,
                &addresses,
                working_directory,
            )
            .write(&mut sections)?;
        }
        let is_object_file = !self.symbols.is_empty();
        if codegen.target.options.debug_info && is_object_file && has_dynamic_variables(codegen.program) {
            let section = object.add_section(Vec::new(), b".debug_gdb_scripts".into(), SectionKind::Debug);
            object.append_section_data(section, &encode_gdb_scripts_section(), 1);
        }
        // An absolute address would make the loader write to a read-only section.
        let relative = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
        let pointer_encoding = if is_object_file { relative } else { gimli::DW_EH_PE_absptr };
        let frames = unwind::build_frame_table(codegen.target, functions, &self.functions, pointer_encoding);
        frames.write_eh_frame(&mut sections.eh_frame)?;

        let mut written_sections = Vec::new();
        sections.for_each(|id, section| {
            if !section.bytes.slice().is_empty() {
                written_sections.push((
                    id,
                    add_section(object, id, section.bytes.slice()),
                    section.relocations.clone(),
                ));
            }
            Result::Ok(())
        })?;
        let find_section = |requested_id| {
            written_sections.iter().find(|(id, ..)| *id == requested_id).map(|(_, section, _)| *section)
        };
        for (_, section, relocations) in &written_sections {
            for relocation in relocations {
                let symbol = match relocation.target {
                    RelocationTarget::Symbol(index) => self.symbols[index],
                    RelocationTarget::Section(id) => {
                        object.section_symbol(find_section(id).expect("a referenced section is not empty"))
                    }
                };
                object.add_relocation(*section, to_elf_relocation(relocation, symbol))?;
            }
        }
        Ok(())
    }
}

fn has_dynamic_variables(program: &Program) -> bool {
    let global_types = program.globals.values().filter_map(|global| global.debug_type);
    global_types
        .chain(program.variables.values().map(|variable| variable.debug_type))
        .any(|debug_type| debug_type == DebugType::Dynamic)
}

fn add_section(object: &mut Object, id: gimli::SectionId, bytes: &[u8]) -> SectionId {
    let (kind, alignment) = match id {
        gimli::SectionId::EhFrame => (SectionKind::ReadOnlyData, WORD.into()),
        gimli::SectionId::DebugStr | gimli::SectionId::DebugLineStr => (SectionKind::DebugString, 1),
        _ => (SectionKind::Debug, 1),
    };
    let section = object.add_section(Vec::new(), id.name().into(), kind);
    object.append_section_data(section, bytes, alignment);
    section
}

fn to_elf_relocation(relocation: &write::Relocation, symbol: SymbolId) -> Relocation {
    let kind = if relocation.eh_pe.is_some() { RelocationKind::Relative } else { RelocationKind::Absolute };
    let flags =
        RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size: relocation.size * 8 };
    Relocation { offset: relocation.offset as u64, symbol, addend: relocation.addend, flags }
}
