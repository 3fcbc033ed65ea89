//! A limit on the height of syntax trees, so that no phase overflows the stack.

use crate::{Diagnostic, Span};

/// Tracks the height of the tree being parsed. A link of a chain counts 1, and a nesting level counts `LEVEL_COST`.
#[derive(Debug, Default)]
pub struct Nesting {
    depth: u32,
    /// The depth of the deepest node in the innermost construct that is open.
    max_depth: u32,
    was_exceeded: bool,
}

impl Nesting {
    /// The maximum nesting of brackets, blocks and prefix operators.
    pub const MAX_LEVELS: u32 = 2_000;
    /// The maximum length of a chain such as `a + b + c`.
    pub const MAX_LINKS: u32 = 100_000;
    /// A stack on which any phase can recurse over a tree within these limits. Unoptimised code has larger frames.
    pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 512 << 20 } else { 256 << 20 };

    const LEVEL_COST: u32 = Self::MAX_LINKS / Self::MAX_LEVELS;

    /// Returns true if the limit was exceeded. The parser should then stop, because recovery would repeat the error.
    pub fn was_exceeded(&self) -> bool {
        self.was_exceeded
    }

    /// Counts a node that a loop adds as the new root of the tree parsed so far.
    pub fn count_link(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.max_depth += 1;
        self.check(span)
    }

    fn check(&mut self, span: Span) -> Result<(), Diagnostic> {
        if self.max_depth <= Self::MAX_LINKS {
            return Ok(());
        }
        self.was_exceeded = true;
        let (levels, links) = (Self::MAX_LEVELS, Self::MAX_LINKS);
        let help =
            format!("code may nest about {levels} levels deep, and a chain may have about {links} links");
        Err(Diagnostic::error(span, "Too deeply nested.").with_help(help))
    }
}

/// A parser that keeps a [`Nesting`].
pub trait TrackNesting: Sized {
    fn nesting(&mut self) -> &mut Nesting;

    /// Calls `parse` one nesting level deeper. Every recursive cycle in a parser must go through this method.
    fn parse_nested<T, Error: From<Diagnostic>>(
        &mut self,
        span: Span,
        parse: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let nesting = self.nesting();
        let Nesting { depth, max_depth, .. } = *nesting;
        nesting.depth += Nesting::LEVEL_COST;
        nesting.max_depth = nesting.depth;
        let parsed = nesting.check(span).map_err(Error::from).and_then(|()| parse(self));
        let nesting = self.nesting();
        nesting.depth = depth;
        nesting.max_depth = nesting.max_depth.max(max_depth);
        parsed
    }
}
