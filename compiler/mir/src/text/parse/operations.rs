//! Parses an operation with its operands: `name immediates operands suffix`.

use brolga_abi::runtime_function::RuntimeFunction;
use strum::IntoEnumIterator;

use super::body::{BodyParser, parse_block, parse_value};
use super::cursor::{Cursor, Result};
use crate::ir::*;

pub fn parse_operation(parser: &mut BodyParser, cursor: &mut Cursor) -> Result<(Op, Args)> {
    let mut op = parse_prefix(parser, cursor)?;
    let args = if cursor.is_at_index("v") { cursor.parse_separated(",", parse_value)? } else { Vec::new() };
    parse_suffix(parser, cursor, &mut op)?;
    Ok((op, args.into()))
}

/// Returns an operation in which the fields that follow the operands are placeholders.
fn parse_prefix(parser: &mut BodyParser, cursor: &mut Cursor) -> Result<Op> {
    use Op::*;
    let without_fields = [
        Copy,
        Statement,
        Unlikely,
        InBounds,
        IntToNumber,
        ExtendInt,
        TruncateInt,
        RoundToInt64,
        AddBias,
        RemoveBias,
        NumberToInt,
        NumberToWrappedInt,
        BoolToInt,
        Not,
        And,
        Or,
        Select,
        Identical,
        EqualStrings,
        Concat,
        Equal,
        CopyArray,
        LoadElement,
        StoreElement,
        ClearElement,
        Splat,
        AddKey,
        BindMethod,
        Call,
        CheckStack,
        Return,
        Unreachable,
    ];
    if let Some(op) = cursor.eat_variant(without_fields) {
        return Ok(op);
    }
    let no_message = StringId::from_u32(0);
    let module = &mut *parser.module;
    Ok(match cursor.parse_word()? {
        "const" => Const(parse_constant(parser, cursor)?),
        "table_lookup" => TableLookup(cursor.parse_list(|cursor| parse_constant(parser, cursor))?.into()),
        "debug_value" => DebugValue(parser.parse_variable(cursor)?),
        "debug_expression" => {
            DebugExpression(parser.parse_variable(cursor)?, Box::new(parse_debug_expression(parser, cursor)?))
        }
        "note" => {
            let (name, operands) = (cursor.parse_string()?.leak(), cursor.parse_list(Cursor::parse_span)?);
            Note(Box::new(crate::ir::Note { name, operands }))
        }
        "load_local" => LoadLocal(parser.parse_local(cursor)?),
        "store_local" => StoreLocal(parser.parse_local(cursor)?),
        "load_global" => LoadGlobal(module.parse_global(cursor)?),
        "store_global" => StoreGlobal(module.parse_global(cursor)?),
        "define_global" => DefineGlobal(module.parse_global(cursor)?),
        "number" => Number(cursor.parse_variant(NumberOp::iter())?),
        "int" => Int(cursor.parse_variant(IntOp::iter())?),
        "int64" => Int64(cursor.parse_variant(IntOp::iter())?),
        "vector" => Vector(cursor.parse_variant(NumberOp::iter())?),
        "load_vector" => LoadVector(cursor.parse_integer()?),
        "store_vector" => StoreVector(cursor.parse_integer()?),
        "fits_bits" => FitsBits(cursor.parse_integer()?),
        "compare_numbers" => CompareNumbers(cursor.parse_variant(Comparison::iter())?),
        "compare_ints" => CompareInts(cursor.parse_variant(Comparison::iter())?),
        "add" => Add(cursor.parse_variant([ConcatRule::BothStrings, ConcatRule::EitherString])?, no_message),
        "is" => Is(TypeTest::new(module.parse_type(cursor)?)),
        "check" => Check(TypeTest::new(module.parse_type(cursor)?), no_message),
        "new" => New(module.parse_shape(cursor)?),
        "new_array" => NewArray(module.parse_shape(cursor)?),
        "load" => Load(Access { objects: Type::NEVER, field: module.parse_field(cursor)? }),
        "store" => Store(Access { objects: Type::NEVER, field: module.parse_field(cursor)? }),
        "get_property" => GetProperty(module.parse_property(cursor)?),
        "set_property" => SetProperty(module.parse_property(cursor)?),
        "lookup" => Lookup(module.parse_property(cursor)?),
        "invoke" => Invoke(module.parse_property(cursor)?),
        "lookup_in_class" => LookupInClass(module.parse_property(cursor)?),
        "call_direct" => CallDirect(module.parse_function(cursor)?),
        "call_foreign" => CallForeign(module.program.intern(&cursor.parse_name()?)),
        "call_native" => CallNative(module.program.intern(&cursor.parse_name()?)),
        "runtime" => Runtime(cursor.parse_variant(RuntimeFunction::ALL)?),
        "jump" => Jump(parse_block(cursor)?),
        "branch" => Branch([Block::from_u32(0); 2]),
        "switch" => {
            Switch(Box::new(crate::ir::Switch { cases: Cases::Ints(Vec::new()), targets: Vec::new() }))
        }
        "fail" => Fail(module.parse_string_id(cursor)?),
        other => return Err(format!("'{other}' is not an operation")),
    })
}

