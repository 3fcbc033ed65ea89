//! Class hierarchies whose methods print where they run, and statements that call, bind, move and shadow those methods.

use super::Generator;
use crate::Feature;
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

/// A method calls only earlier methods on `this`, so there is no recursion.
const METHODS: [&str; 3] = ["first", "second", "third"];

/// Statements on the objects `@a` and `@b`. `@m` and `@n` are methods, `@C` is a class and `@v` is a new variable.
const FIELD_USES: &[&[&str]] = &[
    &["@a.tag = \"changed\";", "print @b.tag;"],
    &["print @a.link = @b;", "@a.link.tag = \"linked\";", "print @b.tag;"],
    &["@a.empty = nil;", "print @a.empty;"],
    &["print @a == @b;", "print @C;"],
];
const METHOD_USES: &[&[&str]] = &[
    &["print @a.@m();"],
    &["print @C(\"new\").@m();"],
    &["var @v = @a.@m;", "print @b.@m();", "print @v();"],
    &["@b.moved = @a.@m;", "print @b.moved();"],
    &["@a.third = @b.@n;", "print @a.third();"],
    &["print @a.init(\"again\") == @a;", "print @a.tag;"],
];

impl Generator<'_> {
    pub(super) fn generate_hierarchy(&mut self, script: &mut ProgramTree) {
        let mut body = ProgramTree::default();
        let classes: Vec<String> = (0..self.random.usize(2..5)).map(|_| self.create_name("Class")).collect();
        for (index, class) in classes.iter().enumerate() {
            let candidates =
                &classes[if self.random.flip_percent(80) { index.saturating_sub(1) } else { 0 }..index];
            let superclass =
                self.random.choice(candidates).filter(|_| self.has_feature(Feature::Inheritance));
            body.push(self.generate_tracing_class(class, superclass));
        }
        let has_methods = self.has_feature(Feature::Methods);
        let mut objects = [(); 2].map(|()| self.create_name("object"));
        for (object, class) in objects.iter().zip(classes.iter().rev()) {
            let argument = if has_methods { format!("\"{object}\"") } else { String::new() };
            body.push(Node::new(format!("var {object} = {class}({argument});")));
            body.nodes.extend((!has_methods).then(|| Node::new(format!("{object}.tag = \"{object}\";"))));
        }
        for _ in 0..self.random.usize(3..7) {
            self.random.shuffle(&mut objects);
            let uses = if has_methods && self.random.flip_percent(80) { METHOD_USES } else { FIELD_USES };
            let (variable, class) = (self.create_name("bound"), self.random.choose_from(&classes));
            let [method, other_method] =
                [&METHODS[..], &METHODS[..2]].map(|names| self.random.choose_from(names));
            let replacements = [
                ("@a", &*objects[0]),
                ("@b", &objects[1]),
                ("@m", method),
                ("@n", other_method),
                ("@C", &class),
                ("@v", &variable),
            ];
            for line in self.random.choose_from(uses) {
                let replace =
                    |line: String, (placeholder, text): &(&str, &str)| line.replace(placeholder, text);
                body.push(Node::new(replacements.iter().fold(line.to_string(), replace)));
            }
        }
        if self.random.bool() {
            script.nodes.extend(body.nodes);
        } else {
            script.push(Node::with_body("{", body).close_with("}"));
        }
    }

    fn generate_tracing_class(&mut self, class: &str, superclass: Option<&String>) -> Node {
        let mut members = ProgramTree::default();
        let has_methods = self.has_feature(Feature::Methods);
        let mut should_define = || has_methods && (superclass.is_none() || self.random.flip_percent(60));
        let (has_initializer, defined) = (should_define(), METHODS.map(|_| should_define()));
        if has_initializer {
            let store = if superclass.is_some() {
                format!("super.init(tag + \" of {class}\");")
            } else {
                "this.tag = tag;".into()
            };
            let early_return = self.random.flip_percent(30).then(|| Node::new("return;"));
            let body = [Node::new(store)].into_iter().chain(early_return).collect();
            members.push(Node::with_body("init(tag) {", body).close_with("}"));
        }
        for index in (0..METHODS.len()).filter(|&index| defined[index]) {
            let body = self.generate_tracing_method(
                &format!("{class}.{}", METHODS[index]),
                index,
                superclass.is_some(),
            );
            members.push(Node::with_body(format!("{}() {{", METHODS[index]), body).close_with("}"));
        }
        let inheritance = superclass.map_or(String::new(), |name| format!(" < {name}"));
        Node::with_body(format!("class {class}{inheritance} {{"), members).close_with("}")
    }

    fn generate_tracing_method(&mut self, label: &str, index: usize, has_super: bool) -> ProgramTree {
        let callee = if has_super && self.random.flip_percent(70) {
            let first_index = if self.random.flip_percent(70) { index } else { 0 };
            Some(format!("super.{}", self.random.choose_from(&METHODS[first_index..=index])))
        } else {
            self.random.choice(&METHODS[..index]).map(|method| format!("this.{method}"))
        };
        let mut body = ProgramTree::default();
        let result = match (callee, self.random.u32(..4)) {
            (None, _) => "this.tag".to_owned(),
            (Some(callee), 0) => {
                body.push(Node::new(format!("var bound = {callee};")));
                "bound()".to_owned()
            }
            (Some(callee), 1) => {
                body.push(
                    Node::with_body("fun inner() {", Node::new(format!("return {callee}();")).into())
                        .close_with("}"),
                );
                "inner()".to_owned()
            }
            (Some(callee), _) => callee + "()",
        };
        body.push(Node::new(format!("return \"{label} \" + {result};")));
        body
    }
}
