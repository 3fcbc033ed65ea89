//! Generates whole programs from seeds.
//!
//! A draft may have type errors or infinite loops. The reference interpreter runs it, and each failing statement is
//! removed until the rest terminates normally. So programs mix types freely, and contain unreachable code that would
//! fail. Some deliberately keep one run-time error.

pub mod fun;
mod index_loops;
pub mod kaleidoscope;
mod kernels;
pub mod lox;
mod random;
mod stored_integers;
pub mod transcripts;
pub mod winzig;

use fastrand::Rng;

use crate::program_tree::ProgramTree;
use crate::reference::{Execution, Termination};
use random::RandomChoice;

const PERCENT_ENDING_IN_ERROR: u32 = 35;

pub fn generate_program(
    seed: u64,
    generate_draft: impl Fn(&mut Rng) -> ProgramTree,
    interpret: impl Fn(&str) -> Execution,
) -> ProgramTree {
    let mut random = Rng::with_seed(seed);
    let mut tree = generate_draft(&mut random);
    let mut latest_failure: Option<(usize, ProgramTree)> = None;
    loop {
        let execution = interpret(&tree.to_source());
        if execution.termination == Termination::Finished {
            let failing = latest_failure.filter(|_| random.flip_percent(PERCENT_ENDING_IN_ERROR));
            return failing.map_or(tree, |(_, failing)| failing);
        }
        assert!(
            !execution.trace.is_empty(),
            "seed {seed} generated an invalid program:\n{}",
            tree.to_source()
        );
        let depth = execution.trace.len();
        let is_deeper = latest_failure
            .as_ref()
            .is_none_or(|(previous_depth, _)| depth >= *previous_depth || random.bool());
        if execution.termination != Termination::Aborted && is_deeper {
            latest_failure = Some((depth, tree.clone()));
        }
        // The cause may be in a caller, which passed an argument of the wrong type or called too often.
        let frame_index = if random.flip_percent(60) { 0 } else { random.usize(..depth) };
        let (inner_frames, outer_frames) = execution.trace.split_at(frame_index);
        if !outer_frames.iter().chain(inner_frames).any(|frame| tree.remove_statement(frame.line)) {
            tree = generate_draft(&mut random);
        }
    }
}
