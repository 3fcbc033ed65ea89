//! Matches the events of a run against the targets of a search.

use std::ops::Range;

use brolga_mir::{DebugType, FuncId, GlobalId, Local};
use brolga_runtime::observe::ValueRef;

use super::StepEvent;
use super::describe::Describer;
use super::evaluate::Evaluator;
use super::view::{ProgramView, TypedValue};
use crate::SourceLine;
use crate::debuggee::Debuggee;
use crate::instrument::{Site, SiteKind, WriteTarget};
use crate::protocol::{Hit, HitRetention, Search, SearchTarget, StorageLocation};
use crate::{Limits, StepKind, ValueKind};

const ALWAYS_ARMED: u32 = i32::MAX as u32;

#[derive(Default)]
pub struct Searcher {
    search: Search,
    pub hits: Vec<Hit>,
    /// The indices of the targets whose function was just entered. The next step is a hit for them.
    entered: Vec<usize>,
    /// The depth and hit index of each matched call that has not returned.
    open_calls: Vec<(u32, usize)>,
}

impl Searcher {
    /// Replaces the search, and arms only the sites that can match it.
    pub fn start_search(&mut self, search: Search, program: &super::LoadedProgram) {
        if !(search.targets.is_empty() && self.search.targets.is_empty()) {
            for ((index, site), counter) in
                program.debuggee.instrumentation.sites.iter().enumerate().zip(&program.thresholds)
            {
                let threshold =
                    search.targets.iter().map(|target| compute_threshold(target, index, site)).max();
                counter.set(threshold.unwrap_or(0) as i32);
            }
        }
        *self = Searcher { search, ..Searcher::default() };
    }

    fn is_full(&self) -> bool {
        matches!(self.search.keep, HitRetention::First(max_hits) if self.hits.len() >= max_hits)
    }

    pub fn is_satisfied(&self) -> bool {
        self.is_full() && self.open_calls.is_empty()
    }

    pub fn needs_next_step(&self) -> bool {
        self.is_satisfied() || !self.entered.is_empty()
    }

    pub fn on_step<'a>(&mut self, view: &ProgramView<'a>, event: &StepEvent<'a>) {
        for index in 0..self.search.targets.len() {
            let mut condition_error = None;
            let is_hit = match &self.search.targets[index] {
                SearchTarget::Sites(sites, condition) => {
                    let is_listed = event.site.is_some_and(|site| sites.contains(&site));
                    (is_listed || self.entered.contains(&index))
                        && condition.as_ref().is_none_or(|condition| {
                            let holds =
                                Evaluator::new(&Describer::new(view), condition, 0).evaluate_condition();
                            holds.map_err(|error| condition_error = Some(error.to_string())).unwrap_or(true)
                        })
                }
                SearchTarget::DepthBelow(depth) => view.depth() < *depth,
                SearchTarget::DepthEqual(depth) => view.depth() == *depth && event.kind != StepKind::Back,
                SearchTarget::Write(_) | SearchTarget::Calls(_) | SearchTarget::Output(_) => false,
            };
            if is_hit {
                self.add_hit(Hit { condition_error, ..Hit::new(event.step, index) });
                break;
            }
        }
        self.entered.clear();
        if event.kind == StepKind::Leave
            && let Some((_, hit)) = self.open_calls.pop_if(|(depth, _)| *depth == view.depth())
        {
            let result = event.get_return_value(view.debuggee).map(|result| describe_value(view, &result));
            self.hits[hit].value = result;
        }
    }

    /// Handles a function entry or a write that follows `step`.
    pub fn on_call_or_write<'a>(
        &mut self,
        view: &ProgramView<'a>,
        step: u64,
        site: usize,
        values: [ValueRef<'a>; 3],
    ) {
        let Site { kind, function, .. } = view.debuggee.instrumentation.sites[site];
        for index in 0..self.search.targets.len() {
            match (&self.search.targets[index], kind) {
                (SearchTarget::Sites(sites, _), _) if sites.contains(&site) => self.entered.push(index),
                (SearchTarget::Calls(sites), _) if sites.contains(&site) => {
                    self.add_call(view, step + 1, index)
                }
                (SearchTarget::Write(location), SiteKind::Write(written))
                    if may_write_location(location, function, written) =>
                {
                    if let Some(value) = get_written_value(view, location, written, values) {
                        let typed_value = TypedValue {
                            debug_type: get_debug_type(view.debuggee, location),
                            ..value.into()
                        };
                        self.add_hit(Hit {
                            value: Some(describe_written_value(view, location, &typed_value)),
                            ..Hit::new(step, index).with_frame_location(view, 0)
                        });
                    }
                }
                _ => {}
            }
        }
    }

    fn add_call(&mut self, view: &ProgramView, step: u64, target: usize) {
        let Some(frame) = view.frames().next().filter(|_| !self.is_full()) else { return };
        let arguments =
            Describer::new(view).describe_variables(view.list_arguments(&frame), Limits::default().text);
        let hit = Hit {
            function: view.get_function_name(&frame),
            arguments,
            ..Hit::new(step, target).with_frame_location(view, 1)
        };
        if self.add_hit(hit) {
            self.open_calls.push((frame.depth, self.hits.len() - 1));
        }
    }

    pub fn on_output(&mut self, step: u64, written: Range<u64>) {
        let is_match = |target: &SearchTarget| matches!(target, SearchTarget::Output(offset) if written.contains(offset));
        if let Some(index) = self.search.targets.iter().position(is_match) {
            self.add_hit(Hit::new(step, index));
        }
    }

    /// Records `hit` and returns true, unless it is outside the step range or the hit list is full.
    fn add_hit(&mut self, hit: Hit) -> bool {
        let is_accepted = self.search.steps.contains(&hit.step) && !self.is_full();
        if is_accepted {
            if matches!(self.search.keep, HitRetention::Last) {
                self.hits.clear();
            }
            self.hits.push(hit);
        }
        is_accepted
    }
}

