//! A list of value references, resolved to slots.

use super::index::{Access, Target};
use crate::plant::field::Range;

/// A type that crosses the C boundary.
pub trait Value: Copy {
    const BOOLEAN: bool;

    fn from_slot(value: f64) -> Self;

    fn to_slot(self) -> f64;
}

impl Value for f64 {
    const BOOLEAN: bool = false;

    fn from_slot(value: f64) -> f64 {
        value
    }

    fn to_slot(self) -> f64 {
        self
    }
}

/// The Booleans of FMI 3 and FMI 2. As a Rust `bool`, a number above 1 would be undefined behaviour.
macro_rules! booleans {
    ($($type:ty),*) => {$(
        impl Value for $type {
            const BOOLEAN: bool = true;

            fn from_slot(value: f64) -> Self {
                (value != 0.0).into()
            }

            fn to_slot(self) -> f64 {
                (self != 0).into()
            }
        }
    )*};
}

booleans!(u8, i32);

/// The references of the last get or set. An importer in lockstep repeats them at every exchange,
/// and then they need no look-up.
pub struct Batch {
    references: Vec<u32>,
    boolean: bool,
    pub slots: Vec<u32>,
    /// The sections that the slots are in, one bit each.
    pub sections: u8,
    /// Whether all are inputs that take any finite value.
    pub free_inputs: bool,
}

impl Batch {
    /// With room for every slot, so that only a batch with repeats can make it allocate.
    pub fn with_capacity(slots: usize) -> Self {
        let (references, slots) = (Vec::with_capacity(slots), Vec::with_capacity(slots));
        Self { references, boolean: false, slots, sections: 0, free_inputs: true }
    }

    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = usize> + Clone {
        self.slots.iter().map(|&slot| slot as usize)
    }

    /// Whether a call has these references, this type and the right count.
    #[inline]
    pub fn repeats<V: Value>(&self, references: &[u32], values: &[V]) -> bool {
        // For so few, a loop beats the call to memcmp that `==` would make.
        self.references.len() == references.len()
            && self.slots.len() == values.len()
            && self.boolean == V::BOOLEAN
            && self.references.iter().zip(references).all(|(kept, given)| kept == given)
    }

    /// Copies the values of the slots, and says whether all are finite.
    #[inline]
    pub fn gather<V: Value>(&self, all: &[f64], values: &mut [V]) -> bool {
        let mut are_finite = true;
        for (value, slot) in values.iter_mut().zip(self.slots()) {
            *value = V::from_slot(all[slot]);
            are_finite &= value.to_slot().is_finite();
        }
        are_finite
    }

    pub fn clear(&mut self, boolean: bool) {
        self.references.clear();
        self.slots.clear();
        (self.boolean, self.sections, self.free_inputs) = (boolean, 0, true);
    }

    pub fn push(&mut self, reference: u32, target: Target, range: &Range) {
        self.references.push(reference);
        self.slots.extend(target.slots().map(|slot| slot as u32));
        self.sections |= target.section as u8;
        self.free_inputs &= target.access == Access::Input && *range == Range::FINITE;
    }
}
