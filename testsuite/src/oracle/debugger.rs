//! Runs an executable under gdb, and returns the variables that it shows at each stop.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use brolga_syntax::Position;
use serde::{Deserialize, Serialize};

use crate::reference::stops::Assignment;

pub const EXECUTABLE: &str = "program";

/// A value is `None` if gdb reports it as optimised out.
pub type ObservedVariables = BTreeMap<String, Option<String>>;

#[derive(Default, Serialize)]
pub struct DebuggerPlan {
    pub source: String,
    /// Breakpoint addresses, relative to the load address.
    pub addresses: Vec<u64>,
    /// Breakpoint line numbers.
    pub lines: Vec<u32>,
    /// For each statement, the actions at its first stop, its second, and so on.
    pub actions: Vec<Vec<StopActions>>,
    /// The index in `actions` for each breakpoint address. The stop at a run-time error has no actions.
    pub action_indices: BTreeMap<u64, usize>,
    pub max_stops: usize,
}

#[derive(Serialize)]
pub struct StopActions {
    /// The expression to evaluate.
    pub query: Option<String>,
    pub assignment: Option<Assignment>,
}

#[derive(Deserialize)]
pub struct ObservedStop {
    /// None at a run-time error, and for a stop by line.
    pub address: Option<u64>,
    pub frames: Vec<ObservedFrame>,
    pub globals: ObservedVariables,
    /// The value of the query at this stop, unless it needs something that is optimised out.
    pub result: Option<String>,
    /// Whether gdb performed the assignment at this stop without an error.
    pub is_assigned: bool,
}

#[derive(Deserialize)]
pub struct ObservedFrame {
    pub function: String,
    pub line: u32,
    pub variables: ObservedVariables,
}

pub fn observe_stops(
    brolga: &Path,
    directory: &Path,
    plan: &DebuggerPlan,
    input: &str,
    stress: bool,
) -> io::Result<Vec<ObservedStop>> {
    fs::write(directory.join("plan.json"), serde_json::to_string(plan)?)?;
    fs::write(directory.join("observe.py"), include_str!("observe.py"))?;
    fs::write(directory.join("input"), input)?;
    let mut gdb = Command::new(brolga);
    gdb.args([
        "gdb",
        "-batch",
        "-nx",
        // Reading the C library's symbols would take most of a short run.
        "-iex",
        "set debug-file-directory",
        "-iex",
        "set auto-solib-add off",
        "-ex",
        "set breakpoint always-inserted on",
        "-x",
        "observe.py",
        EXECUTABLE,
    ]);
    let output = run_command(gdb.current_dir(directory).envs(stress.then_some(("BROLGA_GC", "stress"))))?;
    let stops = fs::read(directory.join("stops.json")).map_err(|_| io::Error::other(output))?;
    fs::remove_file(directory.join("stops.json"))?;
    Ok(serde_json::from_slice(&stops)?)
}

/// Returns the position of the statement at each address, according to `llvm-dwarfdump`. `is_statement` disambiguates
/// the rows that have the position of a function's header.
pub fn read_statement_addresses(
    directory: &Path,
    is_statement: impl Fn(Position) -> bool,
) -> io::Result<BTreeMap<u64, Position>> {
    let table = run_command(
        Command::new("llvm-dwarfdump").args(["--debug-line", EXECUTABLE]).current_dir(directory),
    )?;
    let mut statements = BTreeMap::new();
    let mut header = None;
    for row in table.lines().filter(|row| row.starts_with("0x")) {
        let mut items = row[2..].split_whitespace();
        let mut number =
            |radix| u64::from_str_radix(items.next().unwrap_or_default(), radix).map_err(io::Error::other);
        let (address, position) =
            (number(16)?, Position { line: number(10)? as u32, column: number(10)? as u32 });
        if row.contains("end_sequence") {
            header = None;
        } else if let Some(header) = header {
            if row.contains("is_stmt") && (position != header || is_statement(position)) {
                statements.insert(address, position);
            }
        } else {
            header = Some(position);
        }
    }
    Ok(statements)
}

/// Returns the stdout and stderr of `command`, or an error if its exit status is not 0.
pub fn run_command(command: &mut Command) -> io::Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let process =
        command.output().map_err(|cause| io::Error::other(format!("cannot run {name}: {cause}")))?;
    let output = String::from_utf8_lossy(&[process.stdout, process.stderr].concat()).into_owned();
    if process.status.success() {
        Ok(output)
    } else {
        Err(io::Error::other(format!("{name} failed:\n{output}")))
    }
}
