//! The state of the parser for a whole module, and the syntax that declarations and instructions share.

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Result, Symbol};
use crate::ir::*;
use crate::text::keywords::list_named_types;

#[derive(Default)]
pub struct ModuleParser {
    pub program: Program,
    functions: FxHashMap<Symbol, FuncId>,
    globals: FxHashMap<Symbol, GlobalId>,
    shapes: FxHashMap<Symbol, Shape>,
}

impl ModuleParser {
    /// Adds a placeholder for the entity that the line declares, so that earlier lines can refer to it.
    pub fn declare_symbol(&mut self, cursor: &mut Cursor) -> Result<()> {
        let Some(keyword) = ["function", "global", "shape"].into_iter().find(|keyword| cursor.eat(keyword))
        else {
            return Ok(());
        };
        let symbol = cursor.parse_symbol()?;
        let (name, span) = (symbol.name.clone(), Default::default());
        let is_duplicate = match keyword {
            "function" => {
                let function = Function::new(name.clone(), span, ScopeId::new(0), Vec::new(), Type::NEVER);
                self.functions.insert(symbol, self.program.functions.push(function)).is_some()
            }
            "global" => {
                let global = Global { name: name.clone(), span, ty: Type::NEVER, debug_type: None };
                self.globals.insert(symbol, self.program.globals.push(global)).is_some()
            }
            _ => {
                let shape =
                    self.program.declare_shape(cursor.parse_variant(ObjectKind::ALL)?, "", Vec::new());
                self.shapes.insert(symbol, shape).is_some()
            }
        };
        if is_duplicate { Err(format!("{keyword} {name} is declared twice")) } else { Ok(()) }
    }

    pub fn parse_function(&self, cursor: &mut Cursor) -> Result<FuncId> {
        resolve_symbol(&self.functions, "function", cursor)
    }

    pub fn parse_global(&self, cursor: &mut Cursor) -> Result<GlobalId> {
        resolve_symbol(&self.globals, "global", cursor)
    }

    pub fn parse_shape(&self, cursor: &mut Cursor) -> Result<Shape> {
        resolve_symbol(&self.shapes, "shape", cursor)
    }

    pub fn parse_scope(&self, cursor: &mut Cursor) -> Result<ScopeId> {
        cursor.parse_index("scope", self.program.scopes.len()).map(ScopeId::new)
    }

    pub fn parse_type(&self, cursor: &mut Cursor) -> Result<Type> {
        let parts = cursor.parse_separated("|", |cursor| {
            let symbol = cursor.parse_symbol()?;
            let named = || list_named_types().find(|(name, _)| *name == symbol.name).map(|(_, ty)| ty);
            let ty = self.shapes.get(&symbol).map(|&shape| Type::from_shape(shape)).or_else(named);
            ty.ok_or_else(|| format!("type {} is not declared", symbol.name))
        })?;
        Ok(parts.iter().fold(Type::NEVER, |union, part| &union | part))
    }

    pub fn parse_string_id(&mut self, cursor: &mut Cursor) -> Result<StringId> {
        Ok(self.program.intern(&cursor.parse_string()?))
    }

    pub fn parse_property(&mut self, cursor: &mut Cursor) -> Result<StringId> {
        cursor.expect(".")?;
        Ok(self.program.intern(&cursor.parse_name()?))
    }

    pub fn parse_field(&mut self, cursor: &mut Cursor) -> Result<Field> {
        use Field::*;
        if cursor.is_at(".") {
            return self.parse_property(cursor).map(Property);
        }
        if let Some(field) = cursor.eat_variant([Capture(0), Method(0)]) {
            cursor.expect("[")?;
            let index = cursor.parse_integer()?;
            return cursor
                .expect("]")
                .map(|()| if field == Capture(0) { Capture(index) } else { Method(index) });
        }
        let fields = [
            Class,
            Overflow,
            Contents,
            Superclass,
            BoundClosure,
            Receiver,
            Length,
            Items,
            Keys,
            RemovedCount,
            Capacity,
            Element,
        ];
        cursor.parse_variant(fields)
    }

    /// Parses a location if one is next. `frame_count` is the number of inlined calls in the current body.
    pub fn parse_location(&self, cursor: &mut Cursor, frame_count: usize) -> Result<Option<DebugLocation>> {
        if !cursor.is_at("@") {
            return Ok(None);
        }
        let (span, scope) = (cursor.parse_span()?, self.parse_scope(cursor)?);
        let frame =
            cursor.is_at_index("inline").then(|| cursor.parse_index("inline", frame_count)).transpose()?;
        Ok(Some(DebugLocation { span, scope, inlined: frame.map(InlineId::new) }))
    }
}

fn resolve_symbol<T: Copy>(table: &FxHashMap<Symbol, T>, category: &str, cursor: &mut Cursor) -> Result<T> {
    let symbol = cursor.parse_symbol()?;
    table.get(&symbol).copied().ok_or_else(|| format!("{category} {} is not declared", symbol.name))
}
