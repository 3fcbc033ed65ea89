//! Kills and reaps the child processes of a session.

use std::sync::{Arc, Mutex, PoisonError};

use libc::pid_t;

pub struct ChildProcess {
    id: pid_t,
    unreaped: Arc<UnreapedProcesses>,
}

/// Killed processes that have not been reaped. A blocking wait for each would slow reverse stepping.
#[derive(Default)]
struct UnreapedProcesses(Mutex<Vec<pid_t>>);

impl ChildProcess {
    pub fn new(id: pid_t) -> ChildProcess {
        ChildProcess { id, unreaped: Arc::default() }
    }

    /// Takes ownership of the process `id`, which was forked from this one.
    pub fn adopt_sibling(&self, id: pid_t) -> ChildProcess {
        ChildProcess { id, unreaped: self.unreaped.clone() }
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        // SAFETY: The id is still that of our own child, as it has not been waited for.
        unsafe { libc::kill(self.id, libc::SIGKILL) };
        let mut unreaped = self.unreaped.0.lock().unwrap_or_else(PoisonError::into_inner);
        unreaped.retain(|&id| wait_for_process(id, libc::WNOHANG) == 0);
        unreaped.push(self.id);
    }
}

impl Drop for UnreapedProcesses {
    fn drop(&mut self) {
        for &id in self.0.get_mut().unwrap_or_else(PoisonError::into_inner).iter() {
            while wait_for_process(id, 0) == -1
                && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
            {}
        }
    }
}

fn wait_for_process(id: pid_t, options: i32) -> pid_t {
    // SAFETY: The status pointer is null, so no memory is written.
    unsafe { libc::waitpid(id, std::ptr::null_mut(), options) }
}
