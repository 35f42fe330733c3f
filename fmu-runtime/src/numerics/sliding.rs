//! Motion along a switch that both of its sides push towards, as when dry friction holds a block.
//!
//! Followed literally, such a switch would flip without end. Filippov's rule gives the limit: the
//! rates are that blend of the two sides' rates which keeps the state on the switch.

use super::notes::{Kind, Note, Notes, USUAL_COUNT};
use super::system::System;
use super::vector::{combine, squared_norm};

/// Each surface multiplies the work by about five.
pub const MOST_SURFACES: usize = 3;
const MOST_PUSHES: usize = 5;

/// The evaluations that must be in reserve for a step on so many surfaces, at its worst.
pub fn sliding_reserve(surfaces: usize) -> f64 {
    (0..surfaces).fold(100.0, |most, _| most * 2.0 * (MOST_PUSHES as f64 + 1.0))
}

/// The states at which one switch flips. Its near side is the one that the state came from.
#[derive(Debug)]
pub struct Surface {
    pub switch: usize,
    /// The sign of the switch's note on the near side. The note times this is the clearance.
    side: f64,
    /// The change of state, in the direction of the jump in the rates, that adds 1 to the clearance.
    across: Vec<f64>,
    /// A clearance just above rounding noise.
    hair: f64,
    /// Seconds over which the clearance's slope is measured.
    nudge: f64,
    point: Vec<f64>,
    ahead: Vec<f64>,
    far_rates: Vec<f64>,
    spare_rates: Vec<f64>,
    far_notes: Notes,
    spare_notes: Notes,
}

/// A system that is held on some surfaces. With none, it is the system itself.
pub struct Held<'a> {
    pub system: &'a mut dyn System,
    pub surfaces: &'a mut [Surface],
    pub evaluations: &'a mut u32,
}

impl Held<'_> {
    /// The blended rates. The notes are those of both sides, and two that flip when a side stops
    /// pushing. If a surface can't be found, there are no notes, which reads as a flip too.
    pub fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], notes: &mut Notes) {
        match self.peel() {
            Some((surface, mut inner)) => {
                if surface.blend(&mut inner, time, state, rates, notes).is_none() {
                    notes.clear();
                }
            }
            None => {
                *self.evaluations += 1;
                self.system.rates(time, state, rates, notes);
            }
        }
    }

    /// Moves a state that has drifted back onto the surfaces.
    pub fn project(&mut self, time: f64, state: &mut [f64], rates: &mut [f64], notes: &mut Notes) {
        if let Some((surface, mut inner)) = self.peel() {
            surface.point.copy_from_slice(state);
            let Surface { switch, side, across, hair, point, .. } = surface;
            let target = Target { switch: *switch, side: *side, across, clearance: *hair };
            if target.reach(&mut inner, time, point, rates, notes).is_some() {
                state.copy_from_slice(point);
            }
            inner.project(time, state, rates, notes);
        }
    }

    fn peel(&mut self) -> Option<(&mut Surface, Held<'_>)> {
        let (last, surfaces) = self.surfaces.split_last_mut()?;
        Some((last, Held { system: self.system, surfaces, evaluations: self.evaluations }))
    }
}

/// Where a state is when a switch turns out to be too near to approach.
pub struct Contact<'a> {
    pub switch: usize,
    pub time: f64,
    pub step: f64,
    pub state: &'a [f64],
    pub rates: &'a [f64],
    pub notes: &'a Notes,
    pub scales: &'a [f64],
}

impl Surface {
    pub fn new(states: usize) -> Self {
        let list = || vec![0.0; states];
        Self {
            switch: 0,
            side: 1.0,
            across: list(),
            hair: 0.0,
            nudge: 0.0,
            point: list(),
            ahead: list(),
            far_rates: list(),
            spare_rates: list(),
            far_notes: Notes::with_capacity(USUAL_COUNT),
            spare_notes: Notes::with_capacity(USUAL_COUNT),
        }
    }

    /// Changes the count of states, which a plant's own step may do from call to call.
    fn fit(&mut self, states: usize) {
        let Self { across, point, ahead, far_rates, spare_rates, .. } = self;
        [across, point, ahead, far_rates, spare_rates]
            .into_iter()
            .for_each(|it| it.resize(states, 0.0));
    }

