//! Bundles the page into one HTML file. Without npm the crate still builds, and `explore` reports the cause.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LOCK_FILE: &str = "package-lock.json";
const INPUTS: [&str; 6] = ["src", "examples", "bundle.js", "package.json", "tsconfig.json", LOCK_FILE];

fn main() -> io::Result<()> {
    let out_directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if env::var_os("CARGO_CFG_TARGET_FAMILY").is_some_and(|family| family == "wasm") {
        println!("cargo::rerun-if-changed=build.rs");
        return Ok(());
    }
    for input in INPUTS {
        println!("cargo::rerun-if-changed=page/{input}");
    }
    if let Err(cause) = bundle_page(&out_directory.join("page"), &out_directory.join("page.html")) {
        println!("cargo::warning=`brolga explore` will not work: {cause}");
        println!("cargo::rustc-env=BROLGA_PAGE_FAILURE={cause}");
        println!("cargo::rerun-if-env-changed=PATH");
        fs::write(out_directory.join("page.html"), "")?;
    }
    Ok(())
}

/// Copies the inputs to `build_directory` and bundles them there, because a build must not modify its sources.
fn bundle_page(build_directory: &Path, page_path: &Path) -> io::Result<()> {
    for input in INPUTS {
        copy_recursively(&Path::new("page").join(input), &build_directory.join(input))?;
    }
    let installed_lock = build_directory.join("node_modules/installed-lock.json");
    if fs::read(&installed_lock).ok() != Some(fs::read(build_directory.join(LOCK_FILE))?) {
        let options = ["--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
        run_command(
            Command::new("npm").arg("ci").args(options).arg("--fetch-retries=0").current_dir(build_directory),
        )?;
        fs::copy(build_directory.join(LOCK_FILE), installed_lock)?;
    }
    run_command(Command::new("node").arg("bundle.js").arg(page_path).current_dir(build_directory))
}

fn copy_recursively(source: &Path, destination: &Path) -> io::Result<()> {
    if source.is_file() {
        fs::create_dir_all(destination.parent().expect("the destination is inside OUT_DIR"))?;
        return fs::copy(source, destination).map(drop);
    }
    if destination.exists() {
        fs::remove_dir_all(destination)?;
    }
    fs::read_dir(source)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_recursively(&source.join(&name), &destination.join(&name))
    })
}

fn run_command(command: &mut Command) -> io::Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => io::Error::other(format!("{program} was not found")),
        _ => io::Error::other(format!("{program} did not start ({cause})")),
    })?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let first_lines: Vec<&str> =
        stderr.lines().map(str::trim).filter(|line| !line.is_empty()).take(4).collect();
    Err(io::Error::other(format!("{program} failed ({})", first_lines.join(" "))))
}
