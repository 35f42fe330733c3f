//! A condition keeps its identity through loops and short-circuits.

use fmu_runtime::{Plant, Real, Simulation, Variables, When};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::equations::{STEP_COUNTS, assert_near, plant, run};

plant!(Balls(_, x, _) -> [T; 6] { std::array::from_fn(|at| if at < 3 { x[at + 3] } else { T::zero() }) }
    fn events(&mut self, State { x }: &mut State<T>, when: &mut When<T>) {
        for at in 0..3 {
            if when.falls(x[at]) || when.becomes(x[at] > 1.0) {
                x[at + 3] = -x[at + 3];
            }
        }
    }
);

#[test]
fn balls_that_hit_opposite_walls_at_once_each_bounce() {
    for steps in STEP_COUNTS {
        let end = run(&mut Balls::start([0.0; 3], [0.5, 0.5, 0.5, -1.0, 1.0, 0.2]), 1.0, steps);
        end.iter().zip([0.5, 0.5, 0.7]).for_each(|(&found, right)| assert_near(found, right, 1e-9));
    }
}

#[derive(Variables)]
struct Fuses<T = f64> {
    /// Whether each is watched.
    #[input(start = true)]
    armed: [bool; 4],
    /// The load at which each trips.
    #[input(start = [1.0, 3.0, 0.5, 2.0])]
    limit: [T; 4],
    /// How often each has tripped.
    #[output(discrete)]
    trips: [T; 4],
}

impl<T: Real> Plant<T> for Fuses<T> {
    type State = ();
    type Outputs = ();

    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        for at in 0..4 {
            if self.armed[at] && when.rises(when.time() - self.limit[at]) {
                self.trips[at] += T::one();
            }
        }
    }
}

#[test]
fn skipping_an_element_neither_repeats_nor_loses_the_events_of_the_others() {
    let mut fuses = Simulation::start(Fuses::default()).unwrap();
    fuses.step(1.5).unwrap();
    assert_eq!(fuses.plant().trips, [1.0, 0.0, 1.0, 0.0]);
    fuses.change(|it| (it.armed[0], it.limit[3]) = (false, 1.2)).unwrap();
    fuses.step(0.1).unwrap();
    assert_eq!(fuses.plant().trips, [1.0, 0.0, 1.0, 1.0]);
    fuses.change(|it| it.armed = [true, true, false, true]).unwrap();
    fuses.step(5.0).unwrap();
    assert_eq!(fuses.plant().trips, [1.0; 4]);
}

#[derive(Variables)]
struct Panel<T = f64> {
    /// Whether each button is wired.
    #[input(start = true)]
    enabled: [bool; 3],
    /// Whether it is held down.
    #[input]
    pressed: [bool; 3],
    /// How often it was pressed.
    #[output(discrete)]
    presses: [T; 3],
}

impl<T: Real> Plant<T> for Panel<T> {
    type State = ();
    type Outputs = ();

    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        for at in 0..3 {
            if self.enabled[at] && when.becomes(self.pressed[at]) {
                self.presses[at] += 1.0;
            }
        }
    }
}

#[test]
fn conditions_of_booleans_alone_are_told_apart_too() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let (mut panel, mut counted) = (Simulation::start(Panel::default()).unwrap(), [0.0; 3]);
    for _ in 0..300 {
        let (before, pressed): (_, [bool; 3]) = (*panel.plant(), random.random());
        let mut enabled = before.enabled;
        enabled[random.random_range(0..3)] = random.random();
        panel
            .change(|it| (it.enabled, it.pressed) = (enabled, pressed))
            .and(panel.step(0.1))
            .unwrap();
        for at in 0..3 {
            counted[at] +=
                f64::from(before.enabled[at] && enabled[at] && !before.pressed[at] && pressed[at]);
        }
        assert_eq!(panel.plant().presses, counted);
    }
}
