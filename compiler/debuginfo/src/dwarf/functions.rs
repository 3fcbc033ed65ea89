//! Debugging information entries for functions, inlined calls, lexical blocks and variables.

use brolga_mir::FuncId;
use gimli::write::{self, Address, AttributeValue, Expression, LocationList, Range, RangeList, UnitEntryId};

use super::builder::{DwarfBuilder, TypeKey};
use crate::description::{FunctionDescription, ScopeRegion, VariableDescription, VariableLocations};

impl DwarfBuilder<'_> {
    pub(super) fn add_function(&mut self, description: &FunctionDescription) -> UnitEntryId {
        let start = self.addresses.functions[description.index];
        let mut entries = Vec::with_capacity(description.regions.len());
        for region in &description.regions {
            let entry = match region.parent {
                Some(parent) => self.add_region(entries[parent], region, start),
                None => self.add_subprogram(description, start),
            };
            region.variables.iter().for_each(|variable| self.add_variable(entry, variable, start));
            entries.push(entry);
        }
        entries[0]
    }

    fn add_subprogram(
        &mut self,
        &FunctionDescription { function, size, .. }: &FunctionDescription,
        start: Address,
    ) -> UnitEntryId {
        let entry = self.declare_function(function);
        self.set_attribute(entry, gimli::DW_AT_low_pc, AttributeValue::Address(start));
        self.set_attribute(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(size.into()));
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set_attribute(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));
        if let Some(rep) = self.codegen.conventions.get(self.codegen.program, function).result {
            self.set_result_type(entry, self.codegen.program.functions[function].result_debug_type, rep);
        }
        if self.codegen.unit.entry == Some(function) {
            self.set_attribute(entry, gimli::DW_AT_main_subprogram, AttributeValue::Flag(true));
        }
        entry
    }

    fn declare_function(&mut self, id: FuncId) -> UnitEntryId {
        let function = &self.codegen.program.functions[id];
        let entry = self.add_declaration(
            self.dwarf.unit.root(),
            gimli::DW_TAG_subprogram,
            &function.name,
            function.span,
        );
        self.set_attribute(entry, gimli::DW_AT_external, AttributeValue::Flag(true));
        self.set_attribute(entry, gimli::DW_AT_prototyped, AttributeValue::Flag(true));
        if function.trace_name.is_none() {
            self.set_attribute(entry, gimli::DW_AT_artificial, AttributeValue::Flag(true));
        }
        entry
    }

    fn add_region(&mut self, parent: UnitEntryId, region: &ScopeRegion, start: Address) -> UnitEntryId {
        let tag = if region.call.is_some() {
            gimli::DW_TAG_inlined_subroutine
        } else {
            gimli::DW_TAG_lexical_block
        };
        let entry = self.dwarf.unit.add(parent, tag);
        let code = region
            .code
            .iter()
            .map(|code| Range::OffsetPair { begin: code.start.into(), end: code.end.into() });
        let code = [Range::BaseAddress { address: start }].into_iter().chain(code);
        let code = self.dwarf.unit.ranges.add(RangeList(code.collect()));
        self.set_attribute(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(code));
        if let Some((callee, call)) = region.call {
            let callee = self.get_abstract_instance(callee);
            self.set_attribute(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(callee));
            let position = [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column];
            self.set_position(entry, position, call.span);
        }
        entry
    }

    fn get_abstract_instance(&mut self, function: FuncId) -> UnitEntryId {
        if !self.inlined.contains_key(&function) {
            let entry = self.declare_function(function);
            self.set_attribute(entry, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.inlined.insert(function, entry);
        }
        self.inlined[&function]
    }

    fn add_variable(
        &mut self,
        parent: UnitEntryId,
        VariableDescription { id, ty, locations }: &VariableDescription,
        start: Address,
    ) {
        let variable = &self.codegen.program.variables[*id];
        let tag = if variable.is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.add_declaration(parent, tag, &variable.name, variable.span);
        self.set_type(entry, TypeKey::Variable(ty.clone()));
        let to_expression = |location| self.build_location_expression(location, ty.get_rep());
        let location = match locations {
            VariableLocations::Everywhere(location) => to_expression(location).map(AttributeValue::Exprloc),
            VariableLocations::Ranges(ranges) => {
                let mut list = vec![write::Location::BaseAddress { address: start }];
                list.extend(ranges.iter().filter_map(|(code, location)| {
                    let (begin, end) = (code.start.into(), code.end.into());
                    Some(write::Location::OffsetPair { begin, end, data: to_expression(location)? })
                }));
                let locations = &mut self.dwarf.unit.locations;
                (list.len() > 1).then(|| AttributeValue::LocationListRef(locations.add(LocationList(list))))
            }
        };
        if let Some(location) = location {
            self.set_attribute(entry, gimli::DW_AT_location, location);
        }
    }
}
