//! The table of infix operators, which a program extends while it is being parsed.

use std::ops::Range;

use super::ast::Primitive;

/// A declared precedence must be in this range. Its fraction is dropped.
pub const PRECEDENCES: Range<f64> = 1.0..101.0;
const DEFAULT_PRECEDENCE: u8 = 30;

const BUILT_IN: [(&str, Primitive, u8); 5] = [
    ("=", Primitive::Assign, 2),
    ("<", Primitive::Less, 10),
    ("+", Primitive::Add, 20),
    ("-", Primitive::Subtract, 20),
    ("*", Primitive::Multiply, 40),
];

/// The precedence of each ASCII character that the program has made an operator.
#[derive(Clone, Copy)]
pub struct OperatorTable([Option<u8>; 128]);

impl Default for OperatorTable {
    fn default() -> OperatorTable {
        OperatorTable([None; 128])
    }
}

impl OperatorTable {
    /// Returns true if a program may not define `symbol`. Assignment is the only built-in operator that it may
    /// redefine.
    pub fn is_reserved(symbol: &str) -> bool {
        BUILT_IN.iter().any(|&(entry, primitive, _)| entry == symbol && primitive != Primitive::Assign)
    }

    /// Returns the primitive for `symbol`, unless the program has defined it, and its precedence.
    pub fn find(&self, symbol: &str) -> Option<(Option<Primitive>, u8)> {
        let built_in = || {
            BUILT_IN
                .iter()
                .find(|(entry, ..)| *entry == symbol)
                .map(|&(_, entry, precedence)| (Some(entry), precedence))
        };
        self.0[Self::get_table_index(symbol)].map(|precedence| (None, precedence)).or_else(built_in)
    }

    /// Ignores a reserved `symbol` and replaces an invalid `precedence` with the default. The checker reports both.
    pub fn define(&mut self, symbol: &str, precedence: Option<f64>) {
        if !Self::is_reserved(symbol) {
            let precedence = precedence.filter(|precedence| PRECEDENCES.contains(precedence));
            self.0[Self::get_table_index(symbol)] =
                Some(precedence.map_or(DEFAULT_PRECEDENCE, |precedence| precedence as u8));
        }
    }

    fn get_table_index(symbol: &str) -> usize {
        symbol.as_bytes()[0].into()
    }
}
