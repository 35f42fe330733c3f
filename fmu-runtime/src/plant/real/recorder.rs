//! Where numbers record their switches during one evaluation of the equations.
//!
//! An operator has no argument to record into, hence the thread-locals. They have constant starts and
//! no destructors, so they neither allocate nor keep the library from being unloaded.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use crate::numerics::{Switch, SwitchKind, Switches};

/// So many switches fit the fixed buffer, which is the fastest to write to.
const BUFFER_LEN: usize = 1024;

struct Buffer {
    count: Cell<usize>,
    values: [Cell<f64>; BUFFER_LEN],
    kinds: [Cell<SwitchKind>; BUFFER_LEN],
    /// Whether anyone will read them.
    is_recording: Cell<bool>,
}

impl Buffer {
    #[inline(always)]
    fn switch(&self, index: usize) -> Switch {
        Switch { value: self.values[index].get(), kind: self.kinds[index].get() }
    }
}

thread_local! {
    static BUFFER: Buffer = const {
        Buffer {
            count: Cell::new(0),
values: [const { Cell::new(0.0) }; BUFFER_LEN],
kinds: [const { Cell::new(SwitchKind::Sign) }; BUFFER_LEN],
            is_recording: Cell::new(false),
        }
    };
    /// The switches that don't fit the buffer. It borrows the memory of the list that is being filled.
    static OVERFLOW: ManuallyDrop<RefCell<Switches>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Collects the switches of one evaluation.
pub struct SwitchRecorder<'a>(&'a mut Switches);

impl<'a> SwitchRecorder<'a> {
    #[inline(always)]
    pub fn start(switches: &'a mut Switches) -> Self {
        if switches.len() > BUFFER_LEN {
            lend(switches);
        }
        reset(true);
        Self(switches)
    }

    /// Call this before equations whose switches nobody reads. With the buffer known to be empty, the
    /// compiler drops its overflow checks.
    #[inline]
    pub fn ignore() {
        reset(false);
    }

    #[inline(always)]
    pub fn finish(self) {
        let count = BUFFER.with(|buffer| {
            buffer.is_recording.set(false);
            buffer.count.get()
        });
        if self.0.len() != count || count > BUFFER_LEN || count == 0 && self.0.capacity() == 0 {
            return copy_to_other_length(self.0);
        }
        for (index, switch) in self.0.iter_mut().enumerate() {
            *switch = BUFFER.with(|buffer| buffer.switch(index));
        }
    }
}

#[inline]
fn reset(is_recording: bool) {
    BUFFER.with(|buffer| {
        buffer.count.set(0);
        buffer.is_recording.set(is_recording);
    });
}

#[cold]
fn lend(switches: &mut Switches) {
    OVERFLOW.with(|overflow| overflow.replace(std::mem::take(switches)));
}

#[cold]
fn copy_to_other_length(switches: &mut Switches) {
    let overflow = OVERFLOW.with(|overflow| overflow.take());
    BUFFER.with(|buffer| {
        let count = buffer.count.get();
        if overflow.capacity() > 0 {
            *switches = overflow;
        }
        switches.truncate(count.saturating_sub(BUFFER_LEN));
        let overflowed = switches.len();
        switches.extend((0..count.min(BUFFER_LEN)).map(|index| buffer.switch(index)));
        switches.rotate_left(overflowed);
    });
}

#[inline(always)]
pub fn record(kind: SwitchKind, value: f64) {
    BUFFER.with(|buffer| {
        let count = buffer.count.get();
        if count < BUFFER_LEN {
            buffer.values[count].set(value);
            buffer.kinds[count].set(kind);
        } else if buffer.is_recording.get() {
            record_overflow(count - BUFFER_LEN, Switch { value, kind });
        }
        buffer.count.set(count.wrapping_add(1));
    });
}

#[cold]
fn record_overflow(position: usize, switch: Switch) {
    OVERFLOW.with(|overflow| {
        let mut overflow = overflow.borrow_mut();
        overflow.truncate(position);
        overflow.push(switch);
    });
}

/// Runs equations that record nothing. The buffer looks full to them, so the compiler drops their writes.
#[inline(always)]
pub fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
    let (count, is_recording) = BUFFER
        .with(|buffer| (buffer.count.replace(BUFFER_LEN), buffer.is_recording.replace(false)));
    let result = equations();
    BUFFER.with(|buffer| {
        buffer.count.set(count);
        buffer.is_recording.set(is_recording);
    });
    result
}
