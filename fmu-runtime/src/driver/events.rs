//! Decides which of a plant's events happen, and when the next timed one is due.
//!
//! A plant's `events` runs for three purposes. With every condition answered false, it lists the
//! conditions, or records their signals as switching functions. With some answered true, it acts.

use super::derivatives::signal_rate;
use crate::ensure;
use crate::error::{Error, Result};
use crate::plant::equations::Plant;
use crate::plant::field::{Role, any_discrete, name_at, walk};
use crate::plant::model::{Model, State};
use crate::plant::real::{Real, Switching};
use crate::plant::variables::Variables;
use crate::plant::when::{Condition, Site, When};

/// Events that set each other off for this many rounds at one moment are taken never to end.
const MOST_ROUNDS: usize = 100;

/// One condition, as it was when last evaluated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// The line and column that asks, and how often it has asked before in the same pass.
    pub key: [u32; 2],
    pub holds: bool,
    /// The threshold that the signal must fall below, usually 0. An event happens a rounding error
    /// below 0. If its action turns the signal back, the next event comes when it falls below that
    /// same value.
    pub level: f64,
    signal: f64,
    timed: bool,
    fires: bool,
}

#[derive(Debug)]
pub struct Events {
    pub entries: Vec<Entry>,
    /// Timed events up to here have happened.
    pub done_until: f64,
    /// When the next timed event is due.
    pub next_time: f64,
    surveyed: Vec<Entry>,
}

/// A moment at which events may happen.
#[derive(Clone, Copy)]
pub struct Instant {
    pub time: f64,
    /// A timed event this much later counts as now, since clocks gather rounding errors.
    pub slack: f64,
    pub starting: bool,
    /// Whether integration led here, rather than a change of inputs.
    pub reached: bool,
    /// Whether events that are due are only to be reported, and left for Event Mode.
    pub defers: bool,
}

impl Instant {
    /// The end of a step of this length, or with 0 a moment between steps.
    #[inline]
    pub fn at(time: f64, step: f64) -> Self {
        // How far an importer's clock may be off from rounding alone.
        let slack = (1e-6 * step).min(1e-10) + 4.0 * f64::EPSILON * time.abs() + f64::MIN_POSITIVE;
        Self { time, slack, starting: false, reached: false, defers: false }
    }
}

impl Clone for Events {
    /// Keeps the spare room, so that a step after a rollback need not allocate.
    fn clone(&self) -> Self {
        let room = || Vec::with_capacity(self.entries.capacity());
        let mut copy = Self { entries: room(), surveyed: room(), ..*self };
        copy.entries.extend(&self.entries);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.entries.clone_from(&source.entries);
        (self.done_until, self.next_time) = (source.done_until, source.next_time);
    }
}

impl Events {
    pub fn new() -> Self {
        let (entries, surveyed) = (Vec::new(), Vec::new());
        Self { entries, done_until: f64::MIN, next_time: f64::INFINITY, surveyed }
    }

    /// Records each signal as a switching function that crosses 0 when its event is due.
    #[inline]
    pub fn watch<T: Real, P: Plant<T>>(&self, plant: &P, state: &P::State, time: T) {
        let mut entries = self.entries.iter();
        ask(plant, state, time, &mut |_, condition| {
            let level = entries.next().map_or(0.0, |entry| entry.level);
            if let Condition::Falls(signal) | Condition::IsBelow(signal) = condition {
                let _noted = Switching::from(signal.value()) < level;
            }
        });
    }

