//! The structures that describe instances and strings to a debugger without pretty-printers.
//!
//! The pretty-printers match their typedefs by prefix.

use brolga_abi::layout::{ABSENT, EXTRA_OFFSET, FALSE, NIL, Rep, Shape, TRUE, WORD, string};
use brolga_mir::{DebugType, Field, StringId, Type};
use gimli::write::{AttributeValue, UnitEntryId};

use super::builder::{DwarfBuilder, TypeKey};
use super::expressions::build_flat_string_test;
use crate::variable_type::VariableType;

/// The name of the structure follows it.
pub const POINTER_TYPE_PREFIX: &str = "brolga_ptr_";
/// The shape follows it, as a decimal number.
pub const PIECES_TYPE_PREFIX: &str = "brolga_pieces_";
/// The type of a field that holds nil or a boolean.
pub const CONSTANT_TYPE_NAME: &str = "brolga_constant";

const DYNAMIC: TypeKey = TypeKey::Variable(VariableType::Declared(DebugType::Dynamic));

impl DwarfBuilder<'_> {
    /// Defines a pointer to the objects of `shape`. `define_pending_members` must follow, as types may be cyclic.
    pub(super) fn define_pointer_type(&mut self, shape: Shape) -> UnitEntryId {
        // lldb merges the structures that have the same name and size.
        let name = VariableType::Pointer(shape).get_name(self.codegen.program);
        let count = self.structure_counts.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count == 1 { name.to_owned() } else { format!("{name}${count}") };
        let size = if shape == Shape::STRING {
            string::BYTES
        } else {
            self.codegen.data.layouts.get_object_size(shape)
        };
        let structure = self.add_sized_type(gimli::DW_TAG_structure_type, &name, size);
        self.pending_structures.push((structure, shape));

        let pointer = self.add_derived_type(gimli::DW_TAG_pointer_type, structure);
        self.set_attribute(pointer, gimli::DW_AT_byte_size, AttributeValue::Udata(WORD.into()));
        self.add_typedef(&format!("{POINTER_TYPE_PREFIX}{name}"), pointer)
    }

    pub(super) fn define_pending_members(&mut self) {
        while let Some((structure, shape)) = self.pending_structures.pop() {
            // The scripts create values of this type.
            self.get_type_entry(DYNAMIC);
            if shape == Shape::STRING {
                self.add_string_members(structure);
            } else {
                self.add_instance_members(structure, shape);
            }
        }
    }

    /// Defines the type of an instance of `shape` whose `fields` are separate boxed values.
    pub(super) fn define_pieces_type(&mut self, shape: Shape, fields: &[StringId]) -> UnitEntryId {
        let structure = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_structure_type);
        let size = fields.len() as u64 * u64::from(WORD);
        self.set_attribute(structure, gimli::DW_AT_byte_size, AttributeValue::Udata(size));
        let dynamic = self.get_type_entry(DYNAMIC);
        for (&name, offset) in fields.iter().zip((0..).step_by(WORD as usize)) {
            self.add_member(structure, self.codegen.program.text(name), offset, dynamic);
        }
        let header_shape = self.codegen.data.layouts.get_header_shape(shape);
        self.add_typedef(&format!("{PIECES_TYPE_PREFIX}{}", header_shape.0), structure)
    }

    pub(super) fn define_constant_type(&mut self) -> UnitEntryId {
        let entry = self.add_sized_type(gimli::DW_TAG_enumeration_type, CONSTANT_TYPE_NAME, WORD);
        self.set_type(entry, TypeKey::Word);
        for (name, bits) in [("NIL", NIL), ("FALSE", FALSE), ("TRUE", TRUE), ("UNDEFINED", ABSENT)] {
            self.add_enumerator(entry, &format!("BROLGA_{name}"), bits as i64);
        }
        entry
    }

    fn add_instance_members(&mut self, structure: UnitEntryId, shape: Shape) {
        let (program, layouts) = (self.codegen.program, &self.codegen.data.layouts);
        let mut members: Vec<_> = (program.shape(shape).fields.iter())
            .filter_map(|(field, ty)| match *field {
                Field::Property(name) => Some((layouts.get_field_placement(shape, *field), name, ty)),
                _ => None,
            })
            .collect();
        // lldb requires this order.
        members.sort_by_key(|(placement, ..)| placement.offset);
        for (placement, name, ty) in members {
            let key = match VariableType::find_pointer(self.codegen, ty) {
                _ if placement.rep != Rep::Ref => DYNAMIC,
                Some(pointer) => TypeKey::Variable(pointer),
                None if ty.overlaps(&Type::OBJECT) => TypeKey::Reference,
                None => TypeKey::Constant,
            };
            let member_type = self.get_type_entry(key);
            self.add_member(structure, program.text(name), placement.offset, member_type);
        }
    }

    /// A rope's `text` is not allocated. lldb would read it as a C string, so it is in a variant part, which lldb ignores.
    fn add_string_members(&mut self, structure: UnitEntryId) {
        let [boolean, integer, character] = [DebugType::Boolean, DebugType::Integer, DebugType::Character]
            .map(|debug_type| self.get_type_entry(debug_type.into()));
        let length = self.add_member(structure, "length", EXTRA_OFFSET, integer);

        let array = self.add_derived_type(gimli::DW_TAG_array_type, character);
        self.set_attribute(array, gimli::DW_AT_allocated, AttributeValue::Exprloc(build_flat_string_test()));
        let subrange = self.dwarf.unit.add(array, gimli::DW_TAG_subrange_type);
        self.set_attribute(subrange, gimli::DW_AT_count, AttributeValue::UnitRef(length));
        // With a second variant, gdb 13 crashes when it lists the children of an MI variable.
        let variant_part = self.dwarf.unit.add(structure, gimli::DW_TAG_variant_part);
        let variant = self.dwarf.unit.add(variant_part, gimli::DW_TAG_variant);
        let is_rope = self.add_named_entry(variant, gimli::DW_TAG_member, "is_rope");
        self.set_attribute(is_rope, gimli::DW_AT_type, AttributeValue::UnitRef(boolean));
        self.set_attribute(is_rope, gimli::DW_AT_bit_size, AttributeValue::Udata(1));
        let bit_offset = Shape::ROPE_BIT.ilog2().into();
        self.set_attribute(is_rope, gimli::DW_AT_data_bit_offset, AttributeValue::Udata(bit_offset));
        self.add_member(variant, "text", string::BYTES, array);
    }

    fn add_member(&mut self, parent: UnitEntryId, name: &str, offset: u32, ty: UnitEntryId) -> UnitEntryId {
        let member = self.add_named_entry(parent, gimli::DW_TAG_member, name);
        self.set_attribute(member, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        self.set_attribute(member, gimli::DW_AT_data_member_location, AttributeValue::Udata(offset.into()));
        member
    }
}
