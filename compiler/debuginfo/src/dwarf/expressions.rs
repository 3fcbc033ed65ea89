//! DWARF expressions, which find a value and convert it to the representation that a debugger expects.

use brolga_abi::layout::{BOX_TAG, ELIDED_BIT, FALSE, Rep, Shape, TRUE, WORD, string};
use brolga_codegen::isa::MachineLocation;
use brolga_mir::IntOp;
use gimli::Register;
use gimli::write::{Address, Expression};

use super::builder::DwarfBuilder;
use crate::description::{ValueSource, VariableLocation};

/// The meaning of the expression built so far.
enum PartialResult {
    Register(Register),
    /// The top of the stack is its address.
    Memory,
    /// The top of the stack is the value.
    Value,
}

impl DwarfBuilder<'_> {
    /// If no conversion to `rep` is needed, the expression is a register or memory location, which a debugger can assign
    /// to and watch.
    pub(super) fn build_location_expression(
        &self,
        location: &VariableLocation,
        rep: Rep,
    ) -> Option<Expression> {
        let mut expression = Expression::new();
        if let ValueSource::Pieces(_, pieces) = &location.source {
            for (_, piece) in pieces {
                self.append_location(&mut expression, piece, rep)?;
                expression.op_piece(WORD.into());
            }
        } else {
            self.append_location(&mut expression, location, rep)?;
        }
        Some(expression)
    }

    /// Appends operations that push the value at `location`, in the representation `rep`.
    pub(super) fn append_value(
        &self,
        expression: &mut Expression,
        location: &VariableLocation,
        rep: Rep,
    ) -> Option<()> {
        let partial_result = self.append_converted(expression, location, rep)?;
        push_value(expression, partial_result);
        Some(())
    }

    fn append_location(
        &self,
        expression: &mut Expression,
        location: &VariableLocation,
        rep: Rep,
    ) -> Option<()> {
        match self.append_converted(expression, location, rep)? {
            PartialResult::Register(register) => expression.op_reg(register),
            PartialResult::Memory => {}
            PartialResult::Value => expression.op(gimli::DW_OP_stack_value),
        }
        Some(())
    }

    fn append_converted(
        &self,
        expression: &mut Expression,
        location: &VariableLocation,
        rep: Rep,
    ) -> Option<PartialResult> {
        const SIGN_EXTENSION: &[(gimli::DwOp, u64)] = &[
            (gimli::DW_OP_and, u32::MAX as u64),
            (gimli::DW_OP_xor, 1 << 31),
            (gimli::DW_OP_minus, 1 << 31),
        ];
        let partial_result = match (&location.source, location.rep, rep) {
            (&ValueSource::Constant(bits), Rep::Int64, Rep::Boxed | Rep::Number) => {
                expression.op_constu((bits as i64 as f64).to_bits());
                return Some(PartialResult::Value);
            }
            (ValueSource::Elided(_), _, rep) if rep != Rep::Boxed => return None,
            (source, ..) => self.append_source(expression, source, location.rep)?,
        };
        let conversion: &[_] = match (location.rep, rep) {
            (from, to) if from == to => return Some(partial_result),
            (Rep::Boxed | Rep::Number, Rep::Boxed | Rep::Number) => return Some(partial_result),
            (Rep::Int, Rep::Boxed | Rep::Number | Rep::Int64) => SIGN_EXTENSION,
            (Rep::Int64, Rep::Boxed | Rep::Number) => &[],
            (Rep::Ref, Rep::Boxed) => &[(gimli::DW_OP_or, BOX_TAG)],
            (Rep::Boxed, Rep::Ref) => &[(gimli::DW_OP_and, !BOX_TAG)],
            (Rep::Bool, Rep::Boxed) => &[(gimli::DW_OP_and, 0xFF), (gimli::DW_OP_plus, BOX_TAG | FALSE)],
            (Rep::Ref | Rep::Boxed, Rep::Bool) => &[(gimli::DW_OP_and, 0xFF), (gimli::DW_OP_eq, TRUE)],
            _ => return None,
        };
        push_value(expression, partial_result);
        conversion.iter().for_each(|&(operator, operand)| push_binary_op(expression, operator, operand));
        if matches!((location.rep, rep), (Rep::Int | Rep::Int64, Rep::Boxed | Rep::Number)) {
            convert_to_double(expression);
        }
        Some(PartialResult::Value)
    }

    /// `rep` is the representation of the value that `source` gives.
    fn append_source(
        &self,
        expression: &mut Expression,
        source: &ValueSource,
        rep: Rep,
    ) -> Option<PartialResult> {
        let get_static_address = |offset| Some(add_address_offset(self.addresses.context?, offset));
        match *source {
            ValueSource::Stored(MachineLocation::Register(number)) => {
                return Some(PartialResult::Register(Register(number)));
            }
            ValueSource::Stored(MachineLocation::Frame(offset)) => expression.op_fbreg(offset.into()),
            ValueSource::Static(offset) | ValueSource::StaticObject(offset) => {
                expression.op_addr(get_static_address(offset)?)
            }
            ValueSource::Constant(bits) => expression.op_constu(bits),
            ValueSource::Field(ref object, offset) => {
                self.append_value(expression, object, Rep::Ref)?;
                expression.op_plus_uconst(offset.into());
            }
            ValueSource::Computed(op, ref operands) => {
                operands.iter().try_for_each(|operand| self.append_value(expression, operand, rep))?;
                expression.op(get_operator(op)?);
            }
            ValueSource::EntryValue(number) => expression.op_entry_value(build_register_expression(number)),
            ValueSource::Elided(shape) => {
                let header_shape = self.codegen.data.layouts.get_header_shape(shape);
                expression.op_constu(BOX_TAG | ELIDED_BIT | u64::from(header_shape.0));
            }
            ValueSource::Pieces(..) => return None,
        }
        let is_in_memory =
            matches!(source, ValueSource::Stored(_) | ValueSource::Static(_) | ValueSource::Field(..));
        Some(if is_in_memory { PartialResult::Memory } else { PartialResult::Value })
    }
}

