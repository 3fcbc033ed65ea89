//! The statistics that `BROLGA_GC=stats` prints at exit.

#![forbid(unsafe_code)]

use std::fmt;
use std::io::Write;
use std::time::{Duration, Instant};

use super::old_space::OldSpace;

pub struct Stats {
    pub allocated: usize,
    minor: PauseStats,
    major: PauseStats,
    promoted: usize,
    compacted: usize,
    freed: usize,
    peak: usize,
    started: Instant,
}

#[derive(Default)]
struct PauseStats {
    count: usize,
    total: Duration,
    max_pause: Duration,
}

struct ByteSize(usize);

impl Stats {
    pub fn new() -> Stats {
        let (minor, major) = Default::default();
        Stats {
            allocated: 0,
            minor,
            major,
            promoted: 0,
            compacted: 0,
            freed: 0,
            peak: 0,
            started: Instant::now(),
        }
    }

    pub fn record_minor(&mut self, started: Option<Instant>, young: usize, promoted: usize, heap: usize) {
        self.minor.record_pause(started);
        self.allocated += young;
        self.promoted += promoted;
        self.peak = self.peak.max(heap);
    }

    pub fn record_major(&mut self, started: Option<Instant>, before: usize, after: usize, moved: usize) {
        self.major.record_pause(started);
        self.compacted += moved;
        self.freed += before - after;
    }

    pub fn print_report(&self, nursery: usize, old: &OldSpace) {
        let holes = old.extent().len() - old.used_bytes();
        let time_fraction =
            (self.minor.total + self.major.total).as_secs_f64() / self.started.elapsed().as_secs_f64();
        let lines = [
            format!("allocated: {}", ByteSize(self.allocated)),
            format!("minor collections: {}, {} moved", self.minor, ByteSize(self.promoted)),
            format!(
                "major collections: {}, {} moved, {} freed",
                self.major,
                ByteSize(self.compacted),
                ByteSize(self.freed)
            ),
            format!("time collecting: {}%", (100.0 * time_fraction + 0.5) as u32),
            format!("peak heap: {}", ByteSize(self.peak.max(nursery + old.used_bytes()))),
            format!("nursery at exit: {}", ByteSize(nursery)),
            format!("old space at exit: {}", ByteSize(old.used_bytes())),
            format!(
                "fragmentation: {}% ({} in holes)",
                100 * holes / old.extent().len().max(1),
                ByteSize(holes)
            ),
        ];
        _ = crate::stdio::stderr().write_all(lines.map(|line| format!("[gc] {line}\n")).concat().as_bytes());
    }
}

impl PauseStats {
    fn record_pause(&mut self, started: Option<Instant>) {
        let pause = started.map_or(Duration::ZERO, |started| started.elapsed());
        self.count += 1;
        self.total += pause;
        self.max_pause = self.max_pause.max(pause);
    }
}

impl fmt::Display for PauseStats {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} in {:.1?}, longest pause {:.1?}", self.count, self.total, self.max_pause)
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (unit, shift) = if self.0 >= 1 << 20 { ("MiB", 20) } else { ("KiB", 10) };
        let tenths = (self.0 * 10) >> shift;
        write!(formatter, "{}.{} {unit}", tenths / 10, tenths % 10)
    }
}
