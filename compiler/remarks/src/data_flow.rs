//! Follows a value backwards through merges, calls and memory, to where one of its types comes from.

use std::collections::VecDeque;

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{Body, Field, FuncId, GlobalId, Inst, Local, Op, Program, Type, Value, VariableId};
use brolga_syntax::Span;
use rustc_hash::FxHashMap;

use crate::hot_code::is_source_function;
use crate::narrowing::Narrowing;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub function: FuncId,
    pub value: Value,
}

/// Something that instructions write a value to, and others read it from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    Field(Shape, Field),
    Global(GlobalId),
    Local(FuncId, Local),
    /// A parameter of a function or of a block, or the result of a `Select`.
    Merge(Node),
    Result(FuncId),
}

/// The instruction `writer` passes its operand `operand` on.
#[derive(Clone, Copy)]
pub struct Write {
    pub writer: Node,
    pub operand: Value,
}

/// What [`DataFlow::find_origin`] does with a write of some type.
#[derive(PartialEq, Eq)]
pub enum SearchStep {
    Ignore,
    Follow,
    Stop,
}

pub struct Origin {
    /// The values from the start of the search to the origin.
    pub path: Vec<Node>,
    /// The write at which the search stopped, or else the instruction that computes the last value of `path`.
    pub inst: Node,
    /// The value that `inst` writes, if it is a write.
    pub written: Option<Node>,
    pub ty: Type,
}

pub struct DataFlow<'a> {
    pub program: &'a Program,
    entry: Option<FuncId>,
    writes: FxHashMap<Storage, Vec<Write>>,
    narrowings: FxHashMap<FuncId, Narrowing<'a>>,
    /// These three cover only source functions.
    instructions_by_span: FxHashMap<Span, Vec<Node>>,
    variables: FxHashMap<Node, VariableId>,
    allocations: FxHashMap<Shape, Node>,
}

impl<'a> DataFlow<'a> {
    /// `program` must have no inlined calls.
    pub fn compute(program: &'a Program, entry: Option<FuncId>) -> Self {
        let mut flow = DataFlow {
            program,
            entry,
            writes: FxHashMap::default(),
            narrowings: program
                .bodies()
                .map(|(function, body)| (function, Narrowing::compute(body)))
                .collect(),
            instructions_by_span: FxHashMap::default(),
            variables: FxHashMap::default(),
            allocations: FxHashMap::default(),
        };
        for (function, body) in program.bodies() {
            for value in body.attached_insts() {
                flow.add_writes(Node { function, value }, body);
                if flow.is_in_source(function) {
                    flow.add_source_instruction(Node { function, value }, &body[value]);
                }
            }
        }
        flow
    }

    fn add_source_instruction(&mut self, node: Node, inst: &Inst) {
        self.instructions_by_span.entry(inst.location.span).or_default().push(node);
        match (&inst.op, inst.args.first()) {
            (&Op::DebugValue(variable), Some(&value)) => {
                self.variables.entry(Node { value, ..node }).or_insert(variable);
            }
            (&Op::New(shape), _) => _ = self.allocations.entry(shape).or_insert(node),
            _ => {}
        }
    }

    fn add_writes(&mut self, writer: Node, body: &Body) {
        let (program, Inst { op, args, .. }) = (self.program, &body[writer.value]);
        let pass_arguments = |function, parameters: &[Value]| {
            let storages = parameters.iter().map(|&value| Storage::Merge(Node { function, value }));
            storages.zip(args.iter().copied()).collect()
        };
        let store_field = |objects: &Type, field, operand| {
            objects.shapes().iter().map(|&shape| (Storage::Field(shape, field), operand)).collect()
        };
        let writes: Vec<(Storage, Value)> = match op {
            &Op::Jump(target) => pass_arguments(writer.function, &body[target].params),
            &Op::CallDirect(callee) => pass_arguments(callee, program.functions[callee].body().params()),
            Op::Return => vec![(Storage::Result(writer.function), args[0])],
            Op::Select => vec![(Storage::Merge(writer), args[1]), (Storage::Merge(writer), args[2])],
            &Op::StoreLocal(local) => vec![(Storage::Local(writer.function, local), args[0])],
            &(Op::StoreGlobal(global) | Op::DefineGlobal(global)) => vec![(Storage::Global(global), args[0])],
            Op::Store(access) => store_field(&access.objects, access.field, args[1]),
            &Op::SetProperty(name) => store_field(&body[args[0]].ty, Field::Property(name), args[1]),
            &Op::New(shape) => {
                let storages =
                    program.shape(shape).fields.iter().map(|&(field, _)| Storage::Field(shape, field));
                storages.zip(args.iter().copied()).collect()
            }
            // Every other operation that stores elements takes the array first and the element last.
            _ if args.len() > 2 && body[args[0]].ty.is_subtype_of(&Type::from_kind(ObjectKind::Array)) => {
                let is_store = !op.has_result() || body[writer.value].ty.overlaps(&body[args[0]].ty);
                if is_store {
                    store_field(&body[args[0]].ty, Field::Element, args[args.len() - 1])
                } else {
                    Vec::new()
                }
            }
            _ => Vec::new(),
        };
        for (storage, operand) in writes {
            self.writes.entry(storage).or_default().push(Write { writer, operand });
        }
    }

    pub fn is_in_source(&self, function: FuncId) -> bool {
        is_source_function(self.program, self.entry, function)
    }

