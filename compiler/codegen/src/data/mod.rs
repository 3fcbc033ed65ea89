//! Lays out a program's objects and statics, and describes them to the runtime.

mod image;
mod layouts;
mod snapshot;
mod statics;

pub use image::DataLayout;
pub use layouts::{ObjectLayouts, Placement};
pub use snapshot::ProgramLayout;
pub use statics::StaticLayout;
