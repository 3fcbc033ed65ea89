//! Vectors, which the interpreter keeps as small arrays.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{NumberOp, VECTOR_LANE_COUNT};

use crate::heap::Contents;
use crate::state::Interpreter;
use crate::stop::{Result, report_invalid_mir};
use crate::value::{Value, apply_number_op};

/// No program declares a shape with this index.
pub const VECTOR_SHAPE: Shape = Shape::new(ObjectKind::Array, Shape::FIRST_DECLARED_INDEX - 1);

impl Interpreter<'_> {
    pub(crate) fn create_vector(&mut self, lanes: Vec<Value>) -> Value {
        self.heap.allocate(VECTOR_SHAPE, Contents::SlotsOnly, lanes)
    }

    pub(crate) fn apply_to_lanes(&mut self, op: NumberOp, vectors: &[Value]) -> Value {
        let apply = |lane| {
            let operands: Vec<Value> =
                vectors.iter().map(|vector| self.heap[vector.as_object()].slots[lane]).collect();
            apply_number_op(op, &operands)
        };
        self.create_vector((0..VECTOR_LANE_COUNT).map(apply).collect())
    }

    pub(crate) fn load_vector(&mut self, array: Value, start: i64) -> Result<Value> {
        let indices = (start..).take(VECTOR_LANE_COUNT);
        let lanes = indices
            .map(|index| self.get_element_mut(array, Value::Int64(index)).copied())
            .collect::<Result<_>>()?;
        Ok(self.create_vector(lanes))
    }

    pub(crate) fn store_vector(&mut self, array: Value, start: i64, vector: Value) -> Result<()> {
        for (index, lane) in (start..).zip(self.heap[vector.as_object()].slots.clone()) {
            if let Value::Object(_) = lane {
                return report_invalid_mir("the vector holds an object");
            }
            self.check_element_type(array.as_object(), lane)?;
            *self.get_element_mut(array, Value::Int64(index))? = lane;
        }
        Ok(())
    }
}
