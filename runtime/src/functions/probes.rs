//! Calls from instrumented code to the observer.

#![forbid(unsafe_code)]

use crate::errors::Fallible;
use crate::state::RuntimeState;
use crate::value::Value;

impl RuntimeState {
    pub fn report_probe(&mut self, site: u32, first: Value, second: Value, third: Value) -> Fallible<()> {
        if self.stack.is_interrupted() {
            return Err(self.raise_interrupt());
        }
        let Some(observer) = &self.observer else { return Ok(()) };
        let program = self.as_paused();
        let values = [first, second, third].map(|value| program.wrap_value(value));
        let result = observer.borrow_mut().on_probe(program, site, values);
        result.map_err(|halt| self.raise_halt(halt))
    }
}
