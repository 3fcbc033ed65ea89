//! Functions and classes in Lua.

use std::collections::BTreeSet;
use std::fmt::Write;

use brolga_frontends::lox::ast::{Class, Expr, ExprKind, Function, INITIALIZER, StmtKind};

use super::{Transpiler, format_parameters};

impl Transpiler<'_> {
    /// Top-level functions and classes are locals, declared first so that they can refer to each other.
    pub(super) fn emit_lua_declarations(&self) -> String {
        let declarations = self.script.iter().filter_map(|statement| match &statement.kind {
            StmtKind::Function(function) => Some(format!("local {}_\n", function.name.text)),
            StmtKind::Class(class) => Some(format!("local {0}_, new_{0}\n", class.name.text)),
            _ => None,
        });
        declarations.collect()
    }

    pub(super) fn emit_lua_function(&self, function: &Function) -> String {
        let is_declared = self
            .script
            .iter()
            .any(|statement| matches!(&statement.kind, StmtKind::Function(candidate) if candidate.span == function.span));
        let (scope, body) = (if is_declared { "" } else { "local " }, self.emit_statements(&function.body));
        format!("{scope}function {}_({})\n{body}end", function.name.text, format_parameters(function))
    }

    /// Inherited methods are copied into the subclass, and each instance is allocated with all its fields.
    pub(super) fn emit_lua_class(&self, class: &Class) -> String {
        let name = class.name.text;
        let mut code = format!("{name}_ = {{}}\n");
        _ = match class.superclass {
            Some(parent) => writeln!(code, "for k, v in pairs({}_) do {name}_[k] = v end", parent.text),
            None => writeln!(code, "function {name}_:init_() end"),
        };
        _ = writeln!(code, "{name}_.__index = {name}_");
        for method in &class.methods {
            let body = self.emit_statements(&method.body);
            _ = writeln!(
                code,
                "function {name}_:{}_({})\n{body}end",
                method.name.text,
                format_parameters(method)
            );
        }

        let initializer = class.methods.iter().find(|method| method.name.text == INITIALIZER);
        let fields =
            initializer.into_iter().flat_map(|method| &method.body).filter_map(|statement| match &statement
                .kind
            {
                StmtKind::Expression(Expr { kind: ExprKind::Set { name, .. }, .. }) => Some(name.text),
                _ => None,
            });
        let fields: String =
            BTreeSet::from_iter(fields).iter().map(|field| format!("{field}_ = false, ")).collect();
        let arguments = initializer.map_or("...".to_owned(), format_parameters);
        _ = writeln!(code, "function new_{name}({arguments})\nlocal o = setmetatable({{{fields}}}, {name}_)");
        code + &format!("o:init_({arguments})\nreturn o\nend")
    }

    pub(super) fn emit_lua_call(&self, callee: &Expr, arguments: &[String]) -> String {
        let listed = arguments.join(", ");
        match &callee.kind {
            ExprKind::Variable(name) if self.is_class(name.text) => format!("new_{}({listed})", name.text),
            ExprKind::Super { keyword, method } => {
                let enclosing = self.classes.iter().rfind(|class| class.name.span.start < keyword.start);
                let parent = enclosing.and_then(|class| class.superclass).map_or("", |name| name.text);
                let separator = if arguments.is_empty() { "" } else { ", " };
                format!("{parent}_.{}_(self{separator}{listed})", method.text)
            }
            ExprKind::Get { object, name } if self.is_method(name.text) => {
                format!("{}:{}_({listed})", self.emit_expression(object), name.text)
            }
            _ => format!("{}({listed})", self.emit_expression(callee)),
        }
    }
}
