//! The three types, and the operand and result types of the operators.

use std::fmt;

use super::ast::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Integer,
    Char,
    Boolean,
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Ty::Integer => "integer",
            Ty::Char => "char",
            Ty::Boolean => "boolean",
        })
    }
}

impl Unary {
    pub fn accepts(self, operand: Ty) -> bool {
        match self {
            Unary::Minus | Unary::Plus | Unary::Chr => operand == Ty::Integer,
            Unary::Not => operand == Ty::Boolean,
            Unary::Succ | Unary::Pred => operand != Ty::Boolean,
            Unary::Ord => true,
        }
    }

    /// Returns the result type, even if `operand` is not accepted.
    pub fn result_type(self, operand: Ty) -> Ty {
        match self {
            Unary::Not => Ty::Boolean,
            Unary::Chr => Ty::Char,
            Unary::Succ | Unary::Pred if operand == Ty::Char => Ty::Char,
            _ => Ty::Integer,
        }
    }
}

impl Binary {
    pub fn accepts(self, left: Ty, right: Ty) -> bool {
        left == right
            && match self {
                Binary::Equal | Binary::NotEqual => true,
                Binary::Less | Binary::LessOrEqual | Binary::Greater | Binary::GreaterOrEqual => {
                    left != Ty::Boolean
                }
                _ => left == self.result_type(),
            }
    }

    pub fn result_type(self) -> Ty {
        match self {
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Mod => Ty::Integer,
            _ => Ty::Boolean,
        }
    }
}
