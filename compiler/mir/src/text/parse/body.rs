//! Parses the lines of one function's body, apart from operations.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Result, Symbol};
use super::module::ModuleParser;
use crate::ir::*;

/// Bounds the numbers of values and blocks, which index vectors.
const MAX_INDEX: usize = 1 << 24;

pub struct BodyParser<'a> {
    pub module: &'a mut ModuleParser,
    body: Body,
    /// The location of instructions that have none in the text.
    default_location: DebugLocation,
    locals: FxHashMap<Symbol, Local>,
    variables: FxHashMap<Symbol, VariableId>,
    /// Each block's parameters and instructions, with the result's number if there is one.
    pending: Vec<(Block, Option<Value>, Inst)>,
}

impl<'a> BodyParser<'a> {
    pub fn new(module: &'a mut ModuleParser, function: FuncId) -> Self {
        let Function { span, scope, .. } = module.program.functions[function];
        let default_location = DebugLocation { span, scope, inlined: None };
        let (body, locals, variables, pending) = Default::default();
        BodyParser { module, body, default_location, locals, variables, pending }
    }

    /// Parses one line. `parse_operation` parses an instruction's operation and operands.
    pub fn parse_line(
        &mut self,
        cursor: &mut Cursor,
        parse_operation: impl FnOnce(&mut Self, &mut Cursor) -> Result<(Op, Args)>,
    ) -> Result<()> {
        if cursor.is_at_index("block") {
            return self.parse_block_header(cursor);
        }
        let Some(block) = self.body.blocks.keys().next_back() else {
            return self.parse_preamble_line(cursor);
        };
        let result = cursor.is_at_index("v").then(|| self.parse_definition(cursor)).transpose()?;
        if result.is_some() {
            cursor.expect("=")?;
        }
        let (op, args) = parse_operation(self, cursor)?;
        if op.has_result() != result.is_some() {
            return Err(format!("the operation has {} result", if op.has_result() { "a" } else { "no" }));
        }
        let (value, ty) = result.unzip();
        let inst = Inst { op, args, ty: ty.unwrap_or(Type::NEVER), location: self.parse_location(cursor)? };
        self.pending.push((block, value, inst));
        Ok(())
    }

    /// Returns the body. An instruction without a result takes the lowest number that is free after its predecessor's.
    pub fn finish(mut self) -> Result<Body> {
        if self.body.blocks.is_empty() {
            return Err("the function has no block".to_owned());
        }
        let mut slots: Vec<Option<Inst>> = Vec::new();
        for (_, value, inst) in &self.pending {
            let Some(value) = value else { continue };
            slots.resize(slots.len().max(value.index() + 1), None);
            if slots[value.index()].replace(inst.clone()).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
        for (_, _, inst) in &self.pending {
            let is_undefined = |arg: &&Value| slots.get(arg.index()).is_none_or(Option::is_none);
            let missing_value = inst.args.iter().find(is_undefined).map(Value::to_string);
            let missing_block =
                inst.op.successors().iter().find(|&&target| !self.body.blocks.is_valid(target));
            if let Some(missing) = missing_value.or(missing_block.map(Block::to_string)) {
                return Err(format!("{missing} is not defined"));
            }
        }
        let mut next_index = 0;
        for (block, value, inst) in self.pending {
            let is_free = |index: &usize| slots.get(*index).is_none_or(Option::is_none);
            let index = value.map(Value::index).or_else(|| (next_index..).find(is_free)).unwrap_or_default();
            let BlockData { params, insts } = &mut self.body[block];
            if inst.op == Op::Param { params } else { insts }.push(Value::new(index));
            slots.resize(slots.len().max(index + 1), None);
            slots[index] = Some(inst);
            next_index = index + 1;
        }
        let unused = Inst {
            op: Op::Const(Constant::Nil),
            args: Args::new(),
            ty: Type::NIL,
            location: self.default_location,
        };
        self.body.insts = slots.into_iter().map(|slot| slot.unwrap_or_else(|| unused.clone())).collect();
        match self
            .body
            .blocks
            .iter()
            .find(|(_, data)| data.insts.last().is_none_or(|&it| !self.body[it].op.is_terminator()))
        {
            Some((block, _)) => Err(format!("{block} has no terminator")),
            None => Ok(self.body),
        }
    }

    pub fn parse_local(&mut self, cursor: &mut Cursor) -> Result<Local> {
        let symbol = cursor.parse_symbol()?;
        self.locals.get(&symbol).copied().ok_or_else(|| format!("local {} is not declared", symbol.name))
    }

    /// Parses the symbol of a variable, and declares one in the function's scope if it has no `alias` line.
    pub fn parse_variable(&mut self, cursor: &mut Cursor) -> Result<VariableId> {
        let symbol = cursor.parse_symbol()?;
        let DebugLocation { span, scope, .. } = self.default_location;
        Ok(*self.variables.entry(symbol).or_insert_with_key(|symbol| {
            self.module.program.variables.push(Variable {
                name: symbol.name.clone(),
                span,
                scope,
                visible_from: 0,
                is_parameter: false,
                debug_type: DebugType::Dynamic,
                storage: VariableStorage::Local,
            })
        }))
    }

    fn parse_preamble_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        match cursor.parse_word()? {
            "alias" => {
                let symbol = cursor.parse_symbol()?;
                cursor.expect("=")?;
                let index = cursor.parse_index("variable", self.module.program.variables.len())?;
                self.variables.insert(symbol, VariableId::new(index));
            }
            "inlined" => {
                cursor.expect(&format!("inline{}", self.body.inlined.len()))?;
                let (callee, call) = (self.module.parse_function(cursor)?, self.parse_location(cursor)?);
                self.body.inlined.push(InlinedCall { callee, call });
            }
            keyword @ ("local" | "temporary") => {
                let variable =
                    (keyword == "local").then(|| self.parse_variable(&mut { *cursor })).transpose()?;
                let symbol = cursor.parse_symbol()?;
                cursor.expect(":")?;
                let ty = self.module.parse_type(cursor)?;
                self.locals.insert(symbol, self.body.locals.push(LocalData::new(variable, ty)));
            }
            other => return Err(format!("expected a local or a block, found '{other}'")),
        }
        Ok(())
    }

    fn parse_block_header(&mut self, cursor: &mut Cursor) -> Result<()> {
        let block = self.body.new_block();
        cursor.expect(&block.to_string())?;
        if cursor.eat("(") {
            cursor.parse_separated(",", |cursor| {
                let ((value, ty), location) = (self.parse_definition(cursor)?, self.parse_location(cursor)?);
                self.pending.push((
                    block,
                    Some(value),
                    Inst { op: Op::Param, args: Args::new(), ty, location },
                ));
                Ok(())
            })?;
            cursor.expect(")")?;
        }
        cursor.expect(":")
    }

    fn parse_definition(&mut self, cursor: &mut Cursor) -> Result<(Value, Type)> {
        let value = parse_value(cursor)?;
        cursor.expect(":")?;
        Ok((value, self.module.parse_type(cursor)?))
    }

    fn parse_location(&self, cursor: &mut Cursor) -> Result<DebugLocation> {
        Ok(self.module.parse_location(cursor, self.body.inlined.len())?.unwrap_or(self.default_location))
    }
}

pub fn parse_value(cursor: &mut Cursor) -> Result<Value> {
    cursor.parse_index("v", MAX_INDEX).map(Value::new)
}

pub fn parse_block(cursor: &mut Cursor) -> Result<Block> {
    cursor.parse_index("block", MAX_INDEX).map(Block::new)
}
