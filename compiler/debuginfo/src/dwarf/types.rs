//! The types of variables and results.
//!
//! A dynamic value is declared as a double, so a debugger without pretty-printers can show and compare numbers, and
//! shows other values as NaN. The pretty-printers match these types by name.

use brolga_abi::layout::{BOX_TAG, FALSE, NIL, Rep, TRUE, WORD};
use brolga_mir::DebugType;
use gimli::DwAte;
use gimli::write::{AttributeValue, Expression, UnitEntryId};

use super::builder::{DwarfBuilder, TypeKey};
use crate::variable_type::VariableType;

/// The type of a dynamic result. It is returned in a general-purpose register, where a debugger would not look for a
/// double.
pub const BOXED_TYPE_NAME: &str = "brolga_boxed";
/// The type of a dynamic result or field that is never a number.
pub const REFERENCE_TYPE_NAME: &str = "brolga_reference";

const INT_BYTES: u32 = 4;

impl DwarfBuilder<'_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, key: TypeKey) {
        let ty = self.get_type_entry(key);
        self.set_attribute(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
    }

    pub(super) fn set_result_type(&mut self, entry: UnitEntryId, debug_type: DebugType, rep: Rep) {
        let key = match rep {
            Rep::Boxed => TypeKey::Boxed,
            Rep::Ref => TypeKey::Reference,
            Rep::Bool => DebugType::Boolean.into(),
            Rep::Number | Rep::Int | Rep::Int64 | Rep::Vector => debug_type.into(),
        };
        self.set_type(entry, key);
    }

    /// Defines `true`, `false` and nil as constants for debugger expressions, such as `set var found = true`.
    pub(super) fn add_literals(&mut self) {
        let program = self.codegen.program;
        let is_used = |debug_type: DebugType| self.types.contains_key(&debug_type.into());
        let (debug_type, literals) = if is_used(DebugType::Dynamic) {
            let immediates = [(program.dialect.nil_text.as_str(), NIL), ("false", FALSE), ("true", TRUE)];
            (DebugType::Dynamic, immediates.map(|(name, bits)| (name, BOX_TAG | bits)).to_vec())
        } else if is_used(DebugType::Boolean) {
            (DebugType::Boolean, vec![("false", 0), ("true", 1)])
        } else {
            return;
        };
        let is_unused_name =
            |name: &str| !name.is_empty() && program.globals.values().all(|global| global.name != name);
        for (name, bits) in literals.into_iter().filter(|(name, _)| is_unused_name(name)) {
            let entry = self.add_named_entry(self.dwarf.unit.root(), gimli::DW_TAG_variable, name);
            self.set_type(entry, debug_type.into());
            self.set_attribute(entry, gimli::DW_AT_artificial, AttributeValue::Flag(true));
            let mut value = Expression::new();
            value.op_constu(bits);
            value.op(gimli::DW_OP_stack_value);
            self.set_attribute(entry, gimli::DW_AT_location, AttributeValue::Exprloc(value));
        }
    }

    pub(super) fn get_type_entry(&mut self, key: TypeKey) -> UnitEntryId {
        if !self.types.contains_key(&key) {
            let defined = self.define_type(&key);
            self.types.insert(key.clone(), defined);
        }
        self.types[&key]
    }

    fn define_type(&mut self, key: &TypeKey) -> UnitEntryId {
        match *key {
            TypeKey::Variable(VariableType::Declared(debug_type)) => self.define_declared_type(debug_type),
            TypeKey::Variable(VariableType::Pointer(shape)) => self.define_pointer_type(shape),
            TypeKey::Variable(VariableType::Pieces(shape, ref fields)) => {
                self.define_pieces_type(shape, fields)
            }
            TypeKey::Constant => self.define_constant_type(),
            TypeKey::Word => self.add_base_type("unsigned long", gimli::DW_ATE_unsigned, WORD),
            TypeKey::Reference => self.add_union_type(REFERENCE_TYPE_NAME, &[("bits", TypeKey::Word)]),
            TypeKey::Boxed => self.add_union_type(
                BOXED_TYPE_NAME,
                &[("number", DebugType::Number.into()), ("bits", TypeKey::Word)],
            ),
        }
    }

    /// gdb drops a result's typedef, but keeps the name of a union.
    fn add_union_type(&mut self, name: &str, members: &[(&str, TypeKey)]) -> UnitEntryId {
        let entry = self.add_sized_type(gimli::DW_TAG_union_type, name, WORD);
        for (name, key) in members {
            let member = self.add_named_entry(entry, gimli::DW_TAG_member, name);
            self.set_type(member, key.clone());
        }
        entry
    }

    fn define_declared_type(&mut self, debug_type: DebugType) -> UnitEntryId {
        let name = VariableType::Declared(debug_type).get_name(self.codegen.program);
        match debug_type {
            DebugType::Dynamic => {
                let number = self.get_type_entry(DebugType::Number.into());
                self.add_typedef(name, number)
            }
            DebugType::Number => self.add_base_type(name, gimli::DW_ATE_float, WORD),
            DebugType::Integer => self.add_base_type(name, gimli::DW_ATE_signed, INT_BYTES),
            DebugType::Character => self.add_base_type(name, gimli::DW_ATE_unsigned_char, 1),
            DebugType::Boolean => self.add_base_type(name, gimli::DW_ATE_boolean, 1),
            DebugType::Enumeration(id) => {
                let entry = self.add_sized_type(gimli::DW_TAG_enumeration_type, name, INT_BYTES);
                self.set_type(entry, DebugType::Integer.into());
                for (literal, number) in self.codegen.program.enumerations[id].literals.iter().zip(0..) {
                    self.add_enumerator(entry, literal, number);
                }
                entry
            }
        }
    }

    fn add_base_type(&mut self, name: &str, encoding: DwAte, bytes: u32) -> UnitEntryId {
        let entry = self.add_sized_type(gimli::DW_TAG_base_type, name, bytes);
        self.set_attribute(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
        entry
    }

    pub(super) fn add_sized_type(&mut self, tag: gimli::DwTag, name: &str, bytes: u32) -> UnitEntryId {
        let entry = self.add_named_entry(self.dwarf.unit.root(), tag, name);
        self.set_attribute(entry, gimli::DW_AT_byte_size, AttributeValue::Udata(bytes.into()));
        entry
    }

    pub(super) fn add_enumerator(&mut self, enumeration: UnitEntryId, name: &str, number: i64) {
        let entry = self.add_named_entry(enumeration, gimli::DW_TAG_enumerator, name);
        self.set_attribute(entry, gimli::DW_AT_const_value, AttributeValue::Sdata(number));
    }

    pub(super) fn add_derived_type(&mut self, tag: gimli::DwTag, base: UnitEntryId) -> UnitEntryId {
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), tag);
        self.set_attribute(entry, gimli::DW_AT_type, AttributeValue::UnitRef(base));
        entry
    }

    pub(super) fn add_typedef(&mut self, name: &str, base: UnitEntryId) -> UnitEntryId {
        let entry = self.add_derived_type(gimli::DW_TAG_typedef, base);
        self.set_string_attribute(entry, gimli::DW_AT_name, name);
        entry
    }
}
