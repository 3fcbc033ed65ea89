//! Debugging information entries for call sites, from which a debugger evaluates entry values.

use brolga_mir::FuncId;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use rustc_hash::FxHashMap;

use super::builder::DwarfBuilder;
use super::expressions::{add_address_offset, build_register_expression};
use crate::description::{CallArgument, FunctionDescription};

impl DwarfBuilder<'_> {
    /// `subprograms` has the entry of each described function in the code version of `description`.
    pub(super) fn add_call_sites(
        &mut self,
        description: &FunctionDescription,
        subprograms: &FxHashMap<FuncId, UnitEntryId>,
    ) {
        let (caller, start) =
            (subprograms[&description.function], self.addresses.functions[description.index]);
        for site in &description.call_sites {
            let Some(&callee) = subprograms.get(&site.callee) else { continue };
            // A function with call sites must say which kind it lists completely, and there are no tail calls.
            self.set_attribute(caller, gimli::DW_AT_call_all_tail_calls, AttributeValue::Flag(true));
            let entry = self.dwarf.unit.add(caller, gimli::DW_TAG_call_site);
            let return_address = add_address_offset(start, site.return_offset);
            self.set_attribute(entry, gimli::DW_AT_call_return_pc, AttributeValue::Address(return_address));
            self.set_attribute(entry, gimli::DW_AT_call_origin, AttributeValue::UnitRef(callee));
            site.arguments.iter().for_each(|argument| self.add_call_argument(entry, argument));
        }
    }

    fn add_call_argument(
        &mut self,
        site: UnitEntryId,
        CallArgument { register, rep, location }: &CallArgument,
    ) {
        let mut value = Expression::new();
        if self.append_value(&mut value, location, *rep).is_some() {
            let entry = self.dwarf.unit.add(site, gimli::DW_TAG_call_site_parameter);
            let register = build_register_expression(*register);
            self.set_attribute(entry, gimli::DW_AT_location, AttributeValue::Exprloc(register));
            self.set_attribute(entry, gimli::DW_AT_call_value, AttributeValue::Exprloc(value));
        }
    }
}
