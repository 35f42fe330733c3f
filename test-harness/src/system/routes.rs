//! Splits a selection of the whole's variables among the members.

use std::ops::Range;

use super::description::Origin;
use super::member::Member;
use crate::importer::selection::Selection;

/// A run reads and writes the same few selections again and again.
const MOST_KEPT: usize = 16;

#[derive(Default)]
pub struct Routes<'f>(Vec<Route<'f>>);

pub struct Route<'f> {
    references: Vec<u32>,
    pub legs: Vec<Leg<'f>>,
    /// The variables that no member has, and where their values are.
    pub own: Vec<(usize, Range<usize>)>,
}

pub struct Leg<'f> {
    pub member: usize,
    pub selection: Selection<'f>,
    /// For each value, its place in the whole's selection and in the member's.
    pub places: Vec<(usize, usize)>,
}

impl<'f> Routes<'f> {
    pub fn of(
        &mut self,
        selection: &Selection,
        origins: &[Origin],
        members: &[Member<'f>],
    ) -> &mut Route<'f> {
        let references = || selection.wholes.iter().map(|it| it.0.value_reference);
        let known =
            self.0.iter().position(|route| route.references.iter().copied().eq(references()));
        let index = known.unwrap_or_else(|| {
            self.0.truncate(MOST_KEPT - 1);
            self.0.insert(0, Route::new(selection, origins, members));
            0
        });
        &mut self.0[index]
    }
}

impl<'f> Route<'f> {
    fn new(selection: &Selection, origins: &[Origin], members: &[Member<'f>]) -> Self {
        let (mut own, mut shares) = (Vec::new(), std::collections::BTreeMap::<_, Vec<_>>::new());
        for (variable, span) in &selection.wholes {
            let reference = variable.value_reference as usize;
            match origins[reference] {
                Origin::Component(member, position) => {
                    shares.entry(member).or_default().push((position, span.clone()))
                }
                _ => own.push((reference, span.clone())),
            }
        }
        let leg = |(member, share): (usize, Vec<(usize, Range<usize>)>)| {
            let instance = &members[member].instance;
            let variables = &instance.fmu().description().model_variables;
            let selection = instance.select_variables(share.iter().map(|it| &variables[it.0]));
            let places = share
                .into_iter()
                .flat_map(|it| it.1)
                .zip(selection.places().into_iter().map(|it| it.1));
            Leg { member, places: places.collect(), selection }
        };
        let references = selection.wholes.iter().map(|it| it.0.value_reference).collect();
        Self { references, legs: shares.into_iter().map(leg).collect(), own }
    }
}
