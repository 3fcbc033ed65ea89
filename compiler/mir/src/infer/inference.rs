//! The results of analysing a unit.

use std::sync::Arc;

use super::function_types::FunctionTypes;
use super::global_types::GlobalTypes;
use crate::ir::FuncId;

pub struct Inference {
    /// The types of each reachable function.
    pub functions: Vec<(FuncId, Arc<FunctionTypes>)>,
    /// None in an open world.
    pub global_types: Option<GlobalTypes>,
}
