//! Motion along a switch that both of its sides push towards, as when dry friction holds a block.
//!
//! Followed literally, such a switch would flip without end. Filippov's rule gives the limit: the
//! rates are that blend of the two sides' rates which keeps the state on the switch.

use super::switch::{Switch, SwitchKind, Switches, USUAL_COUNT};
use super::system::System;
use super::vector::{combine, squared_norm};

/// Each surface multiplies the work by about five.
pub const MOST_SURFACES: usize = 3;
const MOST_PUSHES: usize = 5;

/// The evaluations that must be in reserve for a step on so many surfaces, at its worst.
pub fn sliding_reserve(surfaces: usize) -> f64 {
    (0..surfaces).fold(100.0, |most, _| most * 2.0 * (MOST_PUSHES as f64 + 1.0))
}

/// A switching surface: the states at which one switching function is 0. Its near side is the one
/// that the state came from.
#[derive(Debug)]
pub struct Surface {
    pub switch: usize,
    /// The sign of the switching function on the near side. The function times this is the
    /// clearance.
    side: f64,
    /// The change of state, in the direction of the jump in the rates, that adds 1 to the clearance.
    across: Vec<f64>,
    /// The clearance at which each side is evaluated: just above rounding noise.
    offset: f64,
    /// Seconds over which the clearance's slope is measured.
    nudge: f64,
    point: Vec<f64>,
    ahead: Vec<f64>,
    far_rates: Vec<f64>,
    spare_rates: Vec<f64>,
    far_switches: Switches,
    spare_switches: Switches,
}

/// A system that slides on some surfaces. With none, it is the system itself.
pub struct Sliding<'a> {
    pub system: &'a mut dyn System,
    pub surfaces: &'a mut [Surface],
    pub evaluations: &'a mut u32,
}

impl Sliding<'_> {
    /// The blended rates. The switches are those of both sides, and two more that cross 0 when a
    /// side stops pushing. If a surface can't be found the list is empty, which also counts as a
    /// crossing.
    pub fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches) {
        match self.peel() {
            Some((surface, mut inner)) => {
                if surface.blend(&mut inner, time, state, rates, switches).is_none() {
                    switches.clear();
                }
            }
            None => {
                *self.evaluations += 1;
                self.system.rates(time, state, rates, switches);
            }
        }
    }

    /// Moves a state that has drifted back onto the surfaces.
    pub fn project(
        &mut self,
        time: f64,
        state: &mut [f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) {
        if let Some((surface, mut inner)) = self.peel() {
            surface.point.copy_from_slice(state);
            let Surface { switch, side, across, offset, point, .. } = surface;
            let target = Target { switch: *switch, side: *side, across, clearance: *offset };
            if target.reach(&mut inner, time, point, rates, switches).is_some() {
                state.copy_from_slice(point);
            }
            inner.project(time, state, rates, switches);
        }
    }

    fn peel(&mut self) -> Option<(&mut Surface, Sliding<'_>)> {
        let (last, surfaces) = self.surfaces.split_last_mut()?;
        Some((last, Sliding { system: self.system, surfaces, evaluations: self.evaluations }))
    }
}

/// Where a state is when a switch turns out to be too near to approach.
pub struct Contact<'a> {
    pub switch: usize,
    pub time: f64,
    pub step: f64,
    pub state: &'a [f64],
    pub rates: &'a [f64],
    pub switches: &'a Switches,
    pub scales: &'a [f64],
}

impl Surface {
    pub fn new(states: usize) -> Self {
        let list = || vec![0.0; states];
        Self {
            switch: 0,
            side: 1.0,
            across: list(),
            offset: 0.0,
            nudge: 0.0,
            point: list(),
            ahead: list(),
            far_rates: list(),
            spare_rates: list(),
            far_switches: Switches::with_capacity(USUAL_COUNT),
            spare_switches: Switches::with_capacity(USUAL_COUNT),
        }
    }

    /// Sets this surface up for the switch in contact, if the far side pushes back.
    pub fn catch(&mut self, inner: &mut Sliding, contact: &Contact) -> Option<()> {
        let &Contact { switch, time, step, state, rates, switches, scales } = contact;
        let n = state.len();
        let value = switches.get(switch).filter(|it| it.kind == SwitchKind::Sign)?.value;
        let speed = squared_norm(n, scales, |index| rates[index]).sqrt();
        (self.switch, self.side) = (switch, if value < 0.0 { -1.0 } else { 1.0 });
        self.nudge = (1e-6 / speed).min(1e-3 * step).max(16.0 * f64::EPSILON * time.abs());

        combine::<1>(n, &mut self.point, state, [self.nudge], rates);
        inner.rates(time + self.nudge, &self.point, &mut self.far_rates, &mut self.far_switches);
        let beyond = self.side * self.far_switches.get(switch)?.value;
        (beyond < 0.0).then_some(())?;
        let near_slope = (beyond - self.side * value) / self.nudge;
        let far_slope = self.slope(inner, time + self.nudge, None, beyond)?;
        (far_slope > 0.0).then_some(())?;

        for (index, across) in self.across.iter_mut().enumerate() {
            *across = (self.far_rates[index] - rates[index]) / (far_slope - near_slope);
        }
        // The offset is larger than those of earlier surfaces, so that theirs can't carry a state
        // across this one.
        let relative_offset = inner.surfaces.iter().fold(1e-14, |offset, _| 100.0 * offset);
        self.offset = relative_offset / squared_norm(n, scales, |index| self.across[index]).sqrt();
        self.offset.is_normal().then_some(())
    }

    fn blend(
        &mut self,
        inner: &mut Sliding,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) -> Option<()> {
        self.point.copy_from_slice(state);
        let (switch, side) = (self.switch, self.side);
        let target = Target { switch, side, across: &self.across, clearance: -self.offset };
        let far = target.reach(
            inner,
            time,
            &mut self.point,
            &mut self.far_rates,
            &mut self.far_switches,
        )?;
        let far_slope = self.slope(inner, time, None, far)?;

        let target = Target { switch, side, across: &self.across, clearance: self.offset };
        target.push(&mut self.point, self.offset - far);
        let near = target.reach(inner, time, &mut self.point, rates, switches)?;
        let near_slope = self.slope(inner, time, Some(rates), near)?;

        let share = near_slope / (near_slope - far_slope);
        share.is_finite().then_some(())?;
        for (rate, far) in rates.iter_mut().zip(&self.far_rates) {
            *rate += share * (far - *rate);
        }
        switches.extend(&self.far_switches);
        switches
            .extend([-near_slope, far_slope].map(|value| Switch { value, kind: SwitchKind::Sign }));
        Some(())
    }

    /// How fast the clearance changes from the present point, at the given rates or the far ones.
    fn slope(
        &mut self,
        inner: &mut Sliding,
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
        inner.rates(time + nudge, &self.ahead, &mut self.spare_rates, &mut self.spare_switches);
        Some((self.side * self.spare_switches.get(self.switch)?.value - clearance) / nudge)
    }
}

/// Whether both sides push, given the switches of a system that slides on at least one surface.
pub fn holds(switches: &Switches) -> bool {
    switches.last_chunk::<2>().is_some_and(|pushes| pushes.iter().all(|push| push.value > 0.0))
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
        inner: &mut Sliding,
        time: f64,
        point: &mut [f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) -> Option<f64> {
        let mut aim = self.clearance;
        for _ in 0..MOST_PUSHES {
            inner.rates(time, point, rates, switches);
            let clearance = self.side * switches.get(self.switch)?.value;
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
