//! Chooses the type of each variable, and its location at each program point.

use std::ops::Range;

use brolga_abi::layout::Shape;
use brolga_codegen::isa::MachineLocation;
use brolga_codegen::{CodegenContext, CompiledFunction};
use brolga_mir::{Field, GlobalId, Op, OptLevel, Type, Value, VariableId, VariableStorage};
use rustc_hash::FxHashMap;

use super::bindings::{Bindings, VariableInstance};
use super::point_tree::{PointRun, PointTree};
use super::points::ProgramPoint;
use super::value_sources::ValueSources;
use crate::description::{ValueSource, VariableDescription, VariableLocation, VariableLocations};
use crate::variable_type::VariableType;

pub struct VariableLocator<'a> {
    codegen: &'a CodegenContext<'a>,
    points: &'a [ProgramPoint],
    bindings: Bindings,
    sources: &'a ValueSources<'a>,
    /// The home slots: the stack slots that every assignment stores to, at `-O0` and `-Og`.
    local_slots: FxHashMap<VariableId, VariableLocation>,
    /// The values that are stored to each home slot.
    stored_values: FxHashMap<VariableId, Vec<Value>>,
    /// For each hidden global that was promoted, the variable that has its bindings.
    promoted_variables: FxHashMap<GlobalId, VariableId>,
}

