//! One sample, in a fixed-size form that a signal handler can build and write without allocating.

use std::io::{self, Read, Write};

use bytemuck::{Pod, Zeroable};

/// A deeper stack keeps half this many frames at each end. The whole sample must fit one atomic write to a pipe.
const MAX_FRAME_COUNT: usize = 496;
const _: () = assert!(size_of::<Sample>() <= libc::PIPE_BUF);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// The thread's CPU time since the previous sample.
    pub nanoseconds: u64,
    /// 1 if the innermost compiled frame has called the runtime or C, and otherwise 0.
    pub is_in_native_code: u8,
    /// 1 if the garbage collector is running, and otherwise 0.
    pub is_collecting: u8,
    frame_count: u16,
    omitted_count: u32,
    /// An address within the current instruction of each compiled frame, innermost first.
    addresses: [usize; MAX_FRAME_COUNT],
}

impl Sample {
    pub fn from_addresses(addresses: impl Iterator<Item = usize> + Clone) -> Sample {
        const HALF: usize = MAX_FRAME_COUNT / 2;
        let omitted_count = addresses.clone().count().saturating_sub(MAX_FRAME_COUNT);
        let kept = addresses.clone().take(HALF).chain(addresses.skip(HALF + omitted_count));
        let mut sample = Sample { omitted_count: omitted_count as u32, ..Sample::zeroed() };
        for (slot, address) in sample.addresses.iter_mut().zip(kept) {
            *slot = address;
            sample.frame_count += 1;
        }
        sample
    }

    pub fn addresses(&self) -> &[usize] {
        &self.addresses[..self.frame_count.into()]
    }

    /// Returns the index in [`Sample::addresses`] before which frames are omitted, if any are.
    pub fn omission_index(&self) -> Option<usize> {
        (self.omitted_count > 0).then_some(MAX_FRAME_COUNT / 2)
    }

    pub fn write_to(&self, mut pipe: impl Write) -> io::Result<()> {
        pipe.write_all(bytemuck::bytes_of(self))
    }

    pub fn read_from(mut pipe: impl Read) -> io::Result<Sample> {
        let mut sample = Sample::zeroed();
        pipe.read_exact(bytemuck::bytes_of_mut(&mut sample))?;
        Ok(sample)
    }
}
