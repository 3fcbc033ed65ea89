//! The passes, by name.

use std::fmt;

macro_rules! passes {
    ($($variant:ident $name:literal $description:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Pass {
            $(#[doc = $description] $variant,)*
        }

        impl Pass {
            pub const ALL: &[Pass] = &[$(Pass::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Pass::$variant => $name,)*
                }
            }

            pub fn description(self) -> &'static str {
                match self {
                    $(Pass::$variant => $description,)*
                }
            }
        }
    };
}

passes! {
    Canonicalize "canonicalize" "Removes dead and unreachable code, merges blocks, and renumbers";
    PromoteLocals "promote-locals" "Builds SSA form: turns variables into values (mem2reg)";
    Specialize "specialize" "Infers types, and turns generic operations into type tests and primitive ones";
    Monomorphize "monomorphize" "Splits shapes by the types that they hold, and clones functions for each";
    IfToSwitch "if-to-switch" "Turns a chain of comparisons of one number into a switch or a lookup table";
    SimplifyGlobals "simplify-globals" "Propagates constant globals, and promotes those that only the script uses";
    Inline "inline" "Inlines direct calls, callees first, and simplifies the callers";
    InlineInitializers "inline-initializers" "Inlines the initialisers that a constructor calls";
    UnrollRecursion "unroll-recursion" "Inlines a small recursive function into itself";
    InlineBaseCases "inline-base-cases" "Tests for a recursive function's base cases at its calls (partial inlining)";
    SplitEntry "split-entry" "Splits a long script into functions that compile separately";
    BiasElements "bias-elements" "Stores the elements of arrays that hold only bounded integers so that they load as integers";
    FoldConstants "fold-constants" "Constant folding for the functions that gvn skips";
    Gvn "gvn" "Global value numbering, constant folding and redundant load elimination";
    SinkAllocations "sink-allocations" "Partial escape analysis: allocates an object only where it escapes";
    Sroa "sroa" "Passes the fields of immutable objects through merges and loops, instead of the objects";
    ThreadJumps "thread-jumps" "Duplicates a branch into each predecessor that determines it";
    Simplify "simplify" "Repeats gvn, sink-allocations, sroa and thread-jumps while they change the code";
    InterleaveLoops "interleave-loops" "Overlaps a latency-bound inner loop with its next runs (unroll-and-jam)";
    VersionLoops "version-loops" "Adds a fast version of a loop, with integer guards and without invariant checks";
    SelectIntegers "select-integers" "Computes whole numbers as integers, and removes the checks that ranges decide";
    IfConversion "if-conversion" "Replaces a short, unpredictable branch with a select";
    RotateLoops "rotate-loops" "Moves each loop's exit test to its bottom";
    Licm "licm" "Loop-invariant code motion for arithmetic and loads";
    VectorizeLoops "vectorize-loops" "Runs an element-wise loop with vector instructions, without bounds checks";
    SinkTests "sink-tests" "Repeats a type test before each branch on it, instead of keeping its result";
    DuplicateReturns "duplicate-returns" "Returns on each path, instead of merging the results first";
    InferTypes "infer-types" "Gives each value its final type, which selects its representation";
    StackChecks "stack-checks" "Inserts a stack overflow check before each call that may recurse";
}

impl Pass {
    pub fn from_name(name: &str) -> Option<Pass> {
        Pass::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    /// Returns false if later passes or code generation depend on this pass, so that it cannot be disabled.
    pub fn is_optional(self) -> bool {
        !matches!(
            self,
            Pass::Canonicalize
                | Pass::PromoteLocals
                | Pass::Specialize
                | Pass::InferTypes
                | Pass::StackChecks
        )
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}
