//! Replaces `system` in WebAssembly, where there are no C libraries and the stack has a fixed size.

use std::iter;
use std::path::Path;

use brolga_abi::image::Dialect;
use brolga_codegen::HostFeatureDetector;
use brolga_mir::Program;

#[derive(Default)]
pub struct Libraries {}

impl Libraries {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        iter::empty()
    }

    pub(crate) fn new_program(&self, dialect: Dialect) -> Program {
        Program::new(dialect)
    }

    pub(crate) fn defines_function(&self, _name: &str) -> bool {
        false
    }
}

pub fn with_deep_stack<T>(operation: impl FnOnce() -> T) -> T {
    operation()
}

pub(crate) const DETECT_HOST_FEATURES: HostFeatureDetector = |_| Err("WebAssembly has no native processor");
