//! Prints a whole module: the program's declarations, and each function with its attributes.

use cranelift_entity::EntityRef;

use super::{DebugInfo, Printer, format_flag, format_list, format_location, format_span, join_words};
use crate::ir::*;
use crate::text::keywords::{format_name, format_variant, list_dialect_fields, quote};
use crate::text::names::BodySymbols;

impl Printer<'_> {
    /// Returns text from which [`parse_module`](crate::text::parse_module) rebuilds the program and `unit`.
    pub fn print_module(&self, unit: &Unit, debug_info: DebugInfo) -> String {
        let program = self.program;
        let mut lines = vec![join_words([
            format!("module {}", format_variant(&unit.mode)),
            unit.entry.map(|entry| format!("entry {}", self.symbols.functions[entry])).unwrap_or_default(),
            format_flag("stripped", program.is_stripped),
            format_flag("editable", program.is_editable),
            format_flag("for_checker", program.is_for_checker),
            format_flag("marks_writes", program.marks_writes),
            format_flag("uses_c_stdout", program.uses_c_stdout),
        ])];
        lines.extend(program.natives.iter().map(|native| format!("native {}", format_name(&native.symbol))));
        if debug_info == DebugInfo::Included {
            lines.extend(self.list_debug_tables());
        }
        lines.extend(program.shapes().iter().map(|data| self.format_shape(data)));
        lines.extend(program.globals.keys().map(|global| self.format_global(global, debug_info)));
        for function in program.functions.keys() {
            lines.push(String::new());
            lines.extend(self.list_definition(function, debug_info));
        }
        lines.join("\n") + "\n"
    }

    fn list_debug_tables(&self) -> Vec<String> {
        let program = self.program;
        let mut dialect = program.dialect.clone();
        let mut lines =
            vec![format!("dialect [{}]", format_list(list_dialect_fields(&mut dialect), |it| quote(it)))];
        for (id, Scope { parent, span }) in &program.scopes {
            let parent = parent.map(|parent| format!("in {parent}")).unwrap_or_default();
            lines.push(join_words([format!("scope {id}"), parent, format_span(*span)]));
        }
        for (id, Enumeration { name, literals }) in &program.enumerations {
            lines.push(format!(
                "enumeration {id} {} [{}]",
                quote(name),
                format_list(literals, |it| quote(it))
            ));
        }
        for (id, variable) in &program.variables {
            let storage = match variable.storage {
                VariableStorage::Local => "local".to_owned(),
                VariableStorage::Cell(shape) => format!("cell {}", self.symbols.shape(shape)),
                VariableStorage::Global(global) => format!("global {}", self.symbols.globals[global]),
            };
            lines.push(join_words([
                format!("variable {id} {} {storage} in {}", quote(&variable.name), variable.scope),
                format!("from {}", variable.visible_from),
                format_flag("parameter", variable.is_parameter),
                format_debug_type(variable.debug_type),
                format_span(variable.span),
            ]));
        }
        lines
    }

    fn format_shape(&self, ShapeData { shape, text, fields, role }: &ShapeData) -> String {
        let symbols = &self.symbols;
        let format_methods = |methods: &Vec<(StringId, FuncId)>| {
            let format_method =
                |&(name, it): &(_, _)| format!("{}: {}", self.format_property(name), symbols.functions[it]);
            format!("methods [{}]", format_list(methods, format_method))
        };
        let role = match role {
            Role::Plain => String::new(),
            Role::Foreign => "foreign".to_owned(),
            Role::Biased => "biased".to_owned(),
            Role::CellVariant { original } => format!("like {}", symbols.shape(*original)),
            Role::Closure { function, arity, bound } => join_words([
                format!("calls {} arity {arity}", symbols.functions[*function]),
                bound.map(|bound| format!("bound {}", symbols.shape(bound))).unwrap_or_default(),
            ]),
            Role::Class(Class { instance, methods, initializer, runs_once }) => join_words([
                format!("creates {} with {}", symbols.shape(*instance), self.format_property(*initializer)),
                format_methods(methods),
                format_flag("once", *runs_once),
            ]),
            Role::Instance { class, methods } => join_words([
                format!("of {}", symbols.shape(*class)),
                methods.as_ref().map(format_methods).unwrap_or_default(),
            ]),
        };
        let fields = format_list(fields, |(field, ty)| {
            format!("{}: {}", self.format_field(*field), self.format_type(ty))
        });
        let (symbol, kind) = (symbols.shape(*shape), format_variant(&shape.kind()));
        join_words([format!("shape {symbol} {kind} {} [{fields}]", quote(self.program.text(*text))), role])
    }

    fn format_global(&self, id: GlobalId, debug_info: DebugInfo) -> String {
        let Global { span, ty, debug_type, .. } = &self.program.globals[id];
        let description =
            join_words([debug_type.map(format_debug_type).unwrap_or_default(), format_span(*span)]);
        join_words([
            format!("global {}: {}", self.symbols.globals[id], self.format_type(ty)),
            format_flag("promoted", self.program.promoted_globals.contains(&id)),
            format_flag(&description, debug_info == DebugInfo::Included),
        ])
    }

    fn list_definition(&self, id: FuncId, debug_info: DebugInfo) -> Vec<String> {
        let function = &self.program.functions[id];
        let has_debug_info = debug_info == DebugInfo::Included;
        let body = function.as_body();
        let are_parameters_implied =
            body.is_some_and(|body| body.params().iter().map(|&it| &body[it].ty).eq(&function.parameters));
        let parameters =
            format!("parameters [{}]", format_list(&function.parameters, |ty| self.format_type(ty)));
        let description = join_words([
            function
                .trace_name
                .map(|it| format!("trace {}", quote(self.program.text(it))))
                .unwrap_or_default(),
            format_debug_type(function.result_debug_type),
            format_location(DebugLocation { span: function.span, scope: function.scope, inlined: None }),
        ]);
        let mut lines = vec![join_words([
            self.format_signature(id),
            format_variant(&function.linkage),
            format_flag(&parameters, !are_parameters_implied),
            function.shape.map(|shape| format!("closure {}", self.symbols.shape(shape))).unwrap_or_default(),
            match body {
                Some(body) => join_words([
                    format_flag("keeps_variables", body.keeps_variables),
                    format_flag("salvages_variables", body.salvages_variables),
                ]),
                None => format_variant(&function.definition),
            },
            format_flag(&description, has_debug_info),
        ])];
        let Some(body) = body else { return lines };
        let symbols = BodySymbols::new(self.program, body);
        if has_debug_info {
            lines.extend(symbols.variables.iter().map(|(id, symbol)| format!("    alias {symbol} = {id}")));
            lines.extend(body.inlined.iter().map(|(id, InlinedCall { callee, call })| {
                format!(
                    "    inlined inline{} {} {}",
                    id.index(),
                    self.symbols.functions[*callee],
                    format_location(*call)
                )
            }));
        }
        for (local, LocalData { variable, ty, .. }) in &body.locals {
            let keyword = if variable.is_some() { "local" } else { "temporary" };
            lines.push(format!("    {keyword} {}: {}", symbols.locals[local], self.format_type(ty)));
        }
        lines.extend(self.list_blocks(body, &symbols, debug_info).into_iter().map(|line| line.text));
        lines
    }
}

fn format_debug_type(debug_type: DebugType) -> String {
    match debug_type {
        DebugType::Enumeration(id) => format!("as {id}"),
        _ => format!("as {}", format_variant(&debug_type)),
    }
}
