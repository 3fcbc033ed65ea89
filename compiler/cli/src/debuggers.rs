//! Starts gdb or lldb with the printers for dynamic values loaded.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use brolga_driver::{Debugger, generate_printer_script};

use crate::failure::{ExitStatus, Failure};

/// The environment variable that passes the script, which avoids a temporary file. The loader unsets it.
const SCRIPT_VARIABLE: &str = "BROLGA_PRINTERS";
const PYTHON_PATH: &str = "PYTHONPATH";

/// Replaces this process with `debugger`. Returns only if `exec` fails.
pub fn exec_debugger(debugger: Debugger, arguments: &[OsString]) -> Result<ExitStatus, Failure> {
    let load_statement = format!("import os; exec(os.environ.pop('{SCRIPT_VARIABLE}'))");
    let name = if debugger == Debugger::Gdb { "gdb" } else { "lldb" };
    let mut command = Command::new(name);
    match debugger {
        // gdb loads the executable and the core file between these two commands.
        Debugger::Gdb => command
            .args([
                "-iex",
                &format!("python {load_statement}; import brolga_gdb; brolga_gdb.begin_startup()"),
            ])
            .args(["-ex", "python brolga_gdb.end_startup()"]),
        Debugger::Lldb => {
            let mut options = arguments.iter().take_while(|argument| *argument != "--");
            if options.any(|option| option == "-c" || option == "--core") {
                command.args(["-o", "script brolga_lldb.select_core_frame()"]);
            }
            command.args(["-O", &format!("script {load_statement}")]).envs(find_lldb_python_path())
        }
    };
    let cause = command.env(SCRIPT_VARIABLE, generate_printer_script(debugger)).args(arguments).exec();
    Err(Failure::io(&format!("start {name}"), &cause))
}

/// Returns a `PYTHONPATH` that includes lldb's Python module, because Debian's lldb 14 searches the wrong directory.
fn find_lldb_python_path() -> Option<(&'static str, OsString)> {
    let lldb = env::split_paths(&env::var_os("PATH")?)
        .find_map(|directory| directory.join("lldb").canonicalize().ok())?;
    let libraries = lldb.parent()?.with_file_name("lib").read_dir().ok()?;
    let mut candidates = libraries.flatten().map(|entry| entry.path().join("dist-packages"));
    let modules: PathBuf = candidates.find(|directory| directory.join("lldb/__init__.py").exists())?;
    let inherited_path = env::var_os(PYTHON_PATH);
    Some((
        PYTHON_PATH,
        env::join_paths(inherited_path.iter().flat_map(env::split_paths).chain([modules])).ok()?,
    ))
}
