//! Numbers that record the switching function of each comparison, `min`, `max`, `abs` and `floor`,
//! so that the solver can locate its zero crossings. They compute the same bits as `f64`.

use std::cell::Cell;
use std::cmp::Ordering;

use super::arithmetic::arithmetic;
use super::primitive::Primitive;
use super::trigonometry::sines_and_cosines;
use crate::numerics::{Switch, SwitchKind, Switches};

/// Switches past this many are hashed into one, which shows a crossing but not how near one is.
const MOST_SWITCHES: usize = 1024;

/// An `f64` whose comparisons, `min`, `max`, `abs`, `floor` and angles are recorded.
#[derive(Clone, Copy)]
pub struct Switching(f64);

/// The switches of the evaluation that is under way.
struct Buffer {
    count: Cell<usize>,
    switches: [Cell<Switch>; MOST_SWITCHES],
    overflow: Cell<u32>,
}

thread_local! {
    // An operator has no argument to record into, hence a thread-local. With a constant start and no
    // destructor, it neither allocates nor keeps the library from being unloaded.
    static BUFFER: Buffer = const {
        Buffer {
            count: Cell::new(0),
            switches: [const { Cell::new(Switch { value: 0.0, kind: SwitchKind::Sign }) }; MOST_SWITCHES],
            overflow: Cell::new(0),
        }
    };
}

/// Collects what [`Switching`] numbers record in one evaluation.
pub struct SwitchRecorder(());

impl SwitchRecorder {
    #[inline]
    pub fn start() -> Self {
        BUFFER.with(|buffer| buffer.count.set(0));
        Self(())
    }

    /// Call this before equations whose switches nobody reads. With the buffer known to be empty, the
    /// compiler drops its overflow checks.
    #[inline]
    pub fn ignore() {
        Self::start();
    }

    #[inline(always)]
    pub fn finish(self, switches: &mut Switches) {
        let count = BUFFER.with(|buffer| buffer.count.get());
        if switches.len() != count || count > MOST_SWITCHES {
            return copy_to_other_length(switches);
        }
        for (index, switch) in switches.iter_mut().enumerate() {
            *switch = BUFFER.with(|buffer| buffer.switches[index].get());
        }
    }
}

#[cold]
fn copy_to_other_length(switches: &mut Switches) {
    BUFFER.with(|buffer| {
        switches.clear();
        switches.extend(buffer.switches.iter().take(buffer.count.get()).map(Cell::get));
        if buffer.count.get() > MOST_SWITCHES {
            switches.push(Switch {
                value: f64::from(buffer.overflow.get()) + 0.5,
                kind: SwitchKind::Floor,
            });
        }
    });
}

#[cold]
fn hash_overflow(buffer: &Buffer, switch: Switch) {
    let earlier = if buffer.count.get() == MOST_SWITCHES { 0 } else { buffer.overflow.get() };
    buffer.overflow.set(earlier.wrapping_mul(0x9e37_79b1).wrapping_add(switch.branch() as u32));
}

#[inline(always)]
fn push(kind: SwitchKind, value: f64) {
    BUFFER.with(|buffer| {
        let count = buffer.count.get();
        if count < MOST_SWITCHES {
            buffer.switches[count].set(Switch { value, kind });
        } else {
            hash_overflow(buffer, Switch { value, kind });
        }
        buffer.count.set(count.wrapping_add(1));
    });
}

impl Primitive for Switching {
    #[inline]
    fn plain(self) -> f64 {
        self.0
    }

    #[inline]
    fn applied(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        Self(function(self.0, other.0))
    }

    #[inline]
    fn record(self, kind: SwitchKind) {
        push(kind, self.0);
    }

    #[inline(always)]
    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        let (count, overflow) = BUFFER.with(|buffer| (buffer.count.get(), buffer.overflow.get()));
        let result = equations();
        BUFFER.with(|buffer| {
            buffer.count.set(count);
            if count > MOST_SWITCHES {
                buffer.overflow.set(overflow);
            }
        });
        result
    }

    #[inline(always)]
    fn sin_cos_of_each<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        angles.iter().for_each(|angle| push(SwitchKind::Angle, angle.0));
        let (sines, cosines) = sines_and_cosines(angles.map(Self::plain));
        (sines.map(Self), cosines.map(Self))
    }
}

/// An author's messages read as they would with `f64`.
impl std::fmt::Debug for Switching {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<f64> for Switching {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl Switching {
    #[inline]
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    #[inline]
    fn over(self, other: Self) -> Self {
        Self(self.0 / other.0)
    }

    #[inline]
    fn negated(self) -> Self {
        Self(-self.0)
    }

    /// Not recorded, since nalgebra asks this of its constants in every product.
    #[inline]
    fn vanishes(self) -> bool {
        self.0 == 0.0
    }
}

arithmetic!(Switching);

impl<Other: Into<Switching> + Copy> PartialEq<Other> for Switching {
    /// Passing through equality takes no time, so only the result is recorded.
    #[inline]
    fn eq(&self, other: &Other) -> bool {
        let equal = self.0 == (*other).into().0;
        push(SwitchKind::Sign, if equal { 1.0 } else { -1.0 });
        equal
    }
}

/// Each operator records the difference that is below 0 when the strict comparison holds.
impl<Other: Into<Switching> + Copy> PartialOrd<Other> for Switching {
    #[inline]
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        let other = (*other).into().0;
        push(SwitchKind::Sign, self.0 - other);
        push(SwitchKind::Sign, other - self.0);
        self.0.partial_cmp(&other)
    }

    #[inline]
    fn lt(&self, other: &Other) -> bool {
        push(SwitchKind::Sign, self.0 - (*other).into().0);
        self.0 < (*other).into().0
    }

    #[inline]
    fn gt(&self, other: &Other) -> bool {
        push(SwitchKind::Sign, (*other).into().0 - self.0);
        self.0 > (*other).into().0
    }

    #[inline]
    fn le(&self, other: &Other) -> bool {
        push(SwitchKind::Sign, (*other).into().0 - self.0);
        self.0 <= (*other).into().0
    }

    #[inline]
    fn ge(&self, other: &Other) -> bool {
        push(SwitchKind::Sign, self.0 - (*other).into().0);
        self.0 >= (*other).into().0
    }
}
