//! The state of building a compilation unit, and helpers for its entries, attributes and files.

use std::path::{Path, PathBuf};

use brolga_abi::layout::Shape;
use brolga_codegen::CodegenContext;
use brolga_mir::{DebugType, FuncId};
use brolga_syntax::{SourceFile, Span};
use gimli::write::{Address, AttributeValue, DwarfUnit, FileId, LineString, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, Format};
use rustc_hash::FxHashMap;

use crate::variable_type::VariableType;

pub const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: 8 };

/// The addresses of a unit's code and statics.
pub struct UnitAddresses<'a> {
    /// Indexed by `FunctionDescription::index`.
    pub functions: &'a [Address],
    /// `None` in an object for C programs, which has no statics.
    pub context: Option<Address>,
}

pub struct DwarfBuilder<'a> {
    pub codegen: &'a CodegenContext<'a>,
    pub addresses: &'a UnitAddresses<'a>,
    pub working_directory: &'a Path,
    pub dwarf: DwarfUnit,
    pub types: FxHashMap<TypeKey, UnitEntryId>,
    /// Keyed by the start offset of each source file.
    pub files: FxHashMap<u32, FileId>,
    /// The abstract instance of each inlined function.
    pub inlined: FxHashMap<FuncId, UnitEntryId>,
    /// The structures whose members are not yet defined.
    pub pending_structures: Vec<(UnitEntryId, Shape)>,
    /// The number of structures for the classes of each name.
    pub structure_counts: FxHashMap<String, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TypeKey {
    Variable(VariableType),
    Word,
    /// A boxed result.
    Boxed,
    /// A result or a field that is an untagged reference.
    Reference,
    /// As `Reference`, for a field that is never an object.
    Constant,
}

impl From<DebugType> for TypeKey {
    fn from(debug_type: DebugType) -> TypeKey {
        TypeKey::Variable(VariableType::Declared(debug_type))
    }
}

impl DwarfBuilder<'_> {
    /// Returns the absolute directory and the file name of `source`.
    pub fn split_source_path(&mut self, source: &SourceFile) -> (LineString, LineString) {
        let path: PathBuf = self.working_directory.join(&source.name).components().collect();
        let directory = path.parent().filter(|directory| directory.has_root()).unwrap_or(Path::new("."));
        let name = path.file_name().unwrap_or(path.as_os_str());
        (self.intern_path(directory.into()), self.intern_path(name.into()))
    }

    pub fn intern_path(&mut self, path: PathBuf) -> LineString {
        LineString::new(path.into_os_string().into_encoded_bytes(), ENCODING, &mut self.dwarf.line_strings)
    }

    pub fn get_file_id(&mut self, span: Span) -> FileId {
        let source = self.codegen.sources.find_file(span);
        if !self.files.contains_key(&source.start) {
            let (directory, name) = self.split_source_path(source);
            let lines = &mut self.dwarf.unit.line_program;
            let directory = lines.add_directory(directory);
            self.files.insert(source.start, lines.add_file(name, directory, None));
        }
        self.files[&source.start]
    }

    pub fn add_declaration(
        &mut self,
        parent: UnitEntryId,
        tag: DwTag,
        name: &str,
        span: Span,
    ) -> UnitEntryId {
        let entry = self.add_named_entry(parent, tag, name);
        self.set_position(
            entry,
            [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line, gimli::DW_AT_decl_column],
            span,
        );
        entry
    }

    pub fn add_named_entry(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.set_string_attribute(entry, gimli::DW_AT_name, name);
        entry
    }

    pub fn set_position(&mut self, entry: UnitEntryId, [file, line, column]: [DwAt; 3], span: Span) {
        let (index, position) = (self.get_file_id(span), self.codegen.sources.position(span.start));
        self.set_attribute(entry, file, AttributeValue::FileIndex(Some(index)));
        self.set_attribute(entry, line, AttributeValue::Udata(position.line.into()));
        self.set_attribute(entry, column, AttributeValue::Udata(position.column.into()));
    }

    pub fn set_string_attribute(&mut self, entry: UnitEntryId, attribute: DwAt, text: impl Into<Vec<u8>>) {
        let text = self.dwarf.strings.add(text);
        self.set_attribute(entry, attribute, AttributeValue::StringRef(text));
    }

    pub fn set_attribute(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }
}
