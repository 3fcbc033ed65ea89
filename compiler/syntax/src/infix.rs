//! Precedence climbing for left-associative infix operators.

/// The functions that connect precedence climbing to one parser.
pub struct InfixGrammar<Parser, Expression, Operator, Error> {
    pub parse_operand: fn(&mut Parser) -> Result<Expression, Error>,
    /// Consumes the next token if it is an infix operator with at least the given precedence, and returns the operator
    /// and its precedence. A higher precedence binds tighter.
    pub eat_operator: fn(&mut Parser, u8) -> Option<(Operator, u8)>,
    pub build_binary: fn(&mut Parser, Operator, [Expression; 2]) -> Result<Expression, Error>,
}

impl<Parser, Expression, Operator, Error> InfixGrammar<Parser, Expression, Operator, Error> {
    /// Parses an expression whose operators all have `min_precedence` or higher.
    pub fn parse(&self, parser: &mut Parser, min_precedence: u8) -> Result<Expression, Error> {
        let mut left = (self.parse_operand)(parser)?;
        while let Some((operator, precedence)) = (self.eat_operator)(parser, min_precedence) {
            let right = self.parse(parser, precedence + 1)?;
            left = (self.build_binary)(parser, operator, [left, right])?;
        }
        Ok(left)
    }
}
