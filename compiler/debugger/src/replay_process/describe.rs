//! Converts the values of a paused program to their display form.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;

use brolga_abi::layout::ObjectKind;
use brolga_driver::quote_string;
use brolga_driver::value_view::{self, format_omitted_children, get_brackets};
use brolga_runtime::observe::ValueRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::{ChildName, ProgramView, StackFrame, TypedValue};
use crate::error::reject_request;
use crate::{Frame, Limits, Object, ObjectId, Result, Summary, Value, ValueKind, Variable};

const MAX_PREVIEW_CHILDREN: usize = 8;
const MAX_PREVIEW_BYTES: usize = 24;

pub struct Describer<'v, 'a> {
    pub view: &'v ProgramView<'a>,
    /// A cache of the described objects, by ID.
    described: RefCell<FxHashMap<ObjectId, ValueRef<'a>>>,
}

impl<'v, 'a> Describer<'v, 'a> {
    pub fn new(view: &'v ProgramView<'a>) -> Self {
        Describer { view, described: RefCell::default() }
    }

    /// Describes `typed_value`, truncating strings to `max_text_bytes`.
    pub fn describe_value(&self, typed_value: &TypedValue<'a>, max_text_bytes: usize) -> Value {
        let (kind, text) = self.format_label(typed_value, max_text_bytes);
        let object = self.get_object_id(typed_value.value).map(|id| {
            self.described.borrow_mut().insert(id, typed_value.value);
            let size = self.view.count_children(typed_value.value);
            Summary { id, size, preview: self.format_preview(typed_value.value, size) }
        });
        Value { kind, text, object }
    }

    fn get_object_id(&self, value: ValueRef<'a>) -> Option<ObjectId> {
        self.view.get_identity(value).filter(|_| value.kind() != Some(ObjectKind::Cell))
    }

    fn format_label(
        &self,
        &TypedValue { value, debug_type, .. }: &TypedValue<'a>,
        max_text_bytes: usize,
    ) -> (ValueKind, String) {
        let (paused, program) = (self.view.paused, &self.view.debuggee.program);
        if let Some(bytes) = paused.string_bytes(value) {
            return (ValueKind::String, quote_string(bytes, max_text_bytes));
        }
        if let Some(symbol) = value.as_number().and_then(|number| debug_type.format_symbol(program, number)) {
            return (ValueKind::Symbol, symbol);
        }
        let kind = match value.kind() {
            None if value.as_number().is_some() => ValueKind::Number,
            None if value.as_bool().is_some() => ValueKind::Boolean,
            None if value.is_absent() => return (ValueKind::Internal, "absent".to_owned()),
            None => ValueKind::Nil,
            Some(ObjectKind::Closure | ObjectKind::BoundMethod) => ValueKind::Function,
            Some(ObjectKind::Class) => ValueKind::Class,
            Some(ObjectKind::Instance) => ValueKind::Instance,
            Some(ObjectKind::List) => ValueKind::List,
            Some(ObjectKind::Dict) => ValueKind::Dictionary,
            Some(ObjectKind::Cell) => return (ValueKind::Internal, "cell".to_owned()),
            Some(ObjectKind::Array | ObjectKind::String) => return (ValueKind::Internal, "array".to_owned()),
        };
        let text = match (self.get_object_id(value), value.shape()) {
            (Some(id), Some(shape)) => format!("{}#{id}", program.get_object_name(shape)),
            _ => paused.format_scalar(value).unwrap_or_else(|| "initializer".to_owned()),
        };
        (kind, text)
    }

    fn format_child_name(&self, name: ChildName<'a>, max_text_bytes: usize) -> String {
        match name {
            ChildName::Capture(name) => name,
            ChildName::Member(name) => value_view::format_child_name(self.view.paused, name, |key| {
                self.format_label(&key.into(), max_text_bytes).1
            }),
        }
    }

    /// Describes the children of `object` at the indices `range`. Keys are not truncated, because they are names.
    pub fn describe_children(
        &self,
        object: ValueRef<'a>,
        range: Range<usize>,
        max_text_bytes: usize,
    ) -> Vec<Variable> {
        let children = self.view.list_children(object, range.start).take(range.len());
        let named = children.map(|(name, child)| (self.format_child_name(name, usize::MAX), child));
        self.describe_variables(named, max_text_bytes)
    }

