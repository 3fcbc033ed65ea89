//! Cranelift's ISA flags for each set of extensions.

use brolga_abi::executable::X86_64_EXTENSIONS;
use cranelift_codegen::isa::{self, LookupError};
use cranelift_codegen::settings::Configurable;

use crate::isa::architecture::IsaExtensions;

const EXTENSIONS_WITHOUT_VEX: &[&str] = &["sse3", "ssse3", "sse4.1"];

pub fn create_isa_builder(extensions: IsaExtensions) -> Result<isa::Builder, LookupError> {
    let names = match extensions {
        IsaExtensions::Baseline => &[],
        IsaExtensions::Optional => X86_64_EXTENSIONS,
        IsaExtensions::GdbSafe => EXTENSIONS_WITHOUT_VEX,
    };
    let mut builder = isa::lookup_by_name("x86_64-unknown-linux-gnu")?;
    for name in names {
        builder.enable(&format!("has_{}", name.replace('.', ""))).expect("Cranelift has this extension");
    }
    Ok(builder)
}
