//! The transformations, one to a file.

pub mod apply_inferred_types;
pub mod canonicalize;
pub mod duplicate_returns;
mod duplicate_tails;
pub mod fold;
pub mod fold_constants;
pub mod globals;
pub mod gvn;
pub mod if_conversion;
pub mod if_to_switch;
pub mod inline;
pub mod inline_policy;
pub mod int_loops;
pub mod licm;
pub mod monomorphize;
mod phi_placement;
pub mod remove_absent_fields;
pub mod rotate_loops;
pub mod sink_allocations;
pub mod specialize;
pub mod split_entry;
pub mod sroa_block_params;
pub mod ssa;
pub mod stack_checks;
pub mod thread_jumps;
