//! Statements that use the extensions. `patterns.rs` defines the placeholders.

use super::{Generator, ValueType};
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

#[derive(Clone, Copy)]
pub(super) enum ExtendedForm {
    Mutate,
    CompoundAssign,
    Jump,
    ForIn,
    CollectionLoop,
    LambdaLoop,
    MixedReceivers,
    Redefine,
    Fail,
}

pub(super) const EXTENDED_WEIGHTS: [(u32, ExtendedForm); 9] = [
    (8, ExtendedForm::Mutate),
    (3, ExtendedForm::CompoundAssign),
    (5, ExtendedForm::Jump),
    (4, ExtendedForm::ForIn),
    (3, ExtendedForm::CollectionLoop),
    (1, ExtendedForm::LambdaLoop),
    (1, ExtendedForm::MixedReceivers),
    (1, ExtendedForm::Redefine),
    (1, ExtendedForm::Fail),
];

#[rustfmt::skip]
const LIST_MUTATIONS: &[&str] = &[
    "@T.append(@E);", "@T.append(@E);", "@T[@K] = @E;", "@T.insert(@K, @E);", "@T.pop();", "@T.removeAt(@K);",
    "print @T.reverse();", "@T.sort();", "@T.sort(@C);", "identity(@T.append)(@E);", "identity(@T.sort)(@C);",
];
const MAP_MUTATIONS: &[&str] =
    &["@T[@K] = @E;", "@T[@K] = @E;", "print @T.remove(@K);", "identity(@T.remove)(@K);"];
const JUMPS: &[&str] = &[
    "if (@B) break;",
    "if (@B) continue;",
    "if (@B) { print @A; continue; } else if (@B) break;",
    "{ var break = 1; break; }",
];
#[rustfmt::skip]
const FAILURES: &[&str] = &[
    "if (@B) error(`Failed with ${@N}.`);", "print @T[@A];", "print @A[@K];", "@A[@K] = @E;", "print @T.slice(@N, @A);",
    "print len(@A);", "print @T.upper();", "print @T.indexOf();", "@T.x0 = 1;", "print @S @< @A;", "print List(@N, 0);",
    "for (var element in @A) print element;", "print math.max(@A, @N);", "print ord(@S);", "write(@A); print \"\";",
];

/// Assignments that change the library, and that are valid in any scope.
#[rustfmt::skip]
const LIBRARY_ASSIGNMENTS: &[&str] = &[
    "len = fun (value) { return 2; };", "str = type;", "List = fun (count, value) { return [value]; };",
    "math.floor = math.ceil;", "math.pi += 1;", "identity(bit).band = bit.bor;", "if (fuel < 0) math = nil;",
];
/// Declarations that replace or shadow a library name.
#[rustfmt::skip]
const LIBRARY_DECLARATIONS: &[&str] = &[
    "fun len(value) { return 1; }", "var str = type;", "fun type(value) { return \"type\"; }", "var num = len;",
    "class List { init(count, value) { this.x0 = count; } }", "var math = bit;", "var bit;",
];

/// A class with methods that are named like built-in ones.
const BAG_CLASS: &str = "class Bag { init() { this.has = [1].indexOf; } append(value) { this.last = value; return this; } \
    pop() { return \"pop\"; } indexOf(value) { return value; } slice(start, end) { return start + end; } }";
/// Each entry has some receivers, and a use that is valid on all of them.
const MIXED_RECEIVER_USES: &[(&str, &str)] = &[
    ("[@A], Bag(), [@N, @N]", "print receiver.append(@A); print receiver.pop();"),
    ("Bag(), [@S], @S", "print receiver.indexOf(@S);"),
    ("@S, [@N, @N], Bag()", "var method = receiver.slice; print method(1, 2);"),
    ("{1: @A}, Bag()", "print receiver.has(1);"),
    ("[@A], {0: @A}, \"é\"", "print receiver[0]; print len(receiver);"),
];

