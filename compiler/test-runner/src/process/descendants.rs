//! The descendants of this process.

use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, kill_process_group, wait};

/// A process of another user, or in uninterruptible sleep, may never die.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

pub fn list_descendants() -> Vec<Pid> {
    let (mut descendants, mut parents) = (Vec::new(), vec![getpid()]);
    while let Some(parent) = parents.pop() {
        // Each thread has its own children. A process that has just exited has no directory.
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            let children = children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
            descendants.extend(children.inspect(|&child| parents.push(child)));
        }
    }
    descendants
}

pub fn read_resident_bytes(process: Pid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next())?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// Reaps each child that has exited, and passes it to `on_exit`. Returns true if any child remains.
pub fn reap_children(mut on_exit: impl FnMut(Pid, WaitStatus)) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((child, status))) => on_exit(child, status),
            result => return result.is_ok(),
        }
    }
}

/// Kills and reaps every descendant. Signalling `group` is atomic, so those in it cannot escape by forking.
pub fn kill_descendants(group: Pid) {
    let start = Instant::now();
    while reap_children(|_, _| {}) && start.elapsed() < KILL_TIMEOUT {
        _ = kill_process_group(group, Signal::KILL);
        list_descendants().into_iter().for_each(|process| _ = kill_process(process, Signal::KILL));
        thread::sleep(Duration::from_millis(1));
    }
}
