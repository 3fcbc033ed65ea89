//! The file that stores the debuggee's output, up to the furthest step reached.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::{Error, Result};

const BLOCK_BYTES: u64 = 64 << 10;

pub struct Output {
    file: File,
    /// The line number at the start of each block indexed so far.
    first_lines: Vec<u64>,
}

fn count_line_ends(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u64
}

impl Output {
    pub fn new(file: File) -> Output {
        Output { file, first_lines: vec![1] }
    }

    /// Returns the bytes in `range`. As in the other methods, they must already have been written.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start).map_err(Error::io("read the program's output"))?;
        Ok(bytes)
    }

    /// Returns the 1-based number of the line that contains the byte at `offset`.
    pub fn find_line_number(&mut self, offset: u64) -> Result<u64> {
        let block = (offset / BLOCK_BYTES) as usize;
        for block_index in self.first_lines.len()..=block {
            let bytes =
                self.read((block_index as u64 - 1) * BLOCK_BYTES..block_index as u64 * BLOCK_BYTES)?;
            self.first_lines.push(self.first_lines[block_index - 1] + count_line_ends(&bytes));
        }
        Ok(self.first_lines[block] + count_line_ends(&self.read(block as u64 * BLOCK_BYTES..offset)?))
    }

    /// Returns the offset of `line`, or `None` if it does not start within the first `length` bytes.
    pub fn find_line_start(&mut self, line: u64, length: u64) -> Result<Option<u64>> {
        if !(1..=self.find_line_number(length)?).contains(&line) {
            return Ok(None);
        }
        let block = self.first_lines.partition_point(|&first| first < line).saturating_sub(1);
        let start = block as u64 * BLOCK_BYTES;
        let bytes = self.read(start..length.min(start + BLOCK_BYTES))?;
        let preceding_lines =
            bytes.split_inclusive(|&byte| byte == b'\n').take((line - self.first_lines[block]) as usize);
        Ok(Some(start + preceding_lines.map(<[u8]>::len).sum::<usize>() as u64)
            .filter(|&offset| offset < length))
    }
}
