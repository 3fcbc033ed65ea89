//! Describes types, storage and lines in the source language's terms.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{Field, FuncId, Op, Program, Type, VariableStorage};
use brolga_syntax::{Sources, Span};
use indexmap::IndexSet;

use crate::data_flow::{DataFlow, Node, Origin, Storage};

const MAX_LISTED_ALTERNATIVES: usize = 4;

pub struct Wording<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    /// A line in another file than this span's is given with its file's name.
    pub remark_span: Span,
}

/// Returns `a`, `a or b`, `a, b or c` and so on, without duplicates.
pub fn join_alternatives(alternatives: impl IntoIterator<Item = String>) -> String {
    let mut alternatives = Vec::from_iter(IndexSet::<String>::from_iter(alternatives));
    if alternatives.len() > MAX_LISTED_ALTERNATIVES {
        let omitted_count = alternatives.split_off(MAX_LISTED_ALTERNATIVES - 1).len();
        alternatives.push(format!("{omitted_count} others"));
    }
    let last = alternatives.pop().unwrap_or_default();
    if alternatives.is_empty() { last } else { format!("{} or {last}", alternatives.join(", ")) }
}

impl Wording<'_> {
    pub fn describe_line(&self, span: Span) -> String {
        let line = self.sources.position(span.start).line;
        if self.sources.find_file_index(span) == self.sources.find_file_index(self.remark_span) {
            format!("line {line}")
        } else {
            format!("line {line} of {}", self.sources.find_file(span).name)
        }
    }

    pub fn describe_function(&self, function: FuncId) -> String {
        let function = &self.program.functions[function];
        // The front ends give every anonymous function this name.
        if function.name == "lambda" {
            format!("the function at {}", self.describe_line(function.span))
        } else {
            format!("'{}'", function.name)
        }
    }

    pub fn get_class_name(&self, instance: Shape) -> &str {
        self.program.text(self.program.shape(self.program.get_instance_class(instance)).text)
    }

    pub fn describe_shape(&self, shape: Shape) -> String {
        match shape.kind() {
            ObjectKind::Instance => format!("an instance of {}", self.get_class_name(shape)),
            ObjectKind::Class => format!("the class {}", self.program.text(self.program.shape(shape).text)),
            ObjectKind::Closure | ObjectKind::BoundMethod => {
                self.describe_function(self.program.get_closure_function(shape))
            }
            kind => self.describe_kind(kind),
        }
    }

    pub fn describe_kind(&self, kind: ObjectKind) -> String {
        match kind {
            ObjectKind::String => "a string".to_owned(),
            ObjectKind::Closure | ObjectKind::BoundMethod => "a function".to_owned(),
            ObjectKind::Instance => "an instance".to_owned(),
            ObjectKind::Class => "a class".to_owned(),
            ObjectKind::List => "a list".to_owned(),
            ObjectKind::Dict => format!("a {}", self.program.dialect.dictionary_term()),
            ObjectKind::Cell | ObjectKind::Array => "an object".to_owned(),
        }
    }

    pub fn describe_type(&self, ty: &Type) -> String {
        let primitives = [
            (Type::NUMBER, "a number"),
            (Type::NIL, &self.program.dialect.nil_text),
            (Type::BOOL, "a boolean"),
        ];
        let primitives = primitives.iter().filter(|(primitive, _)| ty.overlaps(primitive));
        let kinds = ty.whole_kinds().map(|kind| self.describe_kind(kind));
        let shapes = ty.shapes().iter().map(|&shape| self.describe_shape(shape));
        join_alternatives(primitives.map(|&(_, name)| name.to_owned()).chain(kinds).chain(shapes))
    }

    /// Returns the name of the variable that a cell of this shape holds, and its declaration.
    pub fn find_cell_variable(&self, cell: Shape) -> Option<(&str, Span)> {
        let variable = self
            .program
            .variables
            .values()
            .find(|variable| variable.storage == VariableStorage::Cell(cell))?;
        Some((&variable.name, variable.span))
    }

    /// Returns what holds the values of several types, and its declaration. That is the memory nearest the start of
    /// `origin`'s path, or else the variable or result nearest its end.
    pub fn describe_holder(&self, flow: &DataFlow, origin: &Origin) -> Option<(String, Span)> {
        let in_memory = origin
            .path
            .iter()
            .find_map(|&node| self.describe_memory(flow, &flow.list_storages(node), &origin.ty));
        in_memory.or_else(|| origin.path.iter().rev().find_map(|&node| self.describe_value(flow, node)))
    }

    /// Describes what one instruction reads. Returns `None` unless that is a field, an element or a shared variable.
    pub fn describe_memory(
        &self,
        flow: &DataFlow,
        storages: &[Storage],
        held_type: &Type,
    ) -> Option<(String, Span)> {
        let Some(&Storage::Field(_, Field::Property(name))) = storages.first() else {
            return storages.iter().find_map(|&storage| self.describe_storage(flow, storage, held_type));
        };
        // Fields that one instruction reads share a representation.
        let classes = storages.iter().filter_map(|storage| match *storage {
            Storage::Field(shape, _) if shape.kind() == ObjectKind::Instance => {
                Some(self.get_class_name(shape).to_owned())
            }
            _ => None,
        });
        Some((
            format!("field '{}' of {}", self.program.text(name), join_alternatives(classes)),
            Span::default(),
        ))
    }

    fn describe_storage(
        &self,
        flow: &DataFlow,
        storage: Storage,
        held_type: &Type,
    ) -> Option<(String, Span)> {
        let program = self.program;
        match storage {
            Storage::Global(global) => {
                Some((format!("variable '{}'", program.globals[global].name), program.globals[global].span))
            }
            Storage::Field(shape, field) if !program.shape(shape).field(field)?.overlaps(held_type) => None,
            Storage::Field(cell, Field::Contents) => {
                self.find_cell_variable(cell).map(|(name, span)| (format!("variable '{name}'"), span))
            }
            Storage::Field(array, Field::Element) => program.shapes().iter().find_map(|owner| {
                let (field, _) = owner.fields.iter().find(|(_, ty)| ty.shapes().contains(&array))?;
                let span = flow.get_span(flow.find_allocation(owner.shape)?);
                let (part, noun) = match (field, owner.shape.kind()) {
                    (_, ObjectKind::List) => ("an element", "list"),
                    (Field::Keys, _) => ("a key", self.program.dialect.dictionary_term()),
                    _ => ("a value", self.program.dialect.dictionary_term()),
                };
                Some((format!("{part} of the {noun} created at {}", self.describe_line(span)), span))
            }),
            _ => None,
        }
    }

    fn describe_value(&self, flow: &DataFlow, node: Node) -> Option<(String, Span)> {
        if let Op::CallDirect(callee) = flow.get_inst(node).op
            && flow.is_in_source(callee)
        {
            return Some((
                format!("the result of {}", self.describe_function(callee)),
                self.program.functions[callee].span,
            ));
        }
        let variable = &self.program.variables[flow.find_variable(node)?];
        let description = if variable.is_parameter {
            format!("parameter '{}' of {}", variable.name, self.describe_function(node.function))
        } else {
            format!("variable '{}'", variable.name)
        };
        Some((description, variable.span))
    }

    /// Returns a clause such as "nil is stored at line 3", and the span of that line.
    pub fn describe_origin(&self, flow: &DataFlow, origin: &Origin) -> (String, Span) {
        let (inst, value) = (flow.get_inst(origin.inst), self.describe_type(&origin.ty));
        let merged = origin.path[origin.path.len() - 1];
        let span = inst.location.span;
        let describe_result =
            |node| (format!("{} may give {value}", self.describe_operation(flow, node)), flow.get_span(node));
        let (clause, span) = match (&inst.op, origin.written) {
            (_, None) => describe_result(origin.inst),
            (Op::Return, _) => (format!("{value} is returned"), span),
            (Op::CallDirect(_), _) => (format!("{value} is passed"), span),
            (Op::Jump(_) | Op::Select, Some(written)) => match flow.find_assignment(written, merged) {
                Some(assignment) => (format!("{value} is assigned"), assignment),
                None if flow.get_inst(written).op.is_call() => describe_result(written),
                None => describe_result(merged),
            },
            _ => (format!("{value} is stored"), span),
        };
        (format!("{clause} at {}", self.describe_line(span)), span)
    }

    fn describe_operation(&self, flow: &DataFlow, node: Node) -> String {
        let reads_kind = |kind| {
            let is_read =
                |op: &Op, ty: &Type| matches!(op, Op::Load(_)) && ty.overlaps(&Type::from_kind(kind));
            flow.find_operand_at(flow.get_span(node), |inst, ty| is_read(&inst.op, ty)).is_some()
        };
        match flow.get_inst(node).op {
            Op::CallDirect(callee) => self.describe_function(callee),
            Op::CallNative(symbol) => format!("the C function '{}'", self.program.text(symbol)),
            _ if reads_kind(ObjectKind::Dict) => {
                format!("the {} lookup", self.program.dialect.dictionary_term())
            }
            _ if reads_kind(ObjectKind::List) => "the list access".to_owned(),
            _ if self.sources.slice(flow.get_span(node)).ends_with(')') => "the call".to_owned(),
            _ => "the expression".to_owned(),
        }
    }
}
