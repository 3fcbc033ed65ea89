//! Checks the output of a batch of programs at every optimisation level, in the JIT, as executables and in the
//! MIR interpreter.
//!
//! `brolga test` spends most of its time starting compilers and linkers. This compiles in one process, with the MIR
//! verifier on, and links all the programs into one executable. It reports a mismatch only by its exit status, and
//! miscompiled code may crash it.

#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};

use brolga_driver::{Compilation, Cpu, Libraries, OptLevel, Options, Outcome, Step, with_deep_stack};
use brolga_mir::CompilationMode;
use brolga_testsuite::batch::{Batch, ProcessOutput};
use object::build::elf::Builder;
use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LEVELS: [OptLevel; 3] = [OptLevel::None, OptLevel::Debug, OptLevel::Full];

/// Miscompiled code may not terminate.
const CPU_TIMEOUT_SECONDS: u64 = 120;

/// The index in the batch of the program being compiled.
static PROGRAM_INDEX: AtomicUsize = AtomicUsize::new(0);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<ExitCode> {
    setrlimit(
        Resource::Cpu,
        Rlimit { current: Some(CPU_TIMEOUT_SECONDS), maximum: Some(CPU_TIMEOUT_SECONDS) },
    )?;
    let batch: Batch = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let original_stderr = io::stderr().as_fd().try_clone_to_owned()?;
    report_panics_to(original_stderr.try_clone()?.into());
    let result = with_deep_stack(|| check_batch(&batch));
    dup2_stderr(original_stderr)?;
    Ok(if result? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The verifier reports an error by panicking while stderr is redirected, and a release `brolga` does not reproduce it.
fn report_panics_to(stderr: File) {
    std::panic::set_hook(Box::new(move |panic| {
        _ = writeln!(&stderr, "program {} of the batch: {panic}", PROGRAM_INDEX.load(Ordering::Relaxed));
    }));
}

fn check_batch(batch: &Batch) -> Result<bool> {
    let language = brolga_driver::Language::from_name(&batch.language).ok_or("unknown language")?;
    let directory = tempfile::tempdir()?;
    let mut streams = RedirectedStreams::redirect(&batch.input, directory.path())?;
    let (mut objects, mut expected) = (Vec::new(), Vec::new());
    // A `Cpu::Any` executable has two code versions, and the host runs only one. `Cpu::Baseline` tests the other.
    let cpus = [Cpu::Any, Cpu::Baseline].into_iter().cycle();
    // Debug information disables the single-pass register allocator, and the splitting of all but very long scripts.
    let debug_info_settings = [true, true, false].into_iter().cycle();
    let steps: Vec<_> = Step::list(OptLevel::Full, CompilationMode::Program).collect();
    let settings = cpus.zip(debug_info_settings);
    for (index, ((source, expected_output), (cpu, debug_info))) in
        batch.programs.iter().zip(settings).enumerate()
    {
        PROGRAM_INDEX.store(index, Ordering::Relaxed);
        let mut compilation = Compilation::new(language, "test", source.clone(), Libraries::default())?;
        compilation.pass_options.verifies = true;
        let mut is_expected = |outcome: std::result::Result<Outcome, _>| -> Result<bool> {
            Ok(streams.take_output(outcome?.status())? == *expected_output)
        };
        // Consecutive programs are interpreted at consecutive intermediate stages.
        let options = Options { level: OptLevel::Full, debug_info: false, cpu: Cpu::Native };
        compilation.pass_options.stop_after = Some(steps[index % steps.len()]);
        if !is_expected(compilation.interpret(options))? {
            return Ok(false);
        }
        compilation.pass_options.stop_after = None;
        for level in LEVELS {
            let options = Options { level, ..options };
            if !is_expected(compilation.run(options))? || !is_expected(compilation.interpret(options))? {
                return Ok(false);
            }
            let options = Options { level, debug_info, cpu };
            objects.push(compilation.build_object(CompilationMode::Program, options)?);
            expected.push(expected_output);
        }
    }
    let executable = link_programs(&objects, directory.path())?;
    for (index, expected_output) in expected.into_iter().enumerate() {
        let status = Command::new(&executable).arg(index.to_string()).status()?;
        if streams.take_output(status.code().ok_or("the program was killed by a signal")?)?
            != *expected_output
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Temporary files that replace this process's standard streams, which the programs inherit.
struct RedirectedStreams {
    input: File,
    outputs: [File; 2],
}

impl RedirectedStreams {
    fn redirect(input: &str, directory: &Path) -> Result<RedirectedStreams> {
        fs::write(directory.join("input"), input)?;
        let input = File::open(directory.join("input"))?;
        let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
        dup2_stdin(&input).and(dup2_stdout(&outputs[0])).and(dup2_stderr(&outputs[1]))?;
        Ok(RedirectedStreams { input, outputs })
    }

    /// Returns the output of the last program, and resets the streams for the next.
    fn take_output(&mut self, status: i32) -> Result<ProcessOutput> {
        io::copy(&mut io::stdin(), &mut io::sink())?;
        self.input.rewind()?;
        let mut contents = [Vec::new(), Vec::new()];
        for (file, bytes) in self.outputs.iter_mut().zip(&mut contents) {
            file.rewind()?;
            file.read_to_end(bytes)?;
            file.set_len(0)?;
            file.rewind()?;
        }
        let [output, errors] = contents;
        Ok(ProcessOutput { status, output, errors })
    }
}

/// Links an executable whose argument is the index of the program to run.
fn link_programs(objects: &[Vec<u8>], directory: &Path) -> Result<PathBuf> {
    let names: Vec<String> = (0..objects.len()).map(|index| format!("program_{index}")).collect();
    let renamed = objects.iter().zip(&names).map(|(object, name)| rename_entry_point(object, name));
    let renamed = renamed.collect::<Result<Vec<_>>>()?;
    let Some((first, others)) = renamed.split_first() else { return Ok(PathBuf::new()) };

    let mut paths = vec![directory.join("main.c")];
    let (declarations, table) = (names.join("(int, char **), "), names.join(", "));
    let main = format!(
        "int atoi(const char *), {declarations}(int, char **), (*programs[])(int, char **) = {{{table}}};
        int main(int argc, char **argv) {{ return programs[atoi(argv[1])](1, argv); }}"
    );
    fs::write(&paths[0], main)?;
    for (object, name) in others.iter().zip(&names[1..]) {
        paths.push(directory.join(name).with_extension("o"));
        fs::write(&paths[paths.len() - 1], object)?;
    }
    let executable = directory.join("programs");
    fs::write(&executable, brolga_object::link_executable(first, &paths, &[])?)?;
    fs::set_permissions(&executable, fs::Permissions::from_mode(0o700))?;
    Ok(executable)
}

/// Renames the only global symbol that `object` defines, its entry point, to `name`.
fn rename_entry_point(object: &[u8], name: &str) -> Result<Vec<u8>> {
    let mut builder = Builder::read(object)?;
    for symbol in builder.symbols.iter_mut().filter(|symbol| symbol.section.is_some()) {
        if symbol.st_bind() == object::elf::STB_GLOBAL {
            symbol.name = name.as_bytes().into();
        }
    }
    let mut bytes = Vec::new();
    builder.write(&mut bytes)?;
    Ok(bytes)
}
