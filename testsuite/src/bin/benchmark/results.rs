//! The measurements of one benchmark.

/// The measurements of one program on every engine. The first is that of `brolga run`.
pub struct BenchmarkResult {
    pub program: String,
    pub measurements: Vec<Measurement>,
}

pub struct Measurement {
    pub engine: String,
    pub is_peer: bool,
    pub seconds: f64,
    pub peak_bytes: u64,
}

impl BenchmarkResult {
    /// Returns the time of the fastest peer divided by that of `brolga run`.
    pub fn compute_speedup(&self) -> f64 {
        let peers = self.measurements.iter().filter(|measurement| measurement.is_peer);
        peers.map(|measurement| measurement.seconds).fold(f64::INFINITY, f64::min)
            / self.measurements[0].seconds
    }
}
