//! What a plant's code runs in: its instance's tables, and a stack that is large enough.

use super::stack::Stack;
use crate::ensure;
use crate::error::Result;
use crate::instance::backend::Origin;
use crate::plant::tables::Loaded;

/// The most values that a plant, its state and its outputs may have together.
const MOST_VALUES: usize = 50_000;
/// Equations take and return whole structs. A plant with more values than this does so on a stack
/// of its own, since an importer's thread may have only 1 MB.
const MOST_VALUES_ON_HOST_STACK: usize = 400;
/// Enough for an unoptimised build. Only the pages that are touched take memory.
const STACK_BYTES_PER_VALUE: usize = 4096;

#[derive(Clone)]
pub struct Context {
    tables: Option<Loaded>,
    stack: Option<Stack>,
}

impl Context {
    pub fn new(origin: &Origin, values: usize) -> Result<Self> {
        ensure!(
            values <= MOST_VALUES,
            "the plant has {values} values, past the limit of {MOST_VALUES}"
        );
        let new_stack = || Stack::new((1 << 20) + STACK_BYTES_PER_VALUE * values);
        let stack = (values > MOST_VALUES_ON_HOST_STACK).then(new_stack).transpose()?;
        let tables = Loaded::read(origin.package, &origin.resources)?;
        Ok(Self { tables, stack })
    }

    /// Runs the code of a plant with so many values. It must not call the importer back.
    #[inline]
    pub fn run<R>(&self, values: usize, work: impl FnOnce() -> R) -> R {
        let _entered = self.tables.as_ref().map(Loaded::enter);
        if values <= MOST_VALUES_ON_HOST_STACK {
            return work();
        }
        self.stack.as_ref().expect("it was made for so many values").run(work)
    }
}