impl<'a> VariableLocator<'a> {
    pub fn new(
        sources: &'a ValueSources,
        compiled: &CompiledFunction,
        points: &'a [ProgramPoint],
    ) -> VariableLocator<'a> {
        let ValueSources { codegen, body, .. } = *sources;
        let local_slots = &compiled.metadata.local_slots;
        let area = codegen.target.architecture.frame_pointer_cfa_offset()
            + compiled.get_frame_offset(local_slots.area);
        let local_slots = local_slots.placements.iter().filter_map(|(local, placement)| {
            let source = ValueSource::Stored(MachineLocation::Frame(area + placement.offset as i32));
            Some((body.locals[local].variable?, VariableLocation { source, rep: placement.rep }))
        });
        let mut locator = VariableLocator {
            codegen,
            points,
            bindings: Bindings::default(),
            sources,
            local_slots: local_slots.collect(),
            stored_values: FxHashMap::default(),
            promoted_variables: FxHashMap::default(),
        };
        if codegen.target.options.level == OptLevel::None {
            return locator;
        }
        locator.bindings = Bindings::compute(body);
        for inst in body.insts.values() {
            if let Op::StoreLocal(local) = inst.op
                && let Some(variable) = body.locals[local].variable
            {
                locator.stored_values.entry(variable).or_default().push(inst.args[0]);
            } else if let Some(variable) = inst.op.get_bound_variable()
                && let VariableStorage::Global(global) = codegen.program.variables[variable].storage
            {
                locator.promoted_variables.insert(global, variable);
            }
        }
        locator
    }

    /// `points` has the program points of the variable's region.
    pub fn describe_variable(&self, instance: VariableInstance, points: &PointTree) -> VariableDescription {
        let (id, variable) = (instance.1, &self.codegen.program.variables[instance.1]);
        let mut locations = self.locate_variable(instance, points);
        let ty = keep_uniform_locations(&mut locations).unwrap_or_else(|| {
            VariableType::refine(self.codegen, variable.debug_type, &self.compute_value_type(instance))
        });
        VariableDescription { id, ty, locations }
    }

    /// Returns the instance under which the bindings of `instance` are recorded.
    fn get_bound_instance(&self, instance: VariableInstance) -> VariableInstance {
        match self.codegen.program.variables[instance.1].storage {
            VariableStorage::Global(global) if let Some(&variable) = self.promoted_variables.get(&global) => {
                (None, variable)
            }
            _ => instance,
        }
    }

    fn get_cell_shape(&self, variable: VariableId) -> Option<Shape> {
        if let VariableStorage::Cell(shape) = self.codegen.program.variables[variable].storage {
            Some(shape)
        } else {
            None
        }
    }

    /// Returns the union of the types of the values at all locations of `instance`.
    fn compute_value_type(&self, instance: VariableInstance) -> Type {
        let program = self.codegen.program;
        let get_type = |value| match self.get_cell_shape(instance.1) {
            Some(_) => self.sources.get_contents_type(value),
            None => self.sources.get_value_type(value),
        };
        if let VariableStorage::Global(global) = program.variables[instance.1].storage
            && !program.promoted_globals.contains(&global)
        {
            return program.globals[global].ty.clone();
        }
        let stored = self.stored_values.get(&instance.1).into_iter().flatten().copied();
        let values = self.bindings.iter_values(self.get_bound_instance(instance)).chain(stored);
        values.fold(Type::NEVER, |union, value| &union | &get_type(value))
    }

    /// Returns the location that is valid wherever `instance` is visible, if there is one.
    fn find_home(&self, instance: VariableInstance) -> Option<VariableLocation> {
        let layouts = &self.codegen.data.layouts;
        // A slot belongs to the function's own variable, not to that of a recursive call which was inlined.
        let slot = || self.local_slots.get(&instance.1).filter(|_| instance.0.is_none()).cloned();
        match self.codegen.program.variables[instance.1].storage {
            VariableStorage::Local => slot(),
            VariableStorage::Cell(shape) => {
                Some(slot()?.select_field(layouts.get_field_placement(shape, Field::Contents)))
            }
            VariableStorage::Global(global) => VariableLocation::for_global(self.codegen, global),
        }
    }

    fn locate_variable(&self, instance: VariableInstance, points: &PointTree) -> VariableLocations {
        let variable = &self.codegen.program.variables[instance.1];
        let (home_slot, cell_shape) = (self.find_home(instance), self.get_cell_shape(instance.1));
        // At `-O0` a debugger may assign to a function's variable.
        let declared = (self.codegen.program.declared_shapes.get(&variable.span))
            .filter(|_| self.codegen.target.options.level == OptLevel::Full)
            .map(|&shape| VariableLocation::for_elided_object(shape));
        // In an inlined frame, gdb 13 evaluates an entry value with the registers of the wrong frame.
        let is_usable = |location: &VariableLocation| instance.0.is_none() || !location.needs_caller();
        let instance = self.get_bound_instance(instance);
        let visible_from = if variable.is_parameter { 0 } else { variable.visible_from };
        let is_visible = |run: &PointRun| run.min_source_offset >= visible_from;
        match (home_slot.as_ref().or(declared.as_ref()), self.bindings.is_ever_bound(instance)) {
            (Some(location), false) if points.root().is_none_or(is_visible) => {
                return VariableLocations::Everywhere(location.clone());
            }
            (None, false) => return VariableLocations::Ranges(Vec::new()),
            _ => {}
        }

        let locate_at = |point: &ProgramPoint| {
            let values = point.before.map_or(&[][..], |inst| self.bindings.get_values_before(inst, instance));
            let describe = |&value: &Value| match cell_shape {
                Some(shape) => self.sources.describe_contents(value, shape, point.code.start),
                None => self.sources.describe_value(value, point.code.start),
            };
            let candidates = values.iter().filter_map(describe).filter(is_usable).chain(declared.clone());
            let found = candidates
                .min_by_key(|found| (found.needs_caller(), matches!(found.source, ValueSource::Elided(_))));
            let is_in_register = found.as_ref().is_some_and(|found| found.get_register().is_some());
            (values, if is_in_register { found } else { home_slot.clone().or(found) })
        };
        let mut ranges: Vec<(Range<u32>, VariableLocation)> = Vec::new();
        let mut add_range =
            |code: Range<u32>, found: Option<VariableLocation>| match (ranges.last_mut(), found) {
                (Some((last, last_location)), Some(found))
                    if last.end == code.start && *last_location == found =>
                {
                    last.end = code.end
                }
                (_, found) => ranges.extend(found.filter(|_| !code.is_empty()).map(|found| (code, found))),
            };
        points.visit_runs(|run| {
            if run.max_source_offset < visible_from {
                return true;
            }
            if run.first != run.last && !self.has_one_location(instance, run) {
                return false;
            }
            let (values, found) = locate_at(&self.points[run.first]);
            if found.is_some() && !(run.is_contiguous && is_visible(run)) {
                return false;
            }
            let mut code = run.get_code_range(self.points);
            // For a caller's frame, lldb before version 15 looks up the return address instead of an address inside the
            // call. The location there must also be valid during the call, or be a caller-saved register.
            if let Some(call) =
                run.first.checked_sub(1).map(|last| &self.points[last]).filter(|last| last.is_within_call)
                && let Some(found) = &found
                && found
                    .get_register()
                    .is_none_or(|number| self.codegen.target.architecture.is_callee_saved(number))
                && let (values_in_call, found_in_call) = locate_at(call)
                && (values_in_call != values || found_in_call.is_some_and(|location| location != *found))
            {
                add_range(code.start..code.start + 1, home_slot.clone());
                code.start += 1;
            }
            add_range(code, found);
            true
        });
        VariableLocations::Ranges(ranges)
    }

    /// Returns true if `instance` has the same values, in the same locations, throughout `run`.
    fn has_one_location(&self, instance: VariableInstance, run: &PointRun) -> bool {
        let code = run.get_code_range(self.points);
        self.bindings
            .get_values_throughout(run.min_inst..=run.max_inst, instance)
            .is_some_and(|values| values.iter().all(|&value| self.sources.is_unchanged(value, &code)))
    }
}

/// A variable has one type, so it cannot be both a reference and a structure of pieces. If all its locations are pieces,
/// this keeps those that match the first, and returns their type. Otherwise it removes the pieces.
fn keep_uniform_locations(locations: &mut VariableLocations) -> Option<VariableType> {
    let VariableLocations::Ranges(ranges) = locations else { return None };
    let get_pieces_type = |(_, location): &(Range<u32>, VariableLocation)| match &location.source {
        ValueSource::Pieces(shape, pieces) => {
            Some(VariableType::Pieces(*shape, pieces.iter().map(|piece| piece.0).collect()))
        }
        _ => None,
    };
    let ty = ranges
        .first()
        .and_then(get_pieces_type)
        .filter(|_| ranges.iter().all(|range| get_pieces_type(range).is_some()));
    ranges.retain(|range| get_pieces_type(range) == ty);
    ty
}