impl Hit {
    fn new(step: u64, target: usize) -> Hit {
        Hit {
            step,
            target,
            function: String::new(),
            line: SourceLine::default(),
            value: None,
            arguments: Vec::new(),
            condition_error: None,
        }
    }

    /// Sets the function and line to those of the frame at index `frame`.
    fn with_frame_location(self, view: &ProgramView, frame: usize) -> Hit {
        let Some(frame) = view.frames().take(frame + 1).last() else { return self };
        Hit {
            function: view.get_function_name(&frame),
            line: view.debuggee.get_source_line(frame.location.span),
            ..self
        }
    }
}

fn describe_value<'a>(view: &ProgramView<'a>, typed_value: &TypedValue<'a>) -> crate::Value {
    Describer::new(view).describe_value(typed_value, Limits::default().text)
}

/// Describes the value that a write leaves at `location`. For an element or entry, absent means that it was removed.
fn describe_written_value<'a>(
    view: &ProgramView<'a>,
    location: &StorageLocation,
    written: &TypedValue<'a>,
) -> crate::Value {
    let is_item = matches!(location, StorageLocation::Element(..) | StorageLocation::Entry(..));
    if !(is_item && written.value.is_absent()) {
        describe_value(view, written)
    } else if view.debuggee.has_checked_indices {
        crate::Value { kind: ValueKind::Internal, text: "<removed>".to_owned(), object: None }
    } else {
        describe_value(view, &ValueRef::NIL.into())
    }
}

/// Returns the maximum call depth at which `site` can match `target`.
fn compute_threshold(target: &SearchTarget, index: usize, site: &Site) -> u32 {
    match (target, site.kind) {
        (SearchTarget::Sites(sites, _) | SearchTarget::Calls(sites), _) if sites.contains(&index) => {
            ALWAYS_ARMED
        }
        (SearchTarget::DepthBelow(depth), SiteKind::Statement) => depth.saturating_sub(1),
        (SearchTarget::DepthBelow(depth), SiteKind::Return)
        | (SearchTarget::DepthEqual(depth), SiteKind::Statement | SiteKind::Return) => *depth,
        (SearchTarget::Write(location), SiteKind::Write(written))
            if may_write_location(location, site.function, written) =>
        {
            if let StorageLocation::Local { depth, .. } = location { *depth } else { ALWAYS_ARMED }
        }
        _ => 0,
    }
}