pub fn build_register_expression(number: u16) -> Expression {
    let mut expression = Expression::new();
    expression.op_reg(Register(number));
    expression
}

/// Returns an expression for the bytes of a string, which is true unless that string is a rope.
pub fn build_flat_string_test() -> Expression {
    let mut expression = Expression::new();
    expression.op(gimli::DW_OP_push_object_address);
    push_binary_op(&mut expression, gimli::DW_OP_minus, string::BYTES.into());
    expression.op_deref();
    push_binary_op(&mut expression, gimli::DW_OP_and, Shape::ROPE_BIT.into());
    push_binary_op(&mut expression, gimli::DW_OP_eq, 0);
    expression
}

fn get_operator(op: IntOp) -> Option<gimli::DwOp> {
    Some(match op {
        IntOp::Add => gimli::DW_OP_plus,
        IntOp::Subtract => gimli::DW_OP_minus,
        IntOp::Multiply => gimli::DW_OP_mul,
        IntOp::And => gimli::DW_OP_and,
        IntOp::Or => gimli::DW_OP_or,
        IntOp::Xor => gimli::DW_OP_xor,
        _ => return None,
    })
}

/// Replaces the integer on top of the stack, whose magnitude is below 2^53, with the bits of the equal double. It uses
/// integer operations, because lldb does not implement `DW_OP_convert` for floating-point types.
fn convert_to_double(expression: &mut Expression) {
    const FRACTION_BITS: u64 = f64::MANTISSA_DIGITS as u64 - 1;
    expression.op(gimli::DW_OP_dup);
    push_binary_op(expression, gimli::DW_OP_eq, 0);
    let skip_zero = expression.op_bra();

    // The stack holds the sign and exponent fields, then the significand, whose leading bit will add 1 to the exponent.
    expression.op(gimli::DW_OP_dup);
    push_binary_op(expression, gimli::DW_OP_shr, 63);
    push_binary_op(expression, gimli::DW_OP_shl, 11);
    expression.op_plus_uconst(f64::MAX_EXP as u64 - 2 + FRACTION_BITS);
    expression.op(gimli::DW_OP_swap);
    // This multiplies by 1 - 2 * sign. lldb's stack is unsigned, so its `DW_OP_abs` does nothing.
    expression.op_constu(1);
    expression.op(gimli::DW_OP_over);
    push_binary_op(expression, gimli::DW_OP_shr, 63);
    push_binary_op(expression, gimli::DW_OP_shl, 1);
    expression.op(gimli::DW_OP_minus);
    expression.op(gimli::DW_OP_mul);

    let loop_start = expression.next_index();
    expression.op(gimli::DW_OP_dup);
    push_binary_op(expression, gimli::DW_OP_shr, FRACTION_BITS);
    let exit_loop = expression.op_bra();
    push_binary_op(expression, gimli::DW_OP_shl, 1);
    expression.op(gimli::DW_OP_swap);
    push_binary_op(expression, gimli::DW_OP_minus, 1);
    expression.op(gimli::DW_OP_swap);
    let repeat_loop = expression.op_skip();
    expression.set_target(repeat_loop, loop_start);
    expression.set_target(exit_loop, expression.next_index());

    expression.op(gimli::DW_OP_swap);
    push_binary_op(expression, gimli::DW_OP_shl, FRACTION_BITS);
    expression.op(gimli::DW_OP_plus);
    expression.set_target(skip_zero, expression.next_index());
}

fn push_value(expression: &mut Expression, partial_result: PartialResult) {
    match partial_result {
        PartialResult::Register(register) => expression.op_breg(register, 0),
        PartialResult::Memory => expression.op_deref(),
        PartialResult::Value => {}
    }
}

fn push_binary_op(expression: &mut Expression, operator: gimli::DwOp, operand: u64) {
    expression.op_constu(operand);
    expression.op(operator);
}

pub fn add_address_offset(address: Address, offset: u32) -> Address {
    match address {
        Address::Constant(start) => Address::Constant(start + u64::from(offset)),
        Address::Symbol { symbol, addend } => Address::Symbol { symbol, addend: addend + i64::from(offset) },
    }
}