    fn format_preview(&self, object: ValueRef<'a>, size: usize) -> String {
        let is_list = object.kind() == Some(ObjectKind::List);
        let part = |(name, typed_value): (ChildName<'a>, TypedValue<'a>)| {
            let (_, text) = self.format_label(&typed_value, MAX_PREVIEW_BYTES);
            if is_list {
                text
            } else {
                format!("{}: {text}", self.format_child_name(name, MAX_PREVIEW_BYTES))
            }
        };
        let mut parts: Vec<String> =
            self.view.list_children(object, 0).take(MAX_PREVIEW_CHILDREN).map(part).collect();
        parts.extend(format_omitted_children(size, MAX_PREVIEW_CHILDREN));
        get_brackets(object).join(&parts.join(", "))
    }

    pub fn describe_variables(
        &self,
        named: impl IntoIterator<Item = (String, TypedValue<'a>)>,
        max_text_bytes: usize,
    ) -> Vec<Variable> {
        named
            .into_iter()
            .map(|(name, typed_value)| Variable {
                name,
                value: self.describe_value(&typed_value, max_text_bytes),
            })
            .collect()
    }

    pub fn describe_frame(&self, frame: &StackFrame, max_text_bytes: usize) -> Frame {
        Frame {
            function: self.view.get_function_name(frame),
            span: frame.location.span,
            line: self.view.debuggee.get_line(frame.location.span),
            arguments: self.describe_variables(self.view.list_arguments(frame), max_text_bytes),
            variables: self.describe_variables(self.view.list_variables(frame), max_text_bytes),
        }
    }

    /// Returns the objects reachable from `roots` in breadth-first order, and true if `limits` truncated the list.
    pub fn describe_heap<'r>(
        &self,
        roots: impl Iterator<Item = &'r Value>,
        limits: &Limits,
    ) -> (Vec<Object>, bool) {
        let mut visited = FxHashSet::default();
        let mut is_new =
            |value: &&Value| value.object.as_ref().is_some_and(|summary| visited.insert(summary.id));
        let mut worklist: VecDeque<Value> = roots.filter(&mut is_new).cloned().collect();
        let mut heap = Vec::new();
        while heap.len() < limits.objects
            && let Some(value) = worklist.pop_front()
        {
            let object =
                self.described.borrow()[&value.object.as_ref().expect("only objects are pending").id];
            let parts = self.describe_children(object, 0..limits.parts, limits.text);
            let keys = self.view.paused.list_entries(object).take(limits.parts);
            let keys: Vec<Value> = keys.map(|(key, _)| self.describe_value(&key.into(), 0)).collect();
            worklist.extend(parts.iter().map(|part| &part.value).chain(&keys).filter(&mut is_new).cloned());
            heap.push(Object { value, parts });
        }
        (heap, !worklist.is_empty())
    }

    /// Returns the object with ID `target_id`. On a cache miss, traverses all reachable objects.
    pub fn find_object(&self, target_id: ObjectId) -> Result<ValueRef<'a>> {
        if let Some(&object) = self.described.borrow().get(&target_id) {
            return Ok(object);
        }
        let view = self.view;
        let locals = view
            .frames()
            .flat_map(|frame| [view.list_arguments(&frame), view.list_variables(&frame)].concat());
        let mut worklist: Vec<ValueRef> =
            locals.chain(view.list_globals()).map(|(_, typed_value)| typed_value.value).collect();
        let mut visited = FxHashSet::default();
        while let Some(value) = worklist.pop() {
            match self.get_object_id(value) {
                Some(id) if id == target_id => return Ok(value),
                Some(id) if visited.insert(id) => {
                    worklist.extend(view.paused.list_entries(value).map(|(key, _)| key));
                    worklist.extend(view.list_children(value, 0).map(|(_, part)| part.value));
                }
                _ => {}
            }
        }
        reject_request(format!("no variable leads to an object #{target_id} at this step"))
    }
}
