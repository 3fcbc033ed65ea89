//! Arithmetic that has no machine instruction.

#![forbid(unsafe_code)]

use brolga_abi::number::compute_remainder;

use crate::errors::Fallible;
use crate::state::RuntimeState;
use crate::value::Value;

impl RuntimeState {
    pub fn compute_remainder(&mut self, dividend: Value, divisor: Value) -> Fallible<Value> {
        let [dividend, divisor] = [dividend, divisor].map(|operand| operand.as_number().unwrap_or(f64::NAN));
        Ok(Value::from_number(compute_remainder(dividend, divisor)))
    }
}
