//! Compiling where no thread can be created.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use crate::{TestDirectory, create_output, run_to_completion};

/// The superuser is exempt from `RLIMIT_NPROC`.
const UNPRIVILEGED_USER: u32 = 65534;

#[test]
fn compiles_on_the_current_thread_under_a_process_limit() {
    let mut source = String::from("var total = 0;\n");
    for index in 0..300 {
        writeln!(source, "fun add{index}(n) {{ if (n > {index}) return n; return {index}; }}").unwrap();
        writeln!(source, "total = total + add{index}(0);").unwrap();
    }
    let directory = TestDirectory::new().with_file("large.lox", source + "print total;");
    fs::copy(env!("CARGO_BIN_EXE_brolga"), directory.0.path().join("copy")).unwrap();
    fs::set_permissions(directory.0.path(), PermissionsExt::from_mode(0o777)).unwrap();
    let run_without_threads = |line: &str| {
        let mut command = directory.create_command(&format!("copy {line}"));
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            command.uid(UNPRIVILEGED_USER);
        }
        let limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: The closure makes only a system call, with a valid structure.
        unsafe {
            command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_NPROC, &limit) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            })
        };
        run_to_completion(command)
    };
    for options in ["", "-O0", "-g"] {
        assert_eq!(
            run_without_threads(&format!("run {options} large.lox")),
            create_output(0, "44850\n", ""),
            "{options}"
        );
    }
    assert_eq!(run_without_threads("build -c -O large.lox"), create_output(0, "", ""));
}
