//! Cranelift's settings for the target machine.

use brolga_mir::CompilationMode;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};

use crate::error::{CodegenError, Result};
use crate::isa::{Architecture, IsaExtensions, TARGET_ARCHITECTURE};
use crate::options::{CodegenOptions, Cpu};

const BACKTRACKING: &str = "backtracking";

/// Enables the host's ISA extensions in a Cranelift ISA builder. It is called only for [`Cpu::Native`].
pub type HostFeatureDetector = fn(&mut dyn Configurable) -> std::result::Result<(), &'static str>;

pub struct CodegenTarget {
    pub options: CodegenOptions,
    pub architecture: &'static dyn Architecture,
    /// For hot code. It uses the backtracking register allocator.
    pub backtracking_isa: OwnedTargetIsa,
    /// For cold code. The single-pass register allocator takes under half the compile time.
    pub single_pass_isa: OwnedTargetIsa,
    /// For a function that would break gdb's displaced stepping. `None` if no function can.
    pub gdb_safe_isa: Option<OwnedTargetIsa>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeDestination {
    /// As `Memory`, in a process with C libraries, which may unwind through the code.
    LinkedMemory,
    Memory,
    Object(CompilationMode),
}

impl CodegenTarget {
    pub fn new(
        options: CodegenOptions,
        destination: CodeDestination,
        detect_host: HostFeatureDetector,
    ) -> Result<CodegenTarget> {
        CodegenTarget::with_extensions(options, destination, detect_host, IsaExtensions::Baseline)
    }

    /// Creates the target of an executable's faster code version, which the runtime selects if the processor supports
    /// it.
    pub fn with_optional_extensions(
        options: CodegenOptions,
        detect_host: HostFeatureDetector,
    ) -> Result<CodegenTarget> {
        CodegenTarget::with_extensions(
            options,
            CodeDestination::Object(CompilationMode::Program),
            detect_host,
            IsaExtensions::Optional,
        )
    }

    fn with_extensions(
        options: CodegenOptions,
        destination: CodeDestination,
        detect_host: HostFeatureDetector,
        extensions: IsaExtensions,
    ) -> Result<CodegenTarget> {
        let architecture = TARGET_ARCHITECTURE;
        let create_isa_builder = |extensions| {
            architecture
                .create_isa_builder(extensions)
                .map_err(|cause| CodegenError::UnsupportedTarget(cause.to_string()))
        };
        // Even a stripped executable has function symbols, so a debugger can set breakpoints in it.
        let is_object = matches!(destination, CodeDestination::Object(_));
        let may_be_debugged = options.debug_info || is_object;
        let is_library = destination == CodeDestination::Object(CompilationMode::Library);
        let build_isa = |isa_builder: &isa::Builder, allocator: &str| {
            let mut flags = settings::builder();
            // The MIR is optimised already, and Cranelift's own passes take longer than they save.
            let enum_settings =
                [("opt_level", "none"), ("regalloc_algorithm", allocator), ("probestack_strategy", "inline")];
            let bool_settings = [
                ("enable_verifier", cfg!(debug_assertions)),
                ("preserve_frame_pointers", true),
                ("enable_pinned_reg", !is_library),
                // Without the runtime's stack limit, only a guard page catches an overflow.
                ("enable_probestack", is_library),
                ("is_pic", is_object),
                ("unwind_info", may_be_debugged || destination == CodeDestination::LinkedMemory),
            ];
            let bool_settings =
                bool_settings.map(|(name, is_enabled)| (name, if is_enabled { "true" } else { "false" }));
            for (name, value) in enum_settings.into_iter().chain(bool_settings) {
                flags.set(name, value).expect("Cranelift has this setting");
            }
            isa_builder
                .finish(Flags::new(flags))
                .map_err(|cause| CodegenError::UnsupportedTarget(cause.to_string()))
        };
        let mut target_builder = create_isa_builder(extensions)?;
        if options.cpu == Cpu::Native {
            detect_host(&mut target_builder)
                .map_err(|cause| CodegenError::UnsupportedTarget(cause.to_owned()))?;
        }
        let backtracking_isa = build_isa(&target_builder, BACKTRACKING)?;
        // The single-pass allocator reports incorrect value locations, so debug information cannot use it.
        let single_pass_isa = if options.debug_info {
            backtracking_isa.clone()
        } else {
            build_isa(&target_builder, "single_pass")?
        };
        let needs_fallback = may_be_debugged && architecture.may_break_displaced_stepping(&*backtracking_isa);
        let gdb_safe_isa = needs_fallback
            .then(|| build_isa(&create_isa_builder(IsaExtensions::GdbSafe)?, BACKTRACKING))
            .transpose()?;
        Ok(CodegenTarget { options, architecture, backtracking_isa, single_pass_isa, gdb_safe_isa })
    }
}
