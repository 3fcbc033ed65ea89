//! Remarks on objects that escape analysis leaves on the heap.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{Body, Field, FuncId, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::hot_code::{HotInst, find_source_frame, is_failure_block, is_source_function};
use crate::wording::Wording;
use crate::{Analysis, Finding, RemarkKind};

/// The instructions that use each value, outside error paths.
type Users = FxHashMap<Value, Vec<Value>>;

fn find_users(body: &Body) -> Users {
    let mut users = Users::default();
    for (_, data) in body.blocks.iter().filter(|&(block, _)| !is_failure_block(body, block)) {
        for &user in &data.insts {
            body[user].args.iter().for_each(|&operand| users.entry(operand).or_default().push(user));
        }
    }
    users
}

impl Analysis<'_> {
    pub(crate) fn find_allocations(&self) -> Vec<Finding> {
        let mut users = FxHashMap::default();
        let explain = |hot: &HotInst| {
            let (body, inst) = hot.resolve(self.optimized);
            let shape = self.find_allocated_shape(&inst.op)?;
            let wording = self.create_wording(self.optimized, hot);
            let object = describe_allocation(&wording, shape)?;
            let users = users.entry(hot.function).or_insert_with(|| find_users(body));
            let (reason, cause) = match self.find_escape(hot, users, &wording) {
                // The remark on the object that contains it covers it.
                Some((_, user))
                    if matches!(body[user].op, Op::New(_)) && shape.kind() != ObjectKind::Cell =>
                {
                    return None;
                }
                Some((clause, user)) => {
                    let frame = find_source_frame(self.optimized, self.entry, hot.function, user);
                    let span = frame.map_or(hot.span, |(_, location)| location.span);
                    (format!("{clause} at {}", wording.describe_line(span)), Some(span))
                }
                None if matches!(inst.op, Op::CallDirect(_)) => {
                    ("its constructor is not inlined".to_owned(), None)
                }
                None => ("the optimiser cannot replace it with its contents".to_owned(), None),
            };
            let message = format!("{object} is allocated on the heap, because {reason}");
            let topic = (object, self.optimized.functions[hot.source_function].span);
            Some(Finding { inst: *hot, kind: RemarkKind::Allocated, topic, message, cause })
        };
        self.hot_instructions.iter().filter_map(explain).collect()
    }

    fn find_allocated_shape(&self, op: &Op) -> Option<Shape> {
        match *op {
            Op::New(shape) => Some(shape),
            // A generated constructor.
            Op::CallDirect(callee) if !is_source_function(self.optimized, self.entry, callee) => {
                let function = &self.optimized.functions[callee];
                let shape = function.result.single_shape()?;
                let mut instructions = function.body().insts.values();
                instructions
                    .any(|inst| inst.op == Op::New(shape) && inst.location.inlined.is_none())
                    .then_some(shape)
            }
            _ => None,
        }
    }

    /// Returns a clause that says how the object of `hot` escapes, and the instruction at which it does.
    fn find_escape(&self, hot: &HotInst, users: &Users, wording: &Wording) -> Option<(String, Value)> {
        let (body, _) = hot.resolve(self.optimized);
        let (mut aliases, mut visited, mut first_merge) = (vec![hot.value], FxHashSet::default(), None);
        while let Some(alias) = aliases.pop() {
            for &user in users.get(&alias).into_iter().flatten() {
                let inst = &body[user];
                let merges = match inst.op {
                    Op::Jump(target) => {
                        let parameters = body[target].params.iter().zip(&inst.args);
                        parameters
                            .filter(|&(_, &operand)| operand == alias)
                            .map(|(&parameter, _)| parameter)
                            .collect()
                    }
                    Op::Select => vec![user],
                    _ => Vec::new(),
                };
                first_merge = first_merge.or(merges.first().map(|_| user));
                aliases.extend(merges.into_iter().filter(|&merge| visited.insert(merge)));
                if let Some(clause) = self.describe_escape(hot.function, user, alias, wording) {
                    return Some((clause, user));
                }
            }
        }
        first_merge.map(|user| ("it shares a variable with other objects".to_owned(), user))
    }

    /// Returns `None` if `user` does not let its operand `object` escape.
    fn describe_escape(
        &self,
        function: FuncId,
        user: Value,
        object: Value,
        wording: &Wording,
    ) -> Option<String> {
        let program = self.optimized;
        let inst = &program.functions[function].body()[user];
        let is_stored = inst.args.last() == Some(&object);
        let describe_store = |field| match field {
            Field::Property(name) => format!("it is stored in field '{}'", program.text(name)),
            Field::Capture(_) => "it is captured by a closure".to_owned(),
            Field::Contents => "it is stored in a captured variable".to_owned(),
            _ => "it is stored in another object".to_owned(),
        };
        Some(match &inst.op {
            Op::Store(access) if is_stored => describe_store(access.field),
            &Op::SetProperty(name) if is_stored => describe_store(Field::Property(name)),
            &Op::New(shape) => {
                let index = inst.args.iter().position(|&operand| operand == object)?;
                describe_store(program.shape(shape).fields[index].0)
            }
            Op::StoreElement | Op::AddKey => {
                format!("it is stored in a list or {}", program.dialect.dictionary_term())
            }
            &(Op::StoreGlobal(global) | Op::DefineGlobal(global)) => {
                format!("it is stored in the global '{}'", program.globals[global].name)
            }
            Op::Return => format!("{} is not inlined and returns it", wording.describe_function(function)),
            &Op::CallDirect(callee) if is_source_function(program, self.entry, callee) => {
                if program.functions[callee].shape.is_some() && inst.args[0] == object {
                    "its call is not inlined".to_owned()
                } else {
                    format!("it is passed to {}, which is not inlined,", wording.describe_function(callee))
                }
            }
            Op::CallDirect(_) | Op::Call | Op::Invoke(_) => {
                "it is passed to a call that is not inlined".to_owned()
            }
            &Op::CallNative(symbol) => format!("it is passed to the C function '{}'", program.text(symbol)),
            Op::Runtime(_) => "it is passed to a built-in function".to_owned(),
            Op::Identical | Op::Equal => "its identity is compared".to_owned(),
            op if op.is_generic() => "its properties are looked up by name".to_owned(),
            _ => return None,
        })
    }
}

/// Returns `None` for an object that is only a part of another.
fn describe_allocation(wording: &Wording, shape: Shape) -> Option<String> {
    Some(match shape.kind() {
        ObjectKind::Closure => format!("the closure of {}", wording.describe_shape(shape)),
        ObjectKind::BoundMethod => format!("the bound method {}", wording.describe_shape(shape)),
        ObjectKind::Cell => match wording.find_cell_variable(shape) {
            Some((name, _)) => format!("variable '{name}'"),
            None => "a captured variable".to_owned(),
        },
        ObjectKind::Instance | ObjectKind::Class | ObjectKind::List | ObjectKind::Dict => {
            wording.describe_shape(shape)
        }
        ObjectKind::Array | ObjectKind::String => return None,
    })
}
