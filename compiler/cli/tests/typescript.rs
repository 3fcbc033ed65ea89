//! Runs the checks that are written in TypeScript, on the binary that cargo has built.

use std::path::Path;
use std::process::Command;

const SITE_DIRECTORY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/site");

/// Runs each of `commands` in `package`, a directory relative to `compiler`.
fn run_commands(package: &str, commands: &[&[&str]]) {
    for command in commands {
        let result = Command::new("env")
            .args(*command)
            .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(package))
            .env("BROLGA", env!("CARGO_BIN_EXE_brolga"))
            .env("BROLGA_SITE", SITE_DIRECTORY)
            .status()
            .unwrap();
        assert!(result.success(), "`{}` failed in {package}", command.join(" "));
    }
}

#[test]
fn the_explorer_passes_its_lints_and_works_in_browsers() {
    run_commands(
        "explorer/page",
        &[&["../build-site", SITE_DIRECTORY], &["npm", "test"], &["npm", "run", "lint"]],
    );
}

#[test]
fn the_debug_adapter_and_its_extension_pass_their_checks() {
    let install = ["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
    run_commands("debugger/vscode", &[&install, &["npm", "test"], &["npm", "run", "lint"]]);
}
