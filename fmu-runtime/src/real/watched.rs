//! Numbers that note what each switch in the equations looks at, so that the solver can find the
//! moment when one flips. They compute the same bits as `f64`.

use std::cell::Cell;
use std::cmp::Ordering;

use super::arithmetic::arithmetic;
use super::primitive::Primitive;
use super::trigonometry::sines_and_cosines;
use crate::numerics::{Kind, Note, Notes};

/// Notes past this many are folded into one, which shows a flip but not how near one is.
const MOST_NOTES: usize = 1024;

/// An `f64` whose comparisons, `min`, `max`, `abs`, `floor` and angles are noted.
#[derive(Clone, Copy)]
pub struct Watched(f64);

/// The notes of the evaluation that is under way. Nothing in it outlasts that evaluation.
struct Sheet {
    count: Cell<usize>,
    notes: [Cell<Note>; MOST_NOTES],
    overflow: Cell<u32>,
}

thread_local! {
    // Operators take no context. With a constant start and no destructor, this neither allocates
    // nor keeps the library from being unloaded.
    static SHEET: Sheet = const {
        Sheet {
            count: Cell::new(0),
            notes: [const { Cell::new(Note { value: 0.0, kind: Kind::Sign }) }; MOST_NOTES],
            overflow: Cell::new(0),
        }
    };
}

/// Collects what [`Watched`] numbers note in one evaluation.
pub struct Watch(());

impl Watch {
    #[inline]
    pub fn start() -> Self {
        SHEET.with(|sheet| sheet.count.set(0));
        Self(())
    }

    /// For equations whose notes nobody reads. They cost less where their count is known.
    #[inline]
    pub fn ignore() {
        Self::start();
    }

    #[inline(always)]
    pub fn finish(self, notes: &mut Notes) {
        let count = SHEET.with(|sheet| sheet.count.get());
        if notes.len() != count || count > MOST_NOTES {
            return copy_to_other_length(notes);
        }
        for (index, note) in notes.iter_mut().enumerate() {
            *note = SHEET.with(|sheet| sheet.notes[index].get());
        }
    }
}

#[cold]
fn copy_to_other_length(notes: &mut Notes) {
    SHEET.with(|sheet| {
        notes.clear();
        notes.extend(sheet.notes.iter().take(sheet.count.get()).map(Cell::get));
        if sheet.count.get() > MOST_NOTES {
            notes.push(Note { value: f64::from(sheet.overflow.get()) + 0.5, kind: Kind::Floor });
        }
    });
}

#[cold]
fn fold_in(sheet: &Sheet, note: Note) {
    let earlier = if sheet.count.get() == MOST_NOTES { 0 } else { sheet.overflow.get() };
    sheet.overflow.set(earlier.wrapping_mul(0x9e37_79b1).wrapping_add(note.branch() as u32));
}

#[inline(always)]
fn note(kind: Kind, value: f64) {
    SHEET.with(|sheet| {
        let count = sheet.count.get();
        if count < MOST_NOTES {
            sheet.notes[count].set(Note { value, kind });
        } else {
            fold_in(sheet, Note { value, kind });
        }
        sheet.count.set(count.wrapping_add(1));
    });
}

impl Primitive for Watched {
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
    fn noted(self, kind: Kind) {
        note(kind, self.0);
    }

    #[inline(always)]
    fn unnoted<R>(equations: impl FnOnce() -> R) -> R {
        let (count, overflow) = SHEET.with(|sheet| (sheet.count.get(), sheet.overflow.get()));
        let result = equations();
        SHEET.with(|sheet| {
            sheet.count.set(count);
            if count > MOST_NOTES {
                sheet.overflow.set(overflow);
            }
        });
        result
    }

    #[inline(always)]
    fn in_lanes<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        angles.iter().for_each(|angle| note(Kind::Angle, angle.0));
        let (sines, cosines) = sines_and_cosines(angles.map(Self::plain));
        (sines.map(Self), cosines.map(Self))
    }
}

/// An author's messages read as they would with `f64`.
impl std::fmt::Debug for Watched {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<f64> for Watched {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl Watched {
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

    /// Not noted, since nalgebra asks this of its constants in every product.
    #[inline]
    fn vanishes(self) -> bool {
        self.0 == 0.0
    }
}

arithmetic!(Watched);

impl<Other: Into<Watched> + Copy> PartialEq<Other> for Watched {
    /// Passing through equality takes no time, so only the outcome is noted.
    #[inline]
    fn eq(&self, other: &Other) -> bool {
        let equal = self.0 == (*other).into().0;
        note(Kind::Sign, if equal { 1.0 } else { -1.0 });
        equal
    }
}

/// Each operator notes the difference that is below 0 when the strict comparison holds.
impl<Other: Into<Watched> + Copy> PartialOrd<Other> for Watched {
    #[inline]
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        let other = (*other).into().0;
        note(Kind::Sign, self.0 - other);
        note(Kind::Sign, other - self.0);
        self.0.partial_cmp(&other)
    }

    #[inline]
    fn lt(&self, other: &Other) -> bool {
        note(Kind::Sign, self.0 - (*other).into().0);
        self.0 < (*other).into().0
    }

    #[inline]
    fn gt(&self, other: &Other) -> bool {
        note(Kind::Sign, (*other).into().0 - self.0);
        self.0 > (*other).into().0
    }

    #[inline]
    fn le(&self, other: &Other) -> bool {
        note(Kind::Sign, (*other).into().0 - self.0);
        self.0 <= (*other).into().0
    }

    #[inline]
    fn ge(&self, other: &Other) -> bool {
        note(Kind::Sign, self.0 - (*other).into().0);
        self.0 >= (*other).into().0
    }
}
