//! Which component was called last, and at what time. A process that watches over this one reads
//! that from shared memory after a crash or a hang.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

/// All zeros mean that nothing is known.
#[repr(C)]
pub struct Whereabouts {
    time: AtomicU64,
    has_stepped: AtomicBool,
    name_length: AtomicU8,
    name: [AtomicU8; u8::MAX as usize],
}

static SHARED: OnceLock<&Whereabouts> = OnceLock::new();

impl Whereabouts {
    /// Makes this the place where the process keeps them.
    pub fn keep_here(&'static self) {
        SHARED.get_or_init(|| self);
    }

    pub fn clear(&self) {
        self.has_stepped.store(false, Relaxed);
        self.name_length.store(0, Relaxed);
    }

    /// As the end of a sentence.
    pub fn describe(&self) -> String {
        let name = &self.name[..self.name_length.load(Relaxed).into()];
        let name: Vec<_> = name.iter().map(|byte| byte.load(Relaxed)).collect();
        let mut words = String::new();
        if !name.is_empty() {
            words += &format!(" in the component {}", String::from_utf8_lossy(&name));
        }
        if self.has_stepped.load(Relaxed) {
            words += &format!(" at t = {}", f64::from_bits(self.time.load(Relaxed)));
        }
        words
    }
}

/// The name of a single FMU is empty.
#[inline]
pub fn enter(component: &str) {
    if !component.is_empty()
        && let Some(shared) = SHARED.get()
    {
        shared
            .name
            .iter()
            .zip(component.bytes())
            .for_each(|(kept, byte)| kept.store(byte, Relaxed));
        shared.name_length.store(component.len().min(shared.name.len()) as u8, Relaxed);
    }
}

#[inline]
pub fn step_from(time: f64) {
    if let Some(shared) = SHARED.get() {
        shared.time.store(time.to_bits(), Relaxed);
        shared.has_stepped.store(true, Relaxed);
    }
}
