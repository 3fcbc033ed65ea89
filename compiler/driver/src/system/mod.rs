//! The parts of the driver that need an operating system: files, C libraries, linking and running.

mod artifact;
mod check;
mod execution;
mod imports;
mod interpret;
mod libraries;
mod output;
mod profile;
mod result_format;
mod session;
mod stack;
pub mod value_view;

pub use artifact::{is_built_executable, is_built_object};
pub use brolga_checker::{Insertion, Options as CheckOptions};
pub use brolga_jit::disable_cranelift_perf_map;
pub use brolga_profiler::Profile;
pub use brolga_runtime::natives::HEADER;
pub use brolga_runtime::{Outcome, clear_interrupt, interrupt, read_stack_limit, select_report_style, stdio};
pub(crate) use imports::FileLoader;
pub use libraries::Libraries;
pub use output::{OutputFile, OutputKind};
pub use profile::ProfiledProgram;
pub use session::{InputMode, InputReport, Selector, Session};
pub use stack::{require_address_space, with_deep_stack};

pub(crate) const DETECT_HOST_FEATURES: brolga_codegen::HostFeatureDetector =
    brolga_object::detect_host_features;
