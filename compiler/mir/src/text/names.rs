//! Unique symbols for a program's entities. The second entity named `f` is `f#2`.

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::PrimaryMap;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::keywords::{format_name, format_variant, list_named_types};
use crate::ir::*;

/// For each name, how many entities have it, and whether it is a keyword.
#[derive(Default)]
struct Namespace(FxHashMap<String, (u32, bool)>);

impl Namespace {
    fn add_symbol(&mut self, name: &str) -> String {
        let (count, is_keyword) = self.0.entry(name.to_owned()).or_default();
        *count += 1;
        if *count == 1 && !*is_keyword { format_name(name) } else { format!("{}#{count}", format_name(name)) }
    }
}

pub struct ProgramSymbols {
    pub functions: PrimaryMap<FuncId, String>,
    pub globals: PrimaryMap<GlobalId, String>,
    shapes: Vec<String>,
}

impl ProgramSymbols {
    pub fn new(program: &Program) -> ProgramSymbols {
        let [mut functions, mut globals] = <[Namespace; 2]>::default();
        let mut shapes = Namespace(list_named_types().map(|(name, _)| (name, (0, true))).collect());
        ProgramSymbols {
            functions: program.functions.values().map(|it| functions.add_symbol(&it.name)).collect(),
            globals: program.globals.values().map(|it| globals.add_symbol(&it.name)).collect(),
            shapes: program
                .shapes()
                .iter()
                .map(|it| shapes.add_symbol(&get_shape_name(program, it)))
                .collect(),
        }
    }

    pub fn shape(&self, shape: Shape) -> &str {
        &self.shapes[Program::get_shape_index(shape)]
    }
}

fn get_shape_name(program: &Program, data: &ShapeData) -> String {
    let function_name = || &program.functions[program.get_closure_function(data.shape)].name;
    match &data.role {
        Role::Instance { class, .. } => program.text(program.shape(*class).text).to_owned(),
        Role::Class(_) => format!("{}.class", program.text(data.text)),
        Role::Closure { .. } => format!("{}.closure", function_name()),
        Role::Plain if data.shape.kind() == ObjectKind::BoundMethod => format!("{}.bound", function_name()),
        Role::Plain | Role::Foreign | Role::Biased | Role::CellVariant { .. } => {
            format_variant(&data.shape.kind())
        }
    }
}

/// The symbols of the locals and variables of one body. A variable's local has the variable's symbol.
pub struct BodySymbols {
    pub locals: PrimaryMap<Local, String>,
    pub variables: IndexMap<VariableId, String>,
}

impl BodySymbols {
    pub fn new(program: &Program, body: &Body) -> BodySymbols {
        let mut namespace = Namespace::default();
        let mut variables = IndexMap::new();
        let mut locals = PrimaryMap::new();
        for (local, data) in &body.locals {
            let name = data.variable.map_or(local.to_string(), |it| program.variables[it].name.clone());
            let local = locals.push(namespace.add_symbol(&name));
            variables.extend(data.variable.map(|variable| (variable, String::clone(&locals[local]))));
        }
        for inst in body.attached_insts() {
            if let Some(variable) = body[inst].op.get_bound_variable() {
                variables
                    .entry(variable)
                    .or_insert_with(|| namespace.add_symbol(&program.variables[variable].name));
            }
        }
        BodySymbols { locals, variables }
    }
}