impl Generator<'_> {
    pub(super) fn generate_extended_statement(
        &mut self,
        form: ExtendedForm,
        may_nest: bool,
        block: &mut ProgramTree,
    ) {
        let collection = self.random.choose_from(&self.collection_types);
        let node = match form {
            ExtendedForm::CompoundAssign => {
                let ty = self.random.choose_from(&[ValueType::Number, ValueType::Number, ValueType::String]);
                let Some(assignment) = self.generate_compound_assignment(ty, 1) else { return };
                Node::new(assignment + ";")
            }
            ExtendedForm::Jump if self.context.is_in_loop => {
                Node::new(self.expand_any_pattern(JUMPS, collection, 1))
            }
            ExtendedForm::ForIn if may_nest => self.generate_for_in(collection),
            ExtendedForm::CollectionLoop if may_nest => self.generate_collection_loop(),
            ExtendedForm::LambdaLoop if may_nest => self.generate_lambda_loop(),
            ExtendedForm::MixedReceivers => self.generate_mixed_receivers(),
            ExtendedForm::Redefine if may_nest => self.generate_redefinition(),
            ExtendedForm::Fail => Node::new(self.expand_any_pattern(FAILURES, collection, 0)),
            _ => {
                let depth = self.random.choose_from(&[0, 0, 1]);
                Node::new(self.expand_any_pattern(get_mutations(collection), collection, depth))
            }
        };
        block.push(node);
    }

    /// With a probability of `percent`, appends a top-level declaration of a library name.
    pub(super) fn generate_global_redefinition(&mut self, percent: u32, script: &mut ProgramTree) {
        if self.is_extended() && self.random.flip_percent(percent) {
            script.push(Node::new(self.random.choose_from(LIBRARY_DECLARATIONS)));
            script.push(Node::new("print [len(\"ab\"), str(1), type(1)];"));
        }
    }

    fn generate_redefinition(&mut self) -> Node {
        if self.random.flip_percent(30) {
            return Node::new(self.random.choose_from(LIBRARY_ASSIGNMENTS));
        }
        let mut body = self.with_scope(|generator| generator.generate_statements(1..4));
        body.nodes.insert(0, Node::new(self.random.choose_from(LIBRARY_DECLARATIONS)));
        Node::with_body("{", body).close_with("}")
    }

    fn generate_for_in(&mut self, collection: ValueType) -> Node {
        let ty = if self.random.flip_percent(20) { ValueType::String } else { collection };
        let (key, element) = ty.get_member_types();
        let (name, source) = (self.create_name("e"), self.generate_expression(ty));
        let body = self.with_scope(|generator| {
            generator.declare_variable(
                &name,
                if matches!(ty, ValueType::Map(..)) { key } else { element },
                true,
            );
            let mut body = generator.generate_loop_body(1..4);
            if ty == collection && generator.random.flip_percent(30) {
                // Mutate the collection that the loop iterates over.
                let pattern = generator.random.choose_from(get_mutations(ty));
                let statement = generator.expand_any_pattern(&[&pattern.replace("@T", "SOURCE")], ty, 0);
                let condition = generator.generate_condition();
                body.push(Node::new(format!("if ({condition}) {}", statement.replace("SOURCE", &source))));
            }
            body.push(Node::new(format!("print {name};")));
            body
        });
        Node::with_body(format!("for (var {name} in {source}) {{"), body).close_with("}")
    }

    /// Returns a block with a loop whose clauses create closures, which are then compared and called.
    fn generate_lambda_loop(&mut self) -> Node {
        let (closures, counter) = (self.create_name("closures"), self.create_name("i"));
        let mut create_append = || {
            let result = self.random.choose_from(&["1", &counter]);
            format!("{closures}.append(fun () {{ return {result}; }})")
        };
        let header = format!(
            "for (var {counter} = 0; !{} and ({counter} += 1) < 3; {}) {{",
            create_append(),
            create_append()
        );
        let body = self.with_scope(|generator| generator.generate_loop_body(0..3));
        let nodes = [
            Node::new(format!("var {closures} = [];")),
            Node::with_body(header, body).close_with("}"),
            Node::new(format!(
                "for (var closure in {closures}) print [{closures}.indexOf(closure), closure()];"
            )),
        ];
        Node::with_body("{", ProgramTree::from_iter(nodes)).close_with("}")
    }

    /// Returns a block with a call site whose receivers are both built-in values and instances.
    fn generate_mixed_receivers(&mut self) -> Node {
        let (receivers, uses) = self.random.choose_from(MIXED_RECEIVER_USES);
        let [receivers, uses] =
            [receivers, uses].map(|pattern| self.expand_any_pattern(&[pattern], ValueType::Any, 0));
        let nodes = [
            Node::new(BAG_CLASS),
            Node::with_body(format!("for (var receiver in [{receivers}]) {{"), Node::new(uses).into())
                .close_with("}"),
        ];
        Node::with_body("{", ProgramTree::from_iter(nodes)).close_with("}")
    }
}

fn get_mutations(collection: ValueType) -> &'static [&'static str] {
    if matches!(collection, ValueType::Map(..)) { MAP_MUTATIONS } else { LIST_MUTATIONS }
}
