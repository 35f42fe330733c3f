//! Runs the events of one moment in rounds, until none sets off another.

use super::entry::{Entry, Identity};
use super::flags::FlagTags;
use super::identity::{self, Cursor, Found};
use super::instant::Instant;
use super::pass::Pass;
use crate::driver::derivatives::signal_rate;
use crate::ensure;
use crate::error::Result;
use crate::plant::equations::Plant;
use crate::plant::field::{any_algebraic, any_array_of_parts, any_discrete};
use crate::plant::model::{Model, State};
use crate::plant::queues::Queues;
use crate::plant::real::{Real, Tagged};
use crate::plant::when::{Condition, Site, When};

/// Events that set each other off for this many rounds at one moment are taken never to end.
const MOST_ROUNDS: usize = 100;

/// How fast a signal changes, given the values of a [`Pass`], the time and the signal's position.
type SignalRate = fn(&[f64], f64, usize) -> f64;

#[derive(Debug)]
pub struct Events {
    pub(super) entries: Vec<Entry>,
    /// Timed events up to here have happened.
    pub(super) done_until: f64,
    /// When the next timed event is due.
    pub next_time: f64,
    /// Whether the last event left a signal falling that earlier ones had turned back.
    pub has_lost_rebound: bool,
    pub queues: Queues,
    pub(super) surveyed: Vec<Entry>,
    flag_tags: FlagTags,
    /// `None` if the plant has no events.
    pass: Option<(Pass, SignalRate)>,
}

impl Clone for Events {
    /// Keeps the spare room, so that a step after a rollback need not allocate.
    fn clone(&self) -> Self {
        let room = || Vec::with_capacity(self.entries.capacity());
        let (queues, pass) = (Queues::default(), self.pass.clone());
        let mut copy = Self {
            entries: room(),
            surveyed: room(),
            queues,
            pass,
            flag_tags: self.flag_tags.clone(),
            ..*self
        };
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.entries.clone_from(&source.entries);
        self.queues.clone_from(&source.queues);
        (self.done_until, self.next_time) = (source.done_until, source.next_time);
    }
}

impl Events {
    pub fn new<M: Model>(plant: &M::Stepped) -> Self {
        let pass = || (Pass::new::<M>(), signal_rate::<M> as SignalRate);
        Self {
            entries: Vec::new(),
            done_until: f64::MIN,
            next_time: f64::INFINITY,
            has_lost_rebound: false,
            queues: Queues::default(),
            surveyed: Vec::new(),
            flag_tags: FlagTags::default(),
            pass: has_events(plant, &State::<M>::default()).then(pass),
        }
    }

    /// Records each signal as a switching function that crosses 0 when its event is due.
    #[inline]
    pub fn watch<T: Real, P: Plant<T>>(&self, plant: &P, state: &P::State, time: T) {
        if is_costly_to_wire::<T, P>() && self.pass.is_none() {
            return;
        }
        let mut entries = self.entries.iter();
        let mut answer = |_, condition| {
            let level = entries.next().map_or(0.0, |entry| entry.level);
            if let Condition::Falls(signal) | Condition::IsBelow(signal) = condition {
                let _recorded = signal < level;
            }
            false
        };
        { *plant }.events(&mut { *state }, &mut When::new(time, &mut answer));
    }

