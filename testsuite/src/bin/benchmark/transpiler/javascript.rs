//! Functions and classes in JavaScript.

use brolga_frontends::lox::ast::{Class, Expr, ExprKind, Function, INITIALIZER};

use super::{Transpiler, format_parameters};

impl Transpiler<'_> {
    pub(super) fn emit_javascript_function(&self, function: &Function) -> String {
        let (name, body) = (function.name.text, self.emit_statements(&function.body));
        format!("const {name}_ = ({}) => {{\n{body}}};", format_parameters(function))
    }

    pub(super) fn emit_javascript_class(&self, class: &Class) -> String {
        let method = |method: &Function| {
            let (mut name, mut body) = (format!("{}_", method.name.text), self.emit_statements(&method.body));
            if method.name.text == INITIALIZER {
                name = "constructor".to_owned();
                if class.superclass.is_some() && !body.starts_with("super(") {
                    body.insert_str(0, "super();\n");
                }
            }
            format!("{name}({}) {{\n{body}}}\n", format_parameters(method))
        };
        let inheritance = class.superclass.map_or(String::new(), |name| format!(" extends {}_", name.text));
        let methods: String = class.methods.iter().map(method).collect();
        format!("class {}_{inheritance} {{\n{methods}}}", class.name.text)
    }

    pub(super) fn emit_javascript_call(&self, callee: &Expr, arguments: &[String]) -> String {
        let arguments = arguments.join(", ");
        match &callee.kind {
            ExprKind::Super { method, .. } if method.text == INITIALIZER => format!("super({arguments})"),
            ExprKind::Variable(name) if self.is_class(name.text) => {
                format!("(new {}_({arguments}))", name.text)
            }
            _ => format!("{}({arguments})", self.emit_expression(callee)),
        }
    }
}