/// Returns true if a write to `written` in the function `writer` may alias `location`.
fn may_write_location(location: &StorageLocation, writer: FuncId, written: WriteTarget) -> bool {
    match (location, written) {
        (StorageLocation::Global(id), WriteTarget::Global(global)) => *id == global.as_u32(),
        (StorageLocation::Local { function, local: id, .. }, WriteTarget::Local(local)) => {
            (*function, *id) == (writer.as_u32(), local.as_u32())
        }
        (StorageLocation::Property(_, id), WriteTarget::Property(name)) => *id == name.as_u32(),
        (StorageLocation::Cell(_), WriteTarget::Cell)
        | (StorageLocation::Entry(..), WriteTarget::RemovedEntry)
        | (
            StorageLocation::Element(..) | StorageLocation::Entry(..),
            WriteTarget::Items | WriteTarget::Collection,
        ) => true,
        _ => false,
    }
}

/// Returns the stored value if the write was to `location`. Requires that [`may_write_location`] is true.
fn get_written_value<'a>(
    view: &ProgramView<'a>,
    location: &StorageLocation,
    written: WriteTarget,
    values: [ValueRef<'a>; 3],
) -> Option<ValueRef<'a>> {
    let [value, object, _] = values;
    let is_same_location = match location {
        StorageLocation::Global(_) => true,
        StorageLocation::Local { local, .. } => {
            view.get_local_location(&view.frames().next()?, Local::from_u32(*local)) == *location
        }
        StorageLocation::Cell(id) | StorageLocation::Property(id, _) => {
            view.get_identity(object) == Some(*id)
        }
        StorageLocation::Element(id, _) | StorageLocation::Entry(id, _) => {
            let is_same_collection = view.get_identity(values[0]) == Some(*id);
            return is_same_collection.then(|| get_written_item(view, location, written, values))?;
        }
    };
    is_same_location.then_some(value)
}

/// Returns the element or entry at `location` if a write to its collection changed it. It is absent if it was removed.
fn get_written_item<'a>(
    view: &ProgramView<'a>,
    location: &StorageLocation,
    written: WriteTarget,
    [collection, operands @ ..]: [ValueRef<'a>; 3],
) -> Option<ValueRef<'a>> {
    let [first, last] = operands.map(|index| index.as_number().unwrap_or_default() as usize);
    let get_item = |index| view.paused.get_element(collection, index);
    match (location, written) {
        (&StorageLocation::Element(_, index), WriteTarget::Collection) => get_item(index),
        (&StorageLocation::Element(_, index), _) => {
            (first..=last).contains(&index).then(|| get_item(index).unwrap_or(ValueRef::ABSENT))
        }
        (StorageLocation::Entry(_, key), WriteTarget::Collection) => view.find_entry(collection, key),
        (StorageLocation::Entry(_, key), WriteTarget::RemovedEntry) => {
            view.matches_key(operands[0], key).then_some(ValueRef::ABSENT)
        }
        (StorageLocation::Entry(_, key), _) => {
            let has_key = |&index: &usize| {
                view.paused.get_key(collection, index).is_some_and(|found| view.matches_key(found, key))
            };
            get_item((first..=last).find(has_key)?)
        }
        _ => None,
    }
}

fn get_debug_type(Debuggee { program, .. }: &Debuggee, location: &StorageLocation) -> DebugType {
    let declared = match *location {
        StorageLocation::Global(global) => program.globals[GlobalId::from_u32(global)].debug_type,
        StorageLocation::Local { function, local, .. } => {
            let local = &program.functions[FuncId::from_u32(function)].body().locals[Local::from_u32(local)];
            local.variable.map(|variable| program.variables[variable].debug_type)
        }
        _ => None,
    };
    declared.unwrap_or(DebugType::Dynamic)
}
