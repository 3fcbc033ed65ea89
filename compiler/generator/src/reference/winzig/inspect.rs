//! WinZigC's variables, as the debugging oracle compares them.

use brolga_frontends::winzig::ast::Declarations;

use super::{Interpreter, Value};
use crate::reference::InterpreterState;
use crate::reference::inspection::Inspect;
use crate::reference::stops::Variables;

impl Inspect for Interpreter<'_> {
    fn state_mut(&mut self) -> &mut InterpreterState {
        &mut self.state
    }

    fn collect_variables(&self, frame: usize) -> [Variables; 2] {
        let function = self.module.functions.iter().find(|it| it.name.text == self.state.calls[frame].0);
        let own =
            function.filter(|_| frame > 0).map(|function| self.format_scope(frame, &function.declarations));
        [own.unwrap_or_default(), Variables::new()]
    }

    fn collect_globals(&self) -> Variables {
        self.format_scope(0, &self.module.declarations)
    }

    fn increment_variable(&mut self, frame: usize, name: &str) -> Option<i32> {
        let scope = if self.scopes[frame].contains_key(name) { frame } else { 0 };
        let Value::Integer(number) = self.scopes[scope].get_mut(name)? else { return None };
        *number = number.checked_add(1)?;
        Some(*number)
    }
}

impl Interpreter<'_> {
    /// Scopes hold constants too, which debuggers do not list.
    fn format_scope(&self, scope: usize, declarations: &Declarations) -> Variables {
        let literals = declarations.enumerations.iter().flat_map(|(_, literals)| literals);
        let constants: Vec<&str> = declarations
            .constants
            .iter()
            .map(|(name, _)| name)
            .chain(literals)
            .map(|name| name.text)
            .collect();
        let variables = self.scopes[scope].iter().filter(|(name, _)| !constants.contains(name));
        variables.map(|(&name, value)| (name.to_owned(), value.to_ordinal().to_string())).collect()
    }
}
