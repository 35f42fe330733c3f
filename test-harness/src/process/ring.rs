//! A queue of bytes in memory that two processes share. Unlike a pipe, it costs no system call for
//! each row, and unlike a buffer, it outlasts a crash.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use memmap2::MmapRaw;

use crate::importer::whereabouts::Whereabouts;

const FILE_NAME: &str = "ring";
pub const LEAST_CAPACITY: usize = 256;

#[repr(C)]
pub struct Counts {
    written: AtomicUsize,
    read: AtomicUsize,
    /// Not 0 once the writer is to stop.
    pub stop: AtomicU8,
    /// How many runs of its request a worker has finished.
    pub finished: AtomicUsize,
    /// Changes whenever a run moves on.
    pub heartbeat: AtomicUsize,
    pub whereabouts: Whereabouts,
}

/// For one writer and one reader.
pub struct Ring(MmapRaw);

impl Ring {
    pub fn create(folder: &Path, mut capacity: usize) -> Result<Self> {
        // It is written out, since touching a hole in a file on a full disk is a crash. A limit on
        // the size of files only makes it smaller.
        let path = folder.join(FILE_NAME);
        while let Err(error) = std::fs::write(&path, vec![0; size_of::<Counts>() + capacity]) {
            capacity /= 2;
            if capacity < LEAST_CAPACITY {
                return Err(error).with_context(|| format!("can't write {}", path.display()));
            }
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self(MmapRaw::map_raw(
            &File::options().read(true).write(true).open(folder.join(FILE_NAME))?,
        )?))
    }

    /// Makes this process keep its whereabouts in the ring of that folder.
    pub fn share_whereabouts(folder: &Path) -> Result<&'static Counts> {
        let counts = Box::leak(Box::new(Self::open(folder)?)).counts();
        counts.whereabouts.keep_here();
        Ok(counts)
    }

    pub fn counts(&self) -> &Counts {
        // SAFETY: The map starts on a page, is long enough, and any bytes are valid counts.
        unsafe { &*self.0.as_ptr().cast() }
    }

    fn capacity(&self) -> usize {
        self.0.len() - size_of::<Counts>()
    }

    /// Where the byte with this number is, and how many from there are in one piece.
    fn place(&self, count: usize) -> (*mut u8, usize) {
        let offset = count % self.capacity();
        (self.0.as_mut_ptr().wrapping_add(size_of::<Counts>() + offset), self.capacity() - offset)
    }

    /// Waits while the ring is full.
    pub fn write(&mut self, mut bytes: &[u8]) {
        let Counts { written, read, .. } = self.counts();
        while !bytes.is_empty() {
            let count = written.load(Ordering::Relaxed);
            let free =
                self.capacity().saturating_sub(count.wrapping_sub(read.load(Ordering::Acquire)));
            let (start, room) = self.place(count);
            let length = bytes.len().min(free).min(room);
            if length == 0 {
                std::thread::sleep(Duration::from_micros(200));
            }
            // SAFETY: These bytes are in the map, and the reader is done with them.
            unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), length) };
            written.store(count.wrapping_add(length), Ordering::Release);
            bytes = &bytes[length..];
        }
    }

    /// Adds all that has been written since the last call, and returns how much that was.
    pub fn read(&mut self, bytes: &mut Vec<u8>) -> usize {
        let Counts { written, read, .. } = self.counts();
        let count = read.load(Ordering::Relaxed);
        let length = written.load(Ordering::Acquire).wrapping_sub(count).min(self.capacity());
        let (start, room) = self.place(count);
        for (start, length) in
            [(start, length.min(room)), (self.place(0).0, length.saturating_sub(room))]
        {
            // SAFETY: These bytes are in the map, and the writer leaves them until they are read.
            bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(start, length) });
        }
        read.store(count.wrapping_add(length), Ordering::Release);
        length
    }
}
