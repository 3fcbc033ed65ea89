//! Memory limits and collector modes, from environment variables and system limits.

#![forbid(unsafe_code)]

use std::{env, io};

use brolga_abi::report::ErrorFormat;

use crate::{cgroup, os};

const MAX_DEFAULT_HEAP: usize = 2 << 30;
pub const MIN_HEAP: usize = 1 << 20;
const MAX_HEAP: usize = 1 << 40;
const MAX_OLD_RESERVATION: usize = 64 << 30;
const SMALL_MACHINE_MAX_STACK: usize = 1 << 30;
const MAX_STATICS: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub stress: bool,
    pub stats: bool,
    /// An upper bound on [`Settings::read_heap_limit`], for sizing reservations.
    pub max_heap: usize,
    /// Whether `BROLGA_MAX_HEAP` is unset, so that the cgroup's limit applies.
    is_default_heap: bool,
    /// The preferred reservation for the old space, which leaves address space for the gaps around pinned objects.
    pub old_reservation: usize,
    pub stack_reservation: usize,
    pub statics_reservation: usize,
}

impl Settings {
    pub fn from_environment() -> io::Result<Settings> {
        // The heap reserves up to five times its limit, so these fractions leave over a third of the address space to
        // the compiler.
        let space = os::read_available_address_space();
        let memory = os::read_physical_memory();
        let requested_heap = read_variable("BROLGA_MAX_HEAP");
        let max_heap = match &requested_heap {
            Some(text) => parse_size(text).filter(|&size| size >= MIN_HEAP).ok_or_else(|| {
                create_invalid_value_error(
                    "BROLGA_MAX_HEAP",
                    text,
                    "a size of at least 1M, such as 512M or 8G",
                )
            })?,
            None => (memory / 2).min(MAX_DEFAULT_HEAP),
        };
        let mut settings = Settings {
            stress: false,
            stats: false,
            max_heap: max_heap.min(MAX_HEAP).min(space / 12),
            is_default_heap: requested_heap.is_none(),
            old_reservation: MAX_OLD_RESERVATION.min(space / 4),
            // Only a replay, whose frames are larger than the recording's, uses the second half.
            stack_reservation: (2 * compute_max_stack(memory)).min(space / 8),
            statics_reservation: MAX_STATICS.min(space / 16),
        };
        for mode in read_variable("BROLGA_GC").iter().flat_map(|modes| modes.split(',')) {
            match mode.trim() {
                "stress" => settings.stress = true,
                "stats" => settings.stats = true,
                _ => {
                    return Err(create_invalid_value_error(
                        "BROLGA_GC",
                        mode,
                        "stress, stats, or both with a comma between",
                    ));
                }
            }
        }
        Ok(settings)
    }

    /// Returns the limit on live objects, in bytes. It reads several files, so call it only when it is needed.
    pub fn read_heap_limit(&self) -> usize {
        let cgroup_limit = self.is_default_heap.then(cgroup::read_memory_limit).flatten();
        cgroup_limit.map_or(self.max_heap, |limit| (limit / 2).max(MIN_HEAP).min(self.max_heap))
    }
}

/// Returns the limit on live objects that the environment selects, in bytes.
pub fn read_heap_limit() -> io::Result<usize> {
    Ok(Settings::from_environment()?.read_heap_limit())
}

/// Returns the limit on the stack, in bytes. It reads several files, so call it only when it is needed.
pub fn read_stack_limit() -> usize {
    compute_max_stack(os::read_physical_memory().min(cgroup::read_memory_limit().unwrap_or(usize::MAX)))
}

fn compute_max_stack(memory: usize) -> usize {
    (memory / 4).max(SMALL_MACHINE_MAX_STACK.min(memory / 2))
}

/// Reads the variable that is an executable's `--error-format`.
pub fn read_error_format() -> io::Result<Option<ErrorFormat>> {
    const NAME: &str = "BROLGA_ERROR_FORMAT";
    let parse_format = |text: String| {
        ErrorFormat::from_name(&text)
            .ok_or_else(|| create_invalid_value_error(NAME, &text, "human, short or json"))
    };
    read_variable(NAME).map(parse_format).transpose()
}

/// Returns true if a run-time error must end the process with a core dump.
pub fn is_core_dump_requested() -> bool {
    read_variable("BROLGA_CORE_DUMP").is_some_and(|value| value != "0")
}

fn read_variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn create_invalid_value_error(name: &str, actual: &str, expected: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{name} is '{actual}', but must be {expected}"))
}

fn parse_size(text: &str) -> Option<usize> {
    let text = text.trim().to_ascii_uppercase();
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let shift = match unit.trim_start() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        _ => return None,
    };
    digits.parse::<usize>().ok()?.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_accept_binary_units() {
        assert_eq!(parse_size("512M"), Some(512 << 20));
        assert_eq!(parse_size("2 GiB"), Some(2 << 30));
        assert_eq!(parse_size("64k"), Some(64 << 10));
        assert_eq!(parse_size("1000"), Some(1000));
        for invalid in ["M", "-1", "1.5G", "12X", "99999999999999999G"] {
            assert_eq!(parse_size(invalid), None, "{invalid}");
        }
    }
}
