//! Writes descriptions as one DWARF 5 compilation unit.

mod builder;
mod call_sites;
mod expressions;
mod functions;
mod object_types;
mod types;

use std::path::Path;

use brolga_codegen::CodegenContext;
use brolga_mir::GlobalId;
use gimli::LineEncoding;
use gimli::write::{AttributeValue, DwarfUnit, LineProgram, Range, RangeList};
use rustc_hash::FxHashMap;

use crate::description::{FunctionDescription, VariableLocation};
use crate::variable_type::VariableType;
pub use builder::UnitAddresses;
use builder::{DwarfBuilder, ENCODING, TypeKey};
pub use object_types::{CONSTANT_TYPE_NAME, PIECES_TYPE_PREFIX, POINTER_TYPE_PREFIX};
pub use types::{BOXED_TYPE_NAME, REFERENCE_TYPE_NAME};

pub fn build_unit(
    codegen: &CodegenContext,
    descriptions: &[FunctionDescription],
    globals: &[GlobalId],
    addresses: &UnitAddresses,
    working_directory: &Path,
) -> DwarfUnit {
    let mut builder = DwarfBuilder {
        codegen,
        addresses,
        working_directory,
        dwarf: DwarfUnit::new(ENCODING),
        types: FxHashMap::default(),
        files: FxHashMap::default(),
        inlined: FxHashMap::default(),
        pending_structures: Vec::new(),
        structure_counts: FxHashMap::default(),
    };
    builder.describe_root(descriptions);
    globals.iter().for_each(|&global| builder.add_global(global));
    let get_version = |description: &FunctionDescription| description.index / codegen.functions.len();
    for version in descriptions.chunk_by(|a, b| get_version(a) == get_version(b)) {
        let add_function = |description: &FunctionDescription| {
            builder.add_line_sequence(description);
            (description.function, builder.add_function(description))
        };
        let subprograms = version.iter().map(add_function).collect();
        version.iter().for_each(|description| builder.add_call_sites(description, &subprograms));
    }
    builder.define_pending_members();
    builder.add_literals();
    builder.dwarf
}

impl DwarfBuilder<'_> {
    fn describe_root(&mut self, descriptions: &[FunctionDescription]) {
        let working_directory = self.working_directory.to_owned();
        let CodegenContext { sources, program, unit, .. } = self.codegen;
        let source =
            unit.entry.map_or(sources.last(), |entry| sources.find_file(program.functions[entry].span));
        let (directory, name) = self.split_source_path(source);
        let compilation_directory = self.intern_path(working_directory.clone());
        self.dwarf.unit.line_program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            compilation_directory,
            Some(directory),
            name,
            None,
        );

        let root = self.dwarf.unit.root();
        self.set_string_attribute(root, gimli::DW_AT_producer, concat!("Brolga ", env!("CARGO_PKG_VERSION")));
        // lldb shows no variables for an unknown source language.
        self.set_attribute(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
        self.set_string_attribute(root, gimli::DW_AT_name, source.name.as_str());
        self.set_string_attribute(
            root,
            gimli::DW_AT_comp_dir,
            working_directory.into_os_string().into_encoded_bytes(),
        );
        let code = descriptions.iter().map(|description| Range::StartLength {
            begin: self.addresses.functions[description.index],
            length: description.size.into(),
        });
        let code = self.dwarf.unit.ranges.add(RangeList(code.collect()));
        self.set_attribute(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(code));
    }

    fn add_line_sequence(&mut self, description: &FunctionDescription) {
        self.dwarf.unit.line_program.begin_sequence(Some(self.addresses.functions[description.index]));
        for row in &description.rows {
            let (file, position) =
                (self.get_file_id(row.span), self.codegen.sources.position(row.span.start));
            let output_row = self.dwarf.unit.line_program.row();
            output_row.address_offset = row.offset.into();
            output_row.file = file;
            output_row.line = position.line.into();
            output_row.column = position.column.into();
            output_row.is_statement = row.starts_statement;
            output_row.prologue_end = row.ends_prologue;
            self.dwarf.unit.line_program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(description.size.into());
    }

    /// Globals are static and functions are external, so a name shared by both resolves to the variable in an
    /// expression.
    fn add_global(&mut self, id: GlobalId) {
        let global = &self.codegen.program.globals[id];
        let ty = VariableType::for_global(self.codegen, id);
        let rep = ty.get_rep();
        let entry =
            self.add_declaration(self.dwarf.unit.root(), gimli::DW_TAG_variable, &global.name, global.span);
        self.set_type(entry, TypeKey::Variable(ty));
        if let Some(location) = VariableLocation::for_global(self.codegen, id)
            && let Some(expression) = self.build_location_expression(&location, rep)
        {
            self.set_attribute(entry, gimli::DW_AT_location, AttributeValue::Exprloc(expression));
        }
    }
}