fn parse_debug_expression(parser: &mut BodyParser, cursor: &mut Cursor) -> Result<DebugExpression> {
    let module = &mut *parser.module;
    cursor.expect("=")?;
    Ok(match cursor.parse_word()? {
        "object" => DebugExpression::Object(
            module.parse_shape(cursor)?,
            cursor.parse_list(|cursor| module.parse_field(cursor))?,
        ),
        "capture" => DebugExpression::Capture(cursor.parse_integer()?),
        "int" => DebugExpression::Int(
            cursor.parse_variant(IntOp::iter().filter(|&op| DebugExpression::supports(op)))?,
        ),
        "remove_bias" => DebugExpression::RemoveBias,
        other => return Err(format!("'{other}' is not a debug expression")),
    })
}

fn parse_suffix(parser: &mut BodyParser, cursor: &mut Cursor, op: &mut Op) -> Result<()> {
    let module = &mut *parser.module;
    if let Op::Is(test) | Op::Check(test, _) = op
        && cursor.eat("not")
    {
        test.fails = module.parse_type(cursor)?;
    }
    match op {
        Op::Check(_, message) | Op::Add(_, message) => {
            cursor.expect("else")?;
            *message = module.parse_string_id(cursor)?;
        }
        Op::Load(access) | Op::Store(access) => {
            cursor.expect("of")?;
            access.objects = module.parse_type(cursor)?;
        }
        Op::Branch(targets) => {
            for (keyword, target) in ["then", "else"].into_iter().zip(targets) {
                cursor.expect(keyword)?;
                *target = parse_block(cursor)?;
            }
        }
        Op::Switch(switch) => {
            switch.cases = if cursor.eat("shapes") {
                Cases::Shapes(parse_arms(cursor, &mut switch.targets, |cursor| module.parse_type(cursor))?)
            } else {
                cursor.expect("ints")?;
                Cases::Ints(parse_arms(cursor, &mut switch.targets, |it| {
                    it.parse_separated(",", parse_range)
                })?)
            };
            cursor.expect("else")?;
            switch.targets.push(parse_block(cursor)?);
        }
        _ => {}
    }
    Ok(())
}

/// Parses `[label: block, ...]`. Returns the labels, and appends the blocks to `targets`.
fn parse_arms<T>(
    cursor: &mut Cursor,
    targets: &mut Vec<Block>,
    mut parse_label: impl FnMut(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    cursor.parse_list(|cursor| {
        let label = parse_label(cursor)?;
        cursor.expect(":")?;
        targets.push(parse_block(cursor)?);
        Ok(label)
    })
}

fn parse_range(cursor: &mut Cursor) -> Result<(i32, i32)> {
    let low = cursor.parse_integer()?;
    Ok((low, cursor.parse_optional("..", Cursor::parse_integer)?.unwrap_or(low)))
}

fn parse_constant(parser: &mut BodyParser, cursor: &mut Cursor) -> Result<Constant> {
    if cursor.is_at("\"") {
        return parser.module.parse_string_id(cursor).map(Constant::String);
    } else if cursor.eat("&") {
        return parser.module.parse_function(cursor).map(Constant::Closure);
    }
    Ok(match cursor.take_number() {
        "nil" => Constant::Nil,
        "absent" => Constant::Absent,
        "true" => Constant::Bool(true),
        "false" => Constant::Bool(false),
        "nan" => {
            cursor.expect("(")?;
            let bits = cursor.parse_integer()?;
            cursor.expect(")")?;
            Constant::Number(bits)
        }
        literal if let Some(Ok(value)) = literal.strip_suffix("i64").map(str::parse) => {
            Constant::Int64(value)
        }
        literal => (literal.parse().map(Constant::Int))
            .or_else(|_| literal.parse().map(Constant::number))
            .map_err(|_| format!("'{literal}' is not a constant"))?,
    })
}
