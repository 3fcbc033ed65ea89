//! `sort`. The interpreter aborts wherever the result would depend on the algorithm.

use std::cmp::Ordering;

use super::{Interpreter, Value};
use crate::reference::{EvalResult, Termination, raise_error};

/// A comparator is called for every pair of elements, so the length is limited.
const MAX_COMPARED_LENGTH: usize = 40;

impl Interpreter<'_> {
    pub(super) fn sort_naturally(&mut self, list: usize) -> EvalResult<()> {
        let elements = &mut self.lists[list];
        let is_numeric = elements.iter().all(|element| matches!(element, Value::Number(_)));
        if !is_numeric && !elements.iter().all(|element| matches!(element, Value::String(_))) {
            return raise_error(
                "Can only sort() a list of all numbers or all strings without a comparison function.",
            );
        }
        if elements.iter().any(|element| matches!(element, Value::Number(number) if number.is_nan())) {
            return Err(Termination::Aborted);
        }
        elements.sort_by(|left, right| match (left, right) {
            (Value::Number(left), Value::Number(right)) => left.partial_cmp(right).expect("neither is NaN"),
            (Value::String(left), Value::String(right)) => left.chars().cmp(right.chars()),
            _ => Ordering::Equal,
        });
        Ok(())
    }

    /// `is_less` must have no side effects. Aborts if it fails, or is not a strict weak order on the elements.
    pub(super) fn sort_with_comparator(&mut self, list: usize, is_less: &Value) -> EvalResult<()> {
        let elements = self.lists[list].clone();
        if elements.len() > MAX_COMPARED_LENGTH {
            return Err(Termination::Aborted);
        }
        // The sequence of calls is unspecified, so their debugger stops are not recorded.
        let (inspection, steps) = (self.state.inspection.take(), self.state.steps);
        self.state.omits_stops = true;
        let mut compare = |left: &Value, right: &Value| {
            self.state.steps = steps;
            let result = self.call_function(is_less.clone(), vec![left.clone(), right.clone()]);
            result.map(|result| result.is_truthy()).map_err(|_| Termination::Aborted)
        };
        // `rows[i][j]` is true if element `j` is less than element `i`.
        let rows = elements.iter().map(|right| elements.iter().map(|left| compare(left, right)).collect());
        let rows: Vec<Vec<bool>> = rows.collect::<EvalResult<_>>()?;
        (self.state.inspection, self.state.steps) = (inspection, steps + elements.len());

        let ranks: Vec<usize> =
            rows.iter().map(|row| row.iter().filter(|&&is_less| is_less).count()).collect();
        let is_consistent = |(row, rank): (&Vec<bool>, &usize)| {
            row.iter().zip(&ranks).all(|(&is_less, other)| is_less == (other < rank))
        };
        if !rows.iter().zip(&ranks).all(is_consistent) {
            return Err(Termination::Aborted);
        }
        let mut ranked: Vec<(usize, Value)> = ranks.into_iter().zip(elements).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        self.lists[list] = ranked.into_iter().map(|(_, element)| element).collect();
        Ok(())
    }
}
