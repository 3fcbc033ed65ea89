//! The values of `--modes`.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    #[value(name = "all")]
    All,
    #[value(name = "run-O0")]
    RunUnoptimised,
    #[value(name = "run-Og")]
    RunDebug,
    #[value(name = "run", alias = "run-O")]
    RunFull,
    #[value(name = "build", alias = "build-O0")]
    BuildUnoptimised,
    #[value(name = "build-Og")]
    BuildDebug,
    #[value(name = "build-O")]
    BuildFull,
    #[value(name = "interpret-O0")]
    InterpretUnoptimised,
    #[value(name = "interpret-Og")]
    InterpretDebug,
    #[value(name = "interpret", alias = "interpret-O")]
    InterpretFull,
}

impl Mode {
    /// Returns each mode in `selected` once, with `all` expanded to the compiled modes.
    pub fn expand_all(selected: &[Mode]) -> Vec<Mode> {
        let is_selected = |mode: &Mode| {
            *mode != Mode::All
                && (selected.contains(mode) || selected.contains(&Mode::All) && !mode.is_interpreted())
        };
        Mode::value_variants().iter().copied().filter(is_selected).collect()
    }

    pub fn is_build(self) -> bool {
        matches!(self, Mode::BuildUnoptimised | Mode::BuildDebug | Mode::BuildFull)
    }

    pub fn is_interpreted(self) -> bool {
        matches!(self, Mode::InterpretUnoptimised | Mode::InterpretDebug | Mode::InterpretFull)
    }

    pub fn level_flag(self) -> &'static str {
        match self {
            Mode::RunUnoptimised | Mode::BuildUnoptimised | Mode::InterpretUnoptimised => "-O0",
            Mode::RunDebug | Mode::BuildDebug | Mode::InterpretDebug => "-Og",
            Mode::RunFull | Mode::BuildFull | Mode::InterpretFull | Mode::All => "-O",
        }
    }
}
