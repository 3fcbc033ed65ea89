//! The compiler's thread pool. Where threads cannot be created, all work runs on the calling thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::{iter, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

static MAX_WORKERS: AtomicUsize = AtomicUsize::new(usize::MAX);

/// `None` until the first use, and after [`join_workers`].
static WORKERS: Mutex<Option<Arc<Workers>>> = Mutex::new(None);

/// One worker for each core but the caller's. Rayon's global pool is not used, as it panics if it cannot start.
struct Workers {
    pool: Option<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    fn start() -> Workers {
        let core_count = thread::available_parallelism().map_or(1, usize::from);
        let worker_count = (core_count - 1).min(MAX_WORKERS.load(Ordering::Relaxed));
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(worker_count).spawn_handler(|worker| {
            threads.push(thread::Builder::new().spawn(|| worker.run())?);
            Ok(())
        });
        let pool = (worker_count > 0).then(|| builder.build().ok()).flatten();
        Workers { pool, threads }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // Dropping the pool tells its threads to exit, but does not wait for them.
        self.pool = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

fn lock_workers() -> MutexGuard<'static, Option<Arc<Workers>>> {
    WORKERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Limits the pool to `count` threads, unless an earlier limit is lower. Has no effect on a pool that has started.
pub fn limit_workers(count: usize) {
    MAX_WORKERS.fetch_min(count, Ordering::Relaxed);
}

/// Ends the pool's threads, so that the process can fork. The next parallel task starts a new pool.
/// If another thread is using the pool, that thread ends them once its task is complete.
pub fn join_workers() {
    lock_workers().take();
}

/// Runs `main` on this thread, and `worker` on up to `max_workers` others, which may be none. Returns once all end.
pub fn run_with_workers<R>(
    max_workers: usize,
    worker: impl FnOnce() + Clone + Send,
    main: impl FnOnce() -> R,
) -> R {
    let workers =
        (max_workers > 0).then(|| lock_workers().get_or_insert_with(|| Workers::start().into()).clone());
    let Some(pool) = workers.as_ref().and_then(|workers| workers.pool.as_ref()) else { return main() };
    pool.in_place_scope(|scope| {
        let workers = iter::repeat_n(worker, pool.current_num_threads().min(max_workers));
        workers.for_each(|worker| scope.spawn(|_| worker()));
        main()
    })
}

/// Maps `tasks` on all cores, and returns the results in order. Each thread has its own `State`.
///
/// A parallel iterator would block this thread. It has the data in its cache, so it takes tasks too.
pub fn map_in_parallel<T, State: Default, R: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    map: impl Fn(&mut State, T) -> R + Sync,
) -> Vec<R> {
    const NOT_POISONED: &str = "nothing panics while it holds the lock";
    let max_workers = tasks.len().saturating_sub(1);
    let results = Mutex::new(Vec::with_capacity(tasks.len()));
    let tasks = Mutex::new(tasks.enumerate());
    let run_tasks = || {
        let mut state = State::default();
        for (index, task) in iter::from_fn(|| tasks.lock().expect(NOT_POISONED).next()) {
            let result = map(&mut state, task);
            results.lock().expect(NOT_POISONED).push((index, result));
        }
    };
    run_with_workers(max_workers, run_tasks, run_tasks);
    let mut results = results.into_inner().expect(NOT_POISONED);
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::{limit_workers, run_with_workers};

    #[test]
    fn the_lowest_worker_limit_applies() {
        limit_workers(0);
        limit_workers(1);
        assert_eq!(run_with_workers(1, || panic!("a worker started, but the limit is 0"), || 7), 7);
    }
}
