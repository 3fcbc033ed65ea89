//! Runs a program under the sampling profiler.

use brolga_jit::Jit;
use brolga_mir::{CompilationMode, FuncId};
use brolga_profiler::{CodeTable, InterruptMode, Profile, record_profile};

use crate::{Compilation, Error, Options, Outcome};

/// A program that is compiled and loaded, so that its profile includes no compilation.
pub struct ProfiledProgram {
    jit: Jit,
    table: CodeTable,
    entry: Option<FuncId>,
}

impl Compilation {
    pub fn prepare_profiling(&self, options: Options) -> Result<ProfiledProgram, Error> {
        let (program, unit) = self.optimize_with_options(CompilationMode::Program, options)?;
        let mut jit = self.create_jit(&program, options)?;
        let (functions, addresses) = jit.compile_and_load(&program, &self.sources, &unit)?;
        let mut table = CodeTable::default();
        for (compiled, address) in functions.iter().zip(addresses) {
            table.add_function(&program, &self.sources, compiled, address);
        }
        Ok(ProfiledProgram { jit, table, entry: unit.entry })
    }
}

impl ProfiledProgram {
    /// Runs the program with this process's standard streams. [`interrupt`](crate::interrupt) stops it even in a loop.
    #[allow(unsafe_code)]
    pub fn run(self) -> Result<(Outcome, Profile), Error> {
        let ProfiledProgram { mut jit, table, entry } = self;
        let access = jit.create_signal_access();
        let run = || entry.map_or(Outcome::Finished, |entry| jit.run_entry(entry));
        // SAFETY: `jit` owns the runtime and the code in `table`. It outlives the call, and does not run again.
        unsafe { record_profile(&table, access, InterruptMode::Preemptive, run) }.map_err(Error::Profiler)
    }
}
