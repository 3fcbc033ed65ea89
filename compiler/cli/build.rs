//! Chooses the linker options of the `brolga` executable.

use std::env;
use std::process::Command;

/// The symbols that gdb, lldb and the printers need for `run -g`. `strip` keeps dynamic symbols.
const DEBUGGER_SYMBOLS: [&str; 3] =
    ["__jit_debug_descriptor", "__jit_debug_register_code", "brolga_catalogue"];
/// The first version whose loader reads `DT_RELR`.
const MIN_GLIBC_FOR_PACKED_RELOCATIONS: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for symbol in DEBUGGER_SYMBOLS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={symbol}");
    }
    // With the unwinder linked statically, start-up skips loading `libgcc_s` and running its processor detection.
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "gnu") {
        println!("cargo::rustc-link-lib=static:+whole-archive,-bundle=gcc_eh");
    }
    // The loader reads every relocation at start-up. A packed one takes about one bit instead of 24 bytes.
    if get_target_glibc_version().is_some_and(|version| version >= MIN_GLIBC_FOR_PACKED_RELOCATIONS) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

/// Returns the major and minor version, or `None` when cross-compiling.
fn get_target_glibc_version() -> Option<(u32, u32)> {
    if env::var_os("HOST") != env::var_os("TARGET") {
        return None;
    }
    let output =
        String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = output.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}
