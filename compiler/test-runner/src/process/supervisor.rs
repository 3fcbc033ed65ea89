//! The supervisor process, which runs programs one at a time and enforces their limits.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Resource, Rlimit, getpid, set_child_subreaper, setrlimit};

use super::capture::Capture;
use super::descendants::{kill_descendants, list_descendants, read_resident_bytes, reap_children};
use super::protocol::*;
use super::signals::{TerminationSignals, kill_on_parent_exit};

/// How often the limits are checked.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long a descendant may outlive the program, as a filter of its output does.
const EXIT_GRACE_PERIOD: Duration = Duration::from_millis(500);

/// Answers the requests on standard input until it closes, and then removes the runner's temporary directory.
pub fn serve_requests() -> io::Result<()> {
    // The runner decides when to stop, even if a signal is sent to every `brolga` process.
    let _signals = TerminationSignals::register()?;
    let (child_signals, sender) = UnixStream::pair()?;
    child_signals.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, sender)?;
    set_child_subreaper(Some(getpid()))?;
    // The programs inherit this. Lowering a limit cannot fail.
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // If the machine runs out of memory before a program reaches its limit, the kernel kills the largest program.
    _ = fs::write("/proc/self/oom_score_adj", "1000");

    let mut temporary_root = None;
    let mut requests = io::stdin().lock();
    while let Ok(Some(request)) = read_message::<Request>(&mut requests) {
        let response: Response = run_program(&request, &child_signals).map_err(|error| error.to_string());
        temporary_root = Some(request.temporary_root);
        if write_message(&mut io::stdout(), &response).is_err() {
            break;
        }
    }
    // The directory is absent if another supervisor has removed it.
    _ = temporary_root.map(fs::remove_dir_all);
    Ok(())
}

fn run_program(
    Request { words, input, limits, .. }: &Request,
    child_signals: &UnixStream,
) -> io::Result<ProcessResult> {
    let mut input_file = tempfile::tempfile()?;
    input_file.write_all(input)?;
    input_file.rewind()?;
    let (output, output_writer) = Capture::open(limits.max_captured_bytes)?;
    let (errors, error_writer) = Capture::open(limits.max_captured_bytes)?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).process_group(0);
    command.stdin(input_file).stdout(output_writer).stderr(error_writer);
    kill_on_parent_exit(&mut command);

    let start = Instant::now();
    let child =
        command.spawn().map_err(|error| io::Error::other(format!("{}: {error}", words[0].display())))?;
    let process = Pid::from_child(&child);
    // This closes the supervisor's own writers.
    drop(command);
    let ending = wait_for_ending(process, [output, errors], *limits, child_signals);
    let duration = start.elapsed();
    kill_descendants(process);
    Ok(ProcessResult { ending: ending?, duration })
}

/// Returns when `process` and its descendants have exited, or have exceeded a limit. Fails if the runner has stopped.
fn wait_for_ending(
    process: Pid,
    mut streams: [Capture; 2],
    limits: Limits,
    mut child_signals: &UnixStream,
) -> io::Result<Ending> {
    let (start, requests) = (Instant::now(), io::stdin());
    let (mut exit, mut next_listing_time) = (None, start + POLL_INTERVAL);
    let poll_timeout = Timespec::try_from(POLL_INTERVAL).expect("the interval is small");
    loop {
        let mut descriptors =
            vec![PollFd::new(&requests, PollFlags::IN), PollFd::new(child_signals, PollFlags::IN)];
        let readers = streams.iter().filter_map(|stream| stream.reader.as_ref());
        descriptors.extend(readers.map(|reader| PollFd::new(reader, PollFlags::IN)));
        retry_on_intr(|| poll(&mut descriptors, Some(&poll_timeout)))?;
        if !descriptors[0].revents().is_empty() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        _ = child_signals.read(&mut [0; 256]);
        let has_children = reap_children(|child, status| {
            if child == process {
                exit = Some((status.as_raw(), Instant::now()));
            }
        });
        // This follows the reaping, so that it reads all that an exited process wrote.
        streams.iter_mut().try_for_each(Capture::read_available)?;
        if streams.iter().any(Capture::is_over_limit) {
            return Ok(Ending::OutputLimitExceeded);
        }
        match exit {
            Some((wait_status, _)) if !has_children => {
                let [output, errors] = streams.each_ref().map(Capture::to_text);
                return Ok(Ending::Finished { wait_status, output, errors });
            }
            Some((_, exit_time)) if exit_time.elapsed() > EXIT_GRACE_PERIOD => {
                return Ok(Ending::LeftProcesses);
            }
            None if start.elapsed() > limits.timeout => return Ok(Ending::TimedOut(limits.timeout)),
            _ => {}
        }
        // Output wakes this loop much more often than the processes need to be listed.
        if Instant::now() < next_listing_time {
            continue;
        }
        next_listing_time = Instant::now() + POLL_INTERVAL;
        let descendants = list_descendants();
        if descendants.len() > MAX_PROCESS_COUNT {
            return Ok(Ending::ProcessLimitExceeded);
        } else if descendants.into_iter().filter_map(read_resident_bytes).sum::<u64>()
            > limits.max_memory_bytes
        {
            return Ok(Ending::MemoryLimitExceeded(limits.max_memory_bytes));
        }
    }
}