    pub fn get_inst(&self, node: Node) -> &'a Inst {
        &self.program.functions[node.function].body()[node.value]
    }

    pub fn get_span(&self, node: Node) -> Span {
        self.get_inst(node).location.span
    }

    /// Returns the first variable that is assigned the value `node`.
    pub fn find_variable(&self, node: Node) -> Option<VariableId> {
        self.variables.get(&node).copied()
    }

    /// If `merge` is a variable's value, returns the statement that assigns it the value `assigned`.
    pub fn find_assignment(&self, assigned: Node, merge: Node) -> Option<Span> {
        let (variable, body) = (self.find_variable(merge)?, self.program.functions[assigned.function].body());

        let is_assignment =
            |inst: &&Inst| inst.op == Op::DebugValue(variable) && inst.args[..] == [assigned.value];
        Some(body.attached_insts().map(|value| &body[value]).find(is_assignment)?.location.span)
    }

    pub fn find_allocation(&self, shape: Shape) -> Option<Node> {
        self.allocations.get(&shape).copied()
    }

    pub fn list_writes(&self, storage: Storage) -> &[Write] {
        self.writes.get(&storage).map_or(&[], Vec::as_slice)
    }

    /// Returns the first write to `storage` in the source.
    pub fn find_first_write(&self, storage: Storage) -> Option<Span> {
        let writes =
            self.list_writes(storage).iter().filter(|write| self.is_in_source(write.writer.function));
        writes.map(|write| self.get_span(write.writer)).min_by_key(|span| span.start)
    }

    /// Returns what `node` reads its value from. It is empty if `node` computes the value.
    pub fn list_storages(&self, node: Node) -> Vec<Storage> {
        let inst = self.get_inst(node);
        let get_operand_type = || &self.get_inst(Node { value: inst.args[0], ..node }).ty;
        let list_fields = |objects: &Type, field| {
            objects.shapes().iter().map(|&shape| Storage::Field(shape, field)).collect()
        };
        match &inst.op {
            Op::Param | Op::Select => vec![Storage::Merge(node)],
            &Op::CallDirect(callee) => vec![Storage::Result(callee)],
            &Op::LoadLocal(local) => vec![Storage::Local(node.function, local)],
            &Op::LoadGlobal(global) => vec![Storage::Global(global)],
            Op::Load(access) => list_fields(&access.objects, access.field),
            &Op::GetProperty(name) => list_fields(get_operand_type(), Field::Property(name)),
            Op::LoadElement => list_fields(get_operand_type(), Field::Element),
            _ => Vec::new(),
        }
    }

    /// Searches breadth first from `start` for a write in the source for whose type `classify` returns `Stop`, or for an
    /// instruction that computes a followed value.
    pub fn find_origin(&self, start: Node, classify: impl Fn(&Type) -> SearchStep) -> Option<Origin> {
        let mut readers = FxHashMap::from_iter([(start, None)]);
        let trace_path = |readers: &FxHashMap<Node, Option<Node>>, last| {
            let mut path: Vec<_> = std::iter::successors(Some(last), |node| readers[node]).collect();
            path.reverse();
            path
        };
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            let storages = self.list_storages(node);
            // A built-in function computes its result, as far as its caller is concerned.
            let is_built_in_call =
                matches!(storages[..], [Storage::Result(callee)] if self.is_built_in(callee));
            if (storages.is_empty() || is_built_in_call) && self.is_in_source(node.function) {
                let ty = self.get_inst(node).ty.clone();
                return Some(Origin { path: trace_path(&readers, node), inst: node, written: None, ty });
            }
            for &Write { writer, operand } in
                storages.into_iter().flat_map(|storage| self.list_writes(storage))
            {
                let ty = self.narrowings[&writer.function].get_type_at(operand, writer.value);
                let (step, source) = (classify(&ty), Node { value: operand, ..writer });
                if step == SearchStep::Stop && self.is_in_source(writer.function) {
                    return Some(Origin {
                        path: trace_path(&readers, node),
                        inst: writer,
                        written: Some(source),
                        ty,
                    });
                }
                if step != SearchStep::Ignore && !readers.contains_key(&source) {
                    readers.insert(source, Some(node));
                    queue.push_back(source);
                }
            }
        }
        None
    }

    /// Returns true if `function` is a library function or a native.
    fn is_built_in(&self, function: FuncId) -> bool {
        !self.is_in_source(function) && self.program.functions[function].shape.is_some()
    }

    /// Finds where a value of type `unexpected` joins those of type `expected` on the way to `start`.
    pub fn find_merge(&self, start: Node, expected: &Type, unexpected: &Type) -> Option<Origin> {
        let mut origin =
            self.find_origin(start, |ty| match (ty.overlaps(unexpected), ty.overlaps(expected)) {
                (false, _) => SearchStep::Ignore,
                (true, true) => SearchStep::Follow,
                (true, false) => SearchStep::Stop,
            })?;
        origin.ty = &origin.ty & unexpected;
        Some(origin)
    }

    /// Returns the first operand of an instruction at `span` for which `is_selected` returns true, and its type there.
    pub fn find_operand_at(
        &self,
        span: Span,
        is_selected: impl Fn(&Inst, &Type) -> bool,
    ) -> Option<(Node, Type)> {
        self.iter_operands_at(span).find_map(|(user, operand)| {
            let ty = self.narrowings[&user.function].get_type_at(operand.value, user.value);
            is_selected(self.get_inst(user), &ty).then_some((operand, ty))
        })
    }

    /// Yields each instruction at `span` with each of its operands.
    pub fn iter_operands_at(&self, span: Span) -> impl Iterator<Item = (Node, Node)> {
        let users = self.instructions_by_span.get(&span).into_iter().flatten();
        users.flat_map(|&user| {
            self.get_inst(user).args.iter().map(move |&value| (user, Node { value, ..user }))
        })
    }
}
