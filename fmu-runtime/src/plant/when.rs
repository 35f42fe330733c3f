//! The conditions of a plant's events.

use std::panic::Location;

use crate::plant::queues::Queues;
use crate::plant::real::Real;

/// Says which events happen now. See [`Plant::events`](crate::Plant::events).
///
/// Each condition is true for one moment, when it comes about, as in Modelica's `when`.
pub struct When<'a, T> {
    time: T,
    answer: Answer<'a, T>,
    /// How many parts, and their holders, have run their events so far.
    pub(crate) part: u32,
    /// `None` while the signals are only watched.
    pub(crate) queues: Option<&'a mut Queues>,
    pub(crate) failure: Option<&'static str>,
    /// How often the default `events` has run, so that a plant without any pays for no checks.
    pub(crate) without_events: u32,
}

/// Says whether a condition's event happens now.
pub type Answer<'a, T> = &'a mut dyn FnMut(Site, Condition<T>) -> bool;

/// Who asks: a place in the source, and which part runs it.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    location: &'static Location<'static>,
    part: u32,
}

impl std::fmt::Display for Site {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.location.file(), self.location.line())
    }
}

impl PartialEq for Site {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // The addresses nearly always decide, which saves comparing the files' names.
        self.part == other.part
            && (std::ptr::eq(self.location, other.location) || self.location == other.location)
    }
}

#[derive(Clone, Copy)]
pub enum Condition<T> {
    Falls(T),
    Becomes(bool),
    Holds(bool),
    At(T),
    Every(T),
    Starts,
    /// Unlike the others, these two fire for as long as they are true, so their events must end that.
    IsBelow(T),
    HasCome(T),
}

impl<'a, T: Real> When<'a, T> {
    #[inline]
    pub(crate) fn new(time: T, answer: Answer<'a, T>) -> Self {
        Self { time, answer, part: 0, queues: None, failure: None, without_events: 0 }
    }

    #[inline]
    #[track_caller]
    fn ask(&mut self, condition: Condition<T>) -> bool {
        (self.answer)(Site { location: Location::caller(), part: self.part }, condition)
    }

    /// The present time.
    pub fn time(&self) -> T {
        self.time
    }

    /// The signal goes below 0.
    #[inline]
    #[track_caller]
    pub fn falls(&mut self, signal: T) -> bool {
        self.ask(Condition::Falls(signal))
    }

    /// The signal goes above 0.
    #[inline]
    #[track_caller]
    pub fn rises(&mut self, signal: T) -> bool {
        self.falls(-signal)
    }

    /// The condition turns true. It may hold Booleans, and comparisons of anything.
    #[inline]
    #[track_caller]
    pub fn becomes(&mut self, condition: bool) -> bool {
        self.ask(Condition::Becomes(condition))
    }

    /// The condition is true, and has just turned so or is asked for the first time: at the start, or
    /// because the `if` around it has come to hold. Use it to leave a mode.
    #[inline]
    #[track_caller]
    pub fn holds(&mut self, condition: bool) -> bool {
        self.ask(Condition::Holds(condition))
    }

    /// This time comes. It may follow from inputs, parameters and discrete variables.
    #[inline]
    #[track_caller]
    pub fn at(&mut self, time: T) -> bool {
        self.ask(Condition::At(time))
    }

    /// The time is a whole multiple of the period, as it is at 0.
    #[inline]
    #[track_caller]
    pub fn every(&mut self, period: T) -> bool {
        self.ask(Condition::Every(period))
    }

    /// The run starts. The state has its initial values.
    #[inline]
    #[track_caller]
    pub fn starts(&mut self) -> bool {
        self.ask(Condition::Starts)
    }

    /// The signal is below 0, whether or not it was before.
    #[inline]
    #[track_caller]
    pub(crate) fn is_below(&mut self, signal: T) -> bool {
        self.ask(Condition::IsBelow(signal))
    }

    /// This time has come, or has passed.
    #[inline]
    #[track_caller]
    pub(crate) fn has_come(&mut self, time: T) -> bool {
        self.ask(Condition::HasCome(time))
    }

    /// Makes the step fail, from the body of an event.
    pub(crate) fn fail(&mut self, reason: &'static str) {
        self.failure = Some(reason);
    }
}
