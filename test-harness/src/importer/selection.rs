//! Variables and elements that move together.

use std::ops::Range;

use model_description::{Variable, VariableType};

use crate::files::value::Value;

/// A whole variable, or one element of an array variable.
#[derive(Clone, Debug)]
pub struct Signal<'f> {
    /// The name or alias that it was selected by.
    pub name: String,
    /// The variable that it is or belongs to.
    pub variable: &'f Variable,
    /// The name of each value.
    pub elements: Vec<String>,
    /// Where its values are among the variable's, and after selection among the selection's.
    pub(crate) span: Range<usize>,
}

/// The variables of one type, which move in one call.
#[derive(Clone)]
pub(crate) struct Batch {
    pub variable_type: VariableType,
    pub references: Vec<u32>,
    pub span: Range<usize>,
}

/// Signals, with room for their values. [`read`](crate::Instance::read) and
/// [`write`](crate::Instance::write) move them.
#[derive(Clone)]
pub struct Selection<'f> {
    signals: Vec<Signal<'f>>,
    pub(crate) batches: Vec<Batch>,
    /// Each whole variable, and where its values are.
    pub(crate) wholes: Vec<(&'f Variable, Range<usize>)>,
    /// The values of whole variables, batch by batch.
    pub(crate) values: Vec<Value>,
}

impl<'f> Selection<'f> {
    pub(crate) fn new(mut signals: Vec<Signal<'f>>, len_of: impl Fn(&Variable) -> usize) -> Self {
        let (mut batches, mut wholes, mut end) = (Vec::<Batch>::new(), Vec::new(), 0);
        let mut order: Vec<_> = signals.iter_mut().collect();
        order.sort_by_key(|it| (it.variable.variable_type as u8, it.variable.value_reference));
        for same in order.chunk_by_mut(|left, right| std::ptr::eq(left.variable, right.variable)) {
            let (variable, start) = (same[0].variable, end);
            end += len_of(variable);
            wholes.push((variable, start..end));
            same.iter_mut().for_each(|it| it.span = start + it.span.start..start + it.span.end);
            let (variable_type, reference) =
                (variable.variable_type, variable.reference_in_calls());
            match batches.last_mut().filter(|batch| batch.variable_type == variable_type) {
                None => batches.push(Batch {
                    variable_type,
                    references: vec![reference],
                    span: start..end,
                }),
                Some(batch) => {
                    batch.references.push(reference);
                    batch.span.end = end;
                }
            }
        }
        Self { signals, batches, wholes, values: vec![Value::Float(0.0); end] }
    }

    /// The signals, in the order that they were asked for.
    pub fn signals(&self) -> &[Signal<'f>] {
        &self.signals
    }

    /// The values of each signal.
    pub fn cells(&self) -> impl Iterator<Item = &[Value]> {
        self.signals.iter().map(|signal| &self.values[signal.span.clone()])
    }

    /// Every value as a number, in order. Text counts as NaN.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.cells().flatten().map(|value| value.number().unwrap_or(f64::NAN))
    }

    /// How many values the signals have.
    pub(crate) fn count(&self) -> usize {
        self.signals.iter().map(|signal| signal.span.len()).sum()
    }

    /// The name of every value, in order.
    pub fn element_names(&self) -> Vec<String> {
        self.signals.iter().flat_map(|signal| signal.elements.clone()).collect()
    }

    /// For every value in order, its variable and its place in `values`.
    pub(crate) fn places(&self) -> Vec<(&'f Variable, usize)> {
        let places = |signal: &Signal<'f>| {
            let variable = signal.variable;
            signal.span.clone().map(move |place| (variable, place))
        };
        self.signals.iter().flat_map(places).collect()
    }

    /// The arrays that have elements which no signal names. Writing this overwrites those too.
    pub(crate) fn partial_arrays(&self) -> Vec<(&'f Variable, Range<usize>)> {
        let mut is_named = vec![false; self.values.len()];
        self.signals.iter().for_each(|signal| is_named[signal.span.clone()].fill(true));
        self.wholes
            .iter()
            .filter(|(_, span)| is_named[span.clone()].contains(&false))
            .cloned()
            .collect()
    }
}