    /// Becomes the surface of the switch in contact, if the far side pushes back.
    pub fn catch(&mut self, inner: &mut Held, contact: &Contact) -> Option<()> {
        let &Contact { switch, time, step, state, rates, notes, scales } = contact;
        let n = state.len();
        self.fit(n);
        let note = notes.get(switch).filter(|note| note.kind == Kind::Sign)?.value;
        let speed = squared_norm(n, scales, |index| rates[index]).sqrt();
        (self.switch, self.side) = (switch, if note < 0.0 { -1.0 } else { 1.0 });
        self.nudge = (1e-6 / speed).min(1e-3 * step).max(16.0 * f64::EPSILON * time.abs());

        combine::<1>(n, &mut self.point, state, [self.nudge], rates);
        inner.rates(time + self.nudge, &self.point, &mut self.far_rates, &mut self.far_notes);
        let beyond = self.side * self.far_notes.get(switch)?.value;
        (beyond < 0.0).then_some(())?;
        let near_slope = (beyond - self.side * note) / self.nudge;
        let far_slope = self.slope(inner, time + self.nudge, None, beyond)?;
        (far_slope > 0.0).then_some(())?;

        for (index, across) in self.across.iter_mut().enumerate() {
            *across = (self.far_rates[index] - rates[index]) / (far_slope - near_slope);
        }
        // The hairs of the surfaces before it must not carry a state across this one.
        let relative_hair = inner.surfaces.iter().fold(1e-14, |hair, _| 100.0 * hair);
        self.hair = relative_hair / squared_norm(n, scales, |index| self.across[index]).sqrt();
        self.hair.is_normal().then_some(())
    }

    fn blend(
        &mut self,
        inner: &mut Held,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        notes: &mut Notes,
    ) -> Option<()> {
        self.point.copy_from_slice(state);
        let (switch, side) = (self.switch, self.side);
        let target = Target { switch, side, across: &self.across, clearance: -self.hair };
        let far =
            target.reach(inner, time, &mut self.point, &mut self.far_rates, &mut self.far_notes)?;
        let far_slope = self.slope(inner, time, None, far)?;

        let target = Target { switch, side, across: &self.across, clearance: self.hair };
        target.push(&mut self.point, self.hair - far);
        let near = target.reach(inner, time, &mut self.point, rates, notes)?;
        let near_slope = self.slope(inner, time, Some(rates), near)?;

        let share = near_slope / (near_slope - far_slope);
        share.is_finite().then_some(())?;
        for (rate, far) in rates.iter_mut().zip(&self.far_rates) {
            *rate += share * (far - *rate);
        }
        notes.extend(&self.far_notes);
        notes.extend([-near_slope, far_slope].map(|value| Note { value, kind: Kind::Sign }));
        Some(())
    }

    /// How fast the clearance changes from the present point, at the given rates or the far ones.
    fn slope(
        &mut self,
        inner: &mut Held,
        time: f64,
        rates: Option<&[f64]>,
        clearance: f64,
    ) -> Option<f64> {
        let nudge = (time + self.nudge) - time;
        combine(
            self.point.len(),
            &mut self.ahead,
            &self.point,
            [nudge],
            rates.unwrap_or(&self.far_rates),
        );
        inner.rates(time + nudge, &self.ahead, &mut self.spare_rates, &mut self.spare_notes);
        Some((self.side * self.spare_notes.get(self.switch)?.value - clearance) / nudge)
    }
}

/// Whether both sides push, given the notes of a system that is held on at least one surface.
pub fn holds(notes: &Notes) -> bool {
    notes.last_chunk::<2>().is_some_and(|pushes| pushes.iter().all(|push| push.value > 0.0))
}

/// A place just to one side of a surface.
struct Target<'a> {
    switch: usize,
    side: f64,
    across: &'a [f64],
    clearance: f64,
}

impl Target<'_> {
    /// Pushes `point` there, evaluates it, and returns the clearance that it got.
    fn reach(
        &self,
        inner: &mut Held,
        time: f64,
        point: &mut [f64],
        rates: &mut [f64],
        notes: &mut Notes,
    ) -> Option<f64> {
        let mut aim = self.clearance;
        for _ in 0..MOST_PUSHES {
            inner.rates(time, point, rates, notes);
            let clearance = self.side * notes.get(self.switch)?.value;
            if clearance / aim > 0.0 && clearance / aim < 100.0 {
                return Some(clearance);
            }
            self.push(point, aim - clearance);
            // Where `across` is a little off, a wider aim still lands on the right side.
            aim = aim.signum()
                * (4.0 * aim.abs()).max(1e-4 * clearance.abs()).min(1e5 * self.clearance.abs());
        }
        None
    }

    fn push(&self, point: &mut [f64], clearance: f64) {
        let steps = point.iter_mut().zip(self.across);
        steps.for_each(|(value, across)| *value += clearance * across);
    }
}