    /// Runs the events that are due, and those that they set off. Says whether there were any.
    #[inline(always)]
    pub fn settle<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        moment: Instant,
    ) -> Result<bool> {
        let is_costly = is_costly_to_wire::<_, M::Stepped>();
        if is_costly && self.pass.is_none() || !is_costly && !has_events(plant, state) {
            self.done_until = moment.time;
            return Ok(false);
        }
        self.load::<M>(plant, state);
        let happened = self.run_rounds(moment)?;
        if let (true, Some((pass, _))) = (happened, &self.pass) {
            pass.store::<M>(plant, state);
        }
        Ok(happened)
    }

    /// Says whether an event is due, without running it or changing what is kept.
    pub fn is_any_due<M: Model>(
        &mut self,
        plant: &M::Stepped,
        state: &State<M>,
        moment: Instant,
    ) -> Result<bool> {
        self.load::<M>(plant, state);
        self.survey(moment)?;
        Ok(self.surveyed.iter().any(|entry| entry.fires))
    }

    #[inline(never)]
    pub(super) fn load<M: Model>(&mut self, plant: &M::Stepped, state: &State<M>) {
        if let Some((pass, _)) = &mut self.pass {
            pass.load::<M>(plant, state);
        }
    }

    fn run_rounds(&mut self, moment: Instant) -> Result<bool> {
        let (time, mut rounds) = (moment.time, 0);
        self.has_lost_rebound = false;
        if moment.starting {
            self.done_until = time - moment.slack;
        }
        loop {
            let next_time = self.survey(moment)?;
            let is_any_due = self.surveyed.iter().any(|entry| entry.fires);
            if is_any_due && moment.defers {
                return Ok(true);
            }
            if rounds == 1 && moment.reached {
                self.rearm_rebounds(time);
            }
            self.next_time = next_time;
            self.keep_survey();
            if !is_any_due {
                break;
            }
            rounds += 1;
            ensure!(rounds <= MOST_ROUNDS, "events set each other off without end at t = {time}");
            self.act(time)?;
        }
        self.entries.iter_mut().for_each(|entry| entry.holds &= !entry.timed);
        self.done_until = self.done_until.max(time + moment.slack);
        Ok(rounds > 0)
    }

    /// The edges that were past when first asked, and have not come about since. `None` without events.
    pub fn missed_edges(&self) -> Option<Vec<String>> {
        let missed =
            self.entries.iter().filter(|it| it.was_always_past).filter_map(|it| it.identity.site);
        self.pass.as_ref().map(|_| missed.map(|site| site.to_string()).collect())
    }

    pub(super) fn keep_survey(&mut self) {
        std::mem::swap(&mut self.entries, &mut self.surveyed);
        self.surveyed.clear();
        self.surveyed.reserve(self.entries.capacity());
    }

    /// Lists the conditions in `surveyed` with whether they fire, and returns when the next timed one
    /// is due.
    fn survey(&mut self, moment: Instant) -> Result<f64> {
        let next_time = self.list(moment)?;
        identity::link(&mut self.entries, &mut self.surveyed);
        for entry in &mut self.surveyed {
            let earlier = entry.earlier.map(|at| &self.entries[at]);
            if let Some(signal) = entry.signal {
                entry.level = earlier.filter(|_| signal < 0.0).map_or(0.0, |it| it.level);
                entry.holds = signal < entry.level;
            }
            // A level that takes another's place on a line, as in another mode, is new too.
            let earlier = earlier.filter(|it| {
                !entry.is_level || entry.is_flag || it.identity.tag == entry.identity.tag
            });
            let acts_at_once = entry.timed || entry.is_level;
            entry.fires |= entry.holds && earlier.map_or(acts_at_once, |earlier| !earlier.holds);
            entry.was_always_past =
                entry.holds && earlier.map_or(!acts_at_once, |it| it.was_always_past);
        }
        Ok(next_time)
    }

    /// The part of [`Self::survey`] that does not look at the list before.
    pub(super) fn list(&mut self, moment: Instant) -> Result<f64> {
        let (from, until) = (self.done_until, self.done_until.max(moment.time + moment.slack));
        let (mut next_time, mut outcome) = (f64::INFINITY, Ok(()));
        self.surveyed.clear();
        let Some((pass, _)) = &mut self.pass else { return Ok(next_time) };
        pass.run(moment.time, &mut self.queues, &mut |site, condition| {
            let mut entry =
                Entry { identity: identity_of(site, condition), timed: true, ..Entry::default() };
            let mut comes_at = |first: f64, next: f64| {
                next_time = if next > until { next_time.min(next) } else { next_time };
                from < first && first <= until
            };
            match condition {
                Condition::Falls(signal) => {
                    (entry.signal, entry.holds, entry.timed) =
                        (Some(signal.number()), signal.number() < 0.0, false);
                }
                Condition::Becomes(holds) | Condition::Holds(holds) => {
                    entry.is_level = matches!(condition, Condition::Holds(_));
                    (entry.holds, entry.timed, entry.is_flag) =
                        (holds, false, entry.identity.tag == 0)
                }
                Condition::At(time) => entry.holds = comes_at(time.number(), time.number()),
                Condition::Every(period) => match moment.ticks_around(until, period.number()) {
                    Ok([last, next]) => entry.holds = comes_at(last, next),
                    Err(error) => outcome = Err(error),
                },
                Condition::Starts => entry.holds = moment.starting,
                Condition::IsBelow(signal) => entry.fires = signal.number() < 0.0,
                Condition::HasCome(time) => {
                    comes_at(time.number(), time.number());
                    entry.fires = time.number() <= until;
                }
            }
            self.surveyed.push(entry);
            false
        })?;
        pass.refuse_stray_changes(moment.time)?;
        self.flag_tags.assign(pass, moment.time, &mut self.queues, &mut self.surveyed);
        outcome.map(|()| next_time)
    }

    fn act(&mut self, time: f64) -> Result {
        let Some((pass, _)) = &mut self.pass else { return Ok(()) };
        let mut cursor = Cursor::new(&self.entries);
        pass.run(time, &mut self.queues, &mut |site, condition| match (
            cursor.find(identity_of(site, condition)),
            condition,
        ) {
            (Found::Nothing, _) => false,
            (Found::Likely(entry), Condition::Falls(signal)) => {
                entry.fires && signal.number() < entry.level
            }
            (Found::Likely(entry), Condition::Becomes(holds))
            | (Found::Surely(entry) | Found::Likely(entry), Condition::Holds(holds)) => {
                entry.fires && holds
            }
            (Found::Surely(entry) | Found::Likely(entry), _) => entry.fires,
        })?;
        pass.keep_changes(time)
    }

    /// Lets a signal fall again from where it is, if its event turned it back without moving it.
    /// A bounce too low to pass 0 would otherwise go unseen, and the ball fall through the floor.
    fn rearm_rebounds(&mut self, time: f64) {
        let Some((pass, signal_rate)) = &self.pass else { return };
        for (position, entry) in self.surveyed.iter_mut().enumerate() {
            if let (Some(signal), Some(earlier)) =
                (entry.signal, entry.earlier.map(|at| self.entries[at]))
                && earlier.fires
                && earlier.signal == entry.signal
            {
                let rate = signal_rate(&pass.values, time, position);
                self.has_lost_rebound |= rate < 0.0 && earlier.level < 0.0;
                if rate > 0.0 {
                    (entry.level, entry.holds) = (signal, false);
                }
            }
        }
    }
}

/// Whether the plant or a part has `events` of its own, or anything that they could change by mistake. The
/// compiler reduces this to a constant.
#[inline(always)]
fn has_events<T: Real, P: Plant<T>>(plant: &P, state: &P::State) -> bool {
    if const { any_discrete(P::FIELDS) } {
        return true;
    }
    let mut answer = |_, _| false;
    let mut when = When::new(T::zero(), &mut answer);
    { *plant }.events(&mut { *state }, &mut when);
    when.without_events < when.part.max(1)
}

/// For such a plant the compiler can't remove the wiring from an `events` that does nothing.
#[inline]
fn is_costly_to_wire<T: Real, P: Plant<T>>() -> bool {
    const { any_algebraic(P::FIELDS) || any_array_of_parts(P::FIELDS) }
}

fn identity_of(site: Site, condition: Condition<Tagged>) -> Identity {
    let compared = Tagged::take_first_compared();
    let tag = match condition {
        Condition::Falls(it)
        | Condition::At(it)
        | Condition::Every(it)
        | Condition::IsBelow(it) => it.tag,
        Condition::Becomes(_) | Condition::Holds(_) => compared,
        Condition::Starts | Condition::HasCome(_) => 0,
    };
    Identity { site: Some(site), tag }
}