    /// Runs the events that are due, and those that they set off. Says whether there were any.
    #[inline(always)]
    pub fn settle<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        moment: Instant,
    ) -> Result<bool> {
        let has_conditions = refuse_stray_changes(plant, state, moment.time)?;
        // For a plant without events, the compiler reduces all of this to nothing.
        if !has_conditions {
            self.entries.clear();
            (self.done_until, self.next_time) = (moment.time, f64::INFINITY);
            return Ok(false);
        }
        self.run_rounds::<M>(plant, state, moment)
    }

    fn run_rounds<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        moment: Instant,
    ) -> Result<bool> {
        let (time, mut rounds) = (moment.time, 0);
        if moment.starting {
            self.done_until = time - moment.slack;
        }
        if moment.defers && self.is_any_due(plant, state, moment)? {
            return Ok(true);
        }
        while self.survey(plant, state, moment)? {
            rounds += 1;
            ensure!(rounds <= MOST_ROUNDS, "events set each other off without end at t = {time}");
            self.act(plant, state, time)?;
            if rounds == 1 && moment.reached {
                self.rearm_rebounds::<M>(plant, state, time);
            }
        }
        self.entries.iter_mut().for_each(|entry| entry.holds &= !entry.timed);
        self.done_until = self.done_until.max(time + moment.slack);
        Ok(rounds > 0)
    }

    /// Says whether an event is due, without running it or changing what is kept.
    pub fn is_any_due<T: Real, P: Plant<T>>(
        &mut self,
        plant: &P,
        state: &P::State,
        moment: Instant,
    ) -> Result<bool> {
        self.list(plant, state, moment)?;
        Ok(self.surveyed.iter().any(|entry| entry.fires))
    }

    /// Evaluates the conditions and keeps their values. Says whether any has come about.
    fn survey<T: Real, P: Plant<T>>(
        &mut self,
        plant: &P,
        state: &P::State,
        moment: Instant,
    ) -> Result<bool> {
        self.next_time = self.list(plant, state, moment)?;
        std::mem::swap(&mut self.entries, &mut self.surveyed);
        self.surveyed.clear();
        self.surveyed.reserve(self.entries.capacity());
        Ok(self.entries.iter().any(|entry| entry.fires))
    }

    /// Lists the conditions in `surveyed`, and returns when the next timed one is due.
    fn list<T: Real, P: Plant<T>>(
        &mut self,
        plant: &P,
        state: &P::State,
        moment: Instant,
    ) -> Result<f64> {
        let (from, until) = (self.done_until, self.done_until.max(moment.time + moment.slack));
        let (mut next_time, mut outcome) = (f64::INFINITY, Ok(()));
        self.surveyed.clear();
        ask(plant, state, moment.time.into(), &mut |site, condition| {
            let key = key_of(site, &self.surveyed);
            let earlier = find(&self.entries, key, self.surveyed.len());
            let mut entry = Entry { key, timed: true, ..Entry::default() };
            let mut comes_at = |first: f64, next: f64| {
                next_time = if next > until { next_time.min(next) } else { next_time };
                from < first && first <= until
            };
            match condition {
                Condition::Falls(signal) => {
                    (entry.signal, entry.timed) = (signal.value(), false);
                    entry.level = earlier.filter(|_| entry.signal < 0.0).map_or(0.0, |it| it.level);
                    entry.holds = entry.signal < entry.level;
                }
                Condition::Becomes(holds) => (entry.holds, entry.timed) = (holds, false),
                Condition::At(time) => entry.holds = comes_at(time.value(), time.value()),
                Condition::Every(period) => match ticks_around(until, period.value(), moment) {
                    Ok([last, next]) => entry.holds = comes_at(last, next),
                    Err(error) => outcome = Err(error),
                },
                Condition::Starts => entry.holds = moment.starting,
                Condition::IsBelow(signal) => entry.fires = signal.value() < 0.0,
                Condition::HasCome(time) => {
                    comes_at(time.value(), time.value());
                    entry.fires = time.value() <= until;
                }
            }
            entry.fires |= entry.holds && earlier.map_or(entry.timed, |earlier| !earlier.holds);
            self.surveyed.push(entry);
        });
        outcome.map(|()| next_time)
    }

    fn act<T: Real, P: Plant<T>>(
        &mut self,
        plant: &mut P,
        state: &mut P::State,
        time: f64,
    ) -> Result {
        let (mut acted, asked) = (*plant, &mut self.surveyed);
        let mut answer = |site, _| {
            let key = key_of(site, asked);
            asked.push(Entry { key, ..Entry::default() });
            find(&self.entries, key, asked.len() - 1).is_some_and(|entry| entry.fires)
        };
        let mut when = When::new(time.into(), &mut answer);
        acted.events(state, &mut when);
        if let Some(reason) = when.failure {
            return Err(Error::new(format_args!("at t = {time}, {reason}")));
        }
        take_discrete_changes(plant, &acted, time)
    }

    /// Lets a signal fall again from where it is, if its event turned it back without moving it.
    /// A bounce too low to pass 0 would otherwise go unseen, and the ball fall through the floor.
    fn rearm_rebounds<M: Model>(&mut self, plant: &M::Stepped, state: &State<M>, time: f64) {
        let (asked, entries) = (&mut self.surveyed, &mut self.entries);
        asked.clear();
        ask(plant, state, time.into(), &mut |site, condition| {
            let (key, position) = (key_of(site, asked), asked.len());
            asked.push(Entry { key, ..Entry::default() });
            if let Condition::Falls(signal) = condition
                && let Some(entry) = entries.iter_mut().find(|it| it.fires && it.key == key)
                && entry.signal == signal.value()
                && signal_rate::<M>(plant, time, state, position) > 0.0
            {
                (entry.level, entry.holds) = (entry.signal, false);
            }
        });
    }
}

