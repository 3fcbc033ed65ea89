//! Brolga's intermediate representation, and the inference and passes that work on it.

#![deny(unsafe_code)]

mod available_loads;
mod builder;
pub mod call_graph;
pub mod cfg;
mod effects;
mod errors;
pub mod infer;
mod ir;
pub mod parallel;
mod passes;
mod pipeline;
mod ranges;
pub mod snapshot;
pub mod text;
pub mod uses;
mod variable_table;
mod verify;

pub use available_loads::AvailableLoads;
pub use builder::Builder;
pub use errors::{get_reported_operands, locate_span};
pub use ir::*;
pub use passes::canonicalize::canonicalize;
pub use passes::inline::estimate_size;
pub use passes::inline_policy::{InlineObstacle, find_inline_obstacle};
pub use passes::ssa::promote_locals;
pub use pipeline::{
    FunctionPipeline, OptLevel, Pass, PassExecution, PassLog, PassOptions, PassRunner, PassStatistics, Step,
};
pub use variable_table::{StoredVariable, VariableTable};
pub use verify::verify_body;
