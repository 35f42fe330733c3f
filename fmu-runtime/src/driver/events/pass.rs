//! One run of a plant's `events` on plain lists of numbers, and the checks of what it changed.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::plant::equations::Plant;
use crate::plant::field::{Field, Role, any_part, name_at, walk};
use crate::plant::hash::{CRC, scrambled};
use crate::plant::implicit::{has_failed, refuse_failure};
use crate::plant::model::{Model, State};
use crate::plant::queues::Queues;
use crate::plant::real::Tagged;
use crate::plant::variables::{Variables, from_numbers, write_numbers};
use crate::plant::when::{Answer, When};

/// The tag of time. Those of variables are odd.
const TIME: u32 = 2;

/// What `events` may do to a value.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// A state or a discrete variable, which only an event changes.
    State,
    Discrete,
    /// Wiring sets it, anew for each use.
    Wired,
    Fixed,
}

/// The values of a plant, and then those of its state.
#[derive(Clone, Debug)]
pub struct Pass {
    pub values: Vec<f64>,
    /// The same after a run.
    after: Vec<f64>,
    pub tags: Arc<[u32]>,
    /// The index of each Boolean.
    pub booleans: Arc<[usize]>,
    kinds: Arc<[Kind]>,
    fields: [&'static [Field]; 2],
    first_state: usize,
    run: fn(&mut Self, &mut When<Tagged>),
}

impl Pass {
    pub fn new<M: Model>() -> Self {
        let fields = [M::Stepped::FIELDS, State::<M>::FIELDS];
        Self::of(fields, [M::Stepped::LEN, State::<M>::LEN], run::<M::Tagged>)
    }

    fn of(
        fields: [&'static [Field]; 2],
        [settings, states]: [usize; 2],
        run: fn(&mut Self, &mut When<Tagged>),
    ) -> Self {
        let values = vec![0.0; settings + states];
        let (mut tags, mut kinds) = (vec![1; values.len()], vec![Kind::State; values.len()]);
        let mut booleans = Vec::new();
        for (fields, offset) in fields.into_iter().zip([0, settings]) {
            walk(fields, |path, first| {
                // A tag follows from the name, so that it outlasts a new order of the fields.
                let name = u64::from(CRC.checksum(path.name().as_bytes())) << 32;
                let field = path.field;
                for (element, at) in (offset + first..offset + first + field.len).enumerate() {
                    tags[at] = scrambled(name + element as u64) as u32 | 1;
                    booleans.extend(field.boolean.then_some(at));
                    kinds[at] = match field {
                        _ if at >= settings => Kind::State,
                        Field { algebraic: true, .. } => Kind::Wired,
                        _ if (field.role == Role::Input || field.wired)
                            && path.is_in_part()
                            && !field.discrete =>
                        {
                            Kind::Wired
                        }
                        Field { discrete: true, .. } => Kind::Discrete,
                        _ => Kind::Fixed,
                    };
                }
            });
        }
        Self {
            after: values.clone(),
            values,
            tags: tags.into(),
            booleans: booleans.into(),
            kinds: kinds.into(),
            fields,
            first_state: settings,
            run,
        }
    }

    #[inline]
    pub fn load<M: Model>(&mut self, plant: &M::Stepped, state: &State<M>) {
        write_numbers(plant, &mut self.values);
        write_numbers(state, &mut self.values[M::Stepped::LEN..]);
    }

    #[inline(never)]
    pub fn store<M: Model>(&self, plant: &mut M::Stepped, state: &mut State<M>) {
        (*plant, *state) =
            (from_numbers(&self.values), from_numbers(&self.values[M::Stepped::LEN..]));
    }

    /// Runs `events` on a copy of the values.
    pub fn run(&mut self, time: f64, queues: &mut Queues, answer: Answer<Tagged>) -> Result {
        Tagged::take_first_compared();
        has_failed();
        let mut when = When::new(Tagged::variable(TIME, time), answer);
        when.queues = Some(queues);
        (self.run)(self, &mut when);
        refuse_failure(time)?;
        when.failure
            .map_or(Ok(()), |reason| Err(Error::new(format_args!("at t = {time}, {reason}"))))
    }

    /// Fails if the run changed anything though no event happened, as a plain `if` would.
    pub fn refuse_stray_changes(&self, time: f64) -> Result {
        let is_kept = |&at: &usize| matches!(self.kinds[at], Kind::State | Kind::Discrete);
        self.changed().find(is_kept).map_or(Ok(()), |at| {
            Err(Error::new(format_args!(
                "at t = {time}, {} is changed outside an event; do that in `events`, under a condition \
                 such as `if when.becomes(…)`",
                self.name(at)
            )))
        })
    }

    /// Takes over what the run's events have changed.
    pub fn keep_changes(&mut self, time: f64) -> Result {
        for at in self.changed() {
            let problem = match self.kinds[at] {
                Kind::Discrete if !self.after[at].is_finite() => "must be finite",
                Kind::Fixed => "is not discrete, so may not change in `events` or `wire`",
                _ => continue,
            };
            let (name, value) = (self.name(at), self.after[at]);
            return Err(Error::new(format_args!(
                "an event at t = {time} sets {name} to {value:?}, but it {problem}"
            )));
        }
        for ((value, &after), &kind) in self.values.iter_mut().zip(&self.after).zip(&*self.kinds) {
            *value = if kind == Kind::Wired { *value } else { after };
        }
        Ok(())
    }

    fn changed(&self) -> impl Iterator<Item = usize> {
        let pairs = self.values.iter().zip(&self.after).enumerate();
        pairs.filter(|(_, (before, after))| before.to_bits() != after.to_bits()).map(|it| it.0)
    }

    fn name(&self, at: usize) -> String {
        match at.checked_sub(self.first_state) {
            None => name_at(self.fields[0], at),
            Some(at) => name_at(self.fields[1], at),
        }
    }
}

fn run<P: Plant<Tagged>>(pass: &mut Pass, when: &mut When<Tagged>) {
    let count = P::LEN + P::State::LEN;
    let (tags, values) = (&pass.tags[..count], &pass.values[..count]);
    let variable = |at: usize| Tagged::variable(tags[at], values[at]);
    let (mut plant, mut state) = (P::from_fn(0, &variable), P::State::from_fn(P::LEN, &variable));
    // A plant with parts is wired by its `events`.
    if const { !any_part(P::FIELDS) } {
        plant.wire(&state, when.time());
    }
    plant.events(&mut state, when);
    write_numbers(&plant, &mut pass.after);
    write_numbers(&state, &mut pass.after[P::LEN..]);
}