/// Passes each condition to `listen`, and answers false. The plant runs on copies, so nothing
/// changes.
#[inline]
pub fn ask<T: Real, P: Plant<T>>(
    plant: &P,
    state: &P::State,
    time: T,
    listen: &mut impl FnMut(Site, Condition<T>),
) {
    let mut answer = |site, condition| {
        listen(site, condition);
        false
    };
    { *plant }.events(&mut { *state }, &mut When::new(time, &mut answer));
}

/// Fails if `wire` or `events` change anything while no event happens, as a plain `if` in them
/// would. Else it says whether the plant has any conditions.
#[inline(always)]
fn refuse_stray_changes<T: Real, P: Plant<T>>(
    plant: &P,
    state: &P::State,
    time: f64,
) -> Result<bool> {
    let (mut asked, mut moved, mut has_conditions) = (*plant, *state, false);
    let mut answer = |_, _| {
        has_conditions = true;
        false
    };
    asked.wire(state, time.into());
    let mut when = When::new(time.into(), &mut answer);
    asked.events(&mut moved, &mut when);

    let differs = |one: T, other: T| one.value().to_bits() != other.value().to_bits();
    let mut stray = None;
    if !when.has_no_events {
        moved.for_each(0, &mut |index, value| {
            if differs(value, state.value_at(index)) {
                stray = Some((P::State::FIELDS, index));
            }
        });
    }
    if const { any_discrete(P::FIELDS) } {
        walk(P::FIELDS, |path, first| {
            let mut indices = (first..first + path.field.len).take_while(|_| path.field.discrete);
            if let Some(index) = indices.find(|&it| differs(asked.value_at(it), plant.value_at(it)))
            {
                stray = Some((P::FIELDS, index));
            }
        });
    }
    stray.map_or(Ok(has_conditions), |(fields, index)| {
        Err(Error::new(format_args!(
            "at t = {time}, {} is changed outside an event; do that in `events`, under a condition \
             such as `if when.becomes(…)`",
            name_at(fields, index)
        )))
    })
}

fn key_of(site: Site, earlier: &[Entry]) -> [u32; 2] {
    let place = site.line().wrapping_mul(1000).wrapping_add(site.column());
    let last = earlier.iter().rfind(|entry| entry.key[0] == place);
    [place, last.map_or(0, |last| last.key[1] + 1)]
}

fn find(entries: &[Entry], key: [u32; 2], likely_position: usize) -> Option<&Entry> {
    let likely = entries.get(likely_position).filter(|entry| entry.key == key);
    likely.or_else(|| entries.iter().find(|entry| entry.key == key))
}

/// The last multiple of the period up to `time`, and the first after it.
fn ticks_around(time: f64, period: f64, moment: Instant) -> Result<[f64; 2]> {
    let least = 4.0 * moment.slack;
    ensure!(
        period > least && period.is_finite(),
        "an event's period is {period:?} s at t = {}, but must be finite and above {least:.0e} s",
        moment.time
    );
    let count = Real::floor(time / period);
    // The division may have rounded across a whole number.
    let count =
        count + f64::from((count + 1.0) * period <= time) - f64::from(count * period > time);
    Ok([count * period, (count + 1.0) * period])
}

fn take_discrete_changes<T: Real, P: Plant<T>>(plant: &mut P, acted: &P, time: f64) -> Result {
    let mut wrong = None;
    walk(P::FIELDS, |path, first| {
        // Wiring sets these, anew for each use.
        if (path.field.role == Role::Input || path.field.wired) && path.is_in_part() {
            return;
        }
        for index in first..first + path.field.len {
            let (old, new) = (plant.value_at(index).value(), acted.value_at(index).value());
            match (path.field.discrete, new.is_finite()) {
                _ if old.to_bits() == new.to_bits() => {}
                (true, true) => plant.set(index, new.into()),
                (true, false) => wrong = Some((index, new, "must be finite")),
                (false, _) => {
                    wrong = Some((
                        index,
                        new,
                        "is not discrete, so may not change in `events` or `wire`",
                    ))
                }
            }
        }
    });
    wrong.map_or(Ok(()), |(index, value, problem)| {
        let name = name_at(P::FIELDS, index);
        Err(Error::new(format_args!(
            "an event at t = {time} sets {name} to {value:?}, but it {problem}"
        )))
    })
}
