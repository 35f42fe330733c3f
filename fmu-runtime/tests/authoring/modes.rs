//! Modes, which are left as soon as a condition holds.

use fmu_runtime::{Plant, Real, Simulation, Variables, When};

#[derive(Variables, Debug)]
enum Phase {
    Filling,
    Heating,
    Done,
}

#[derive(Variables)]
struct Batch<T = f64> {
    /// Temperature at which heating ends.
    #[parameter(start = 330.0)]
    target: T,
    /// What the vessel does.
    #[output(discrete)]
    phase: Phase,
}

#[derive(Variables)]
struct Vessel<T = f64> {
    /// Share that is filled.
    #[output(start = 0.0)]
    level: T,
    /// Of the batch.
    #[output(start = 340.0)]
    temperature: T,
}

impl<T: Real> Plant<T> for Batch<T> {
    type State = Vessel<T>;
    type Outputs = ();

    fn rates(&self, _: &Vessel<T>, _: T) -> Vessel<T> {
        let during = |phase| T::from(f64::from(self.phase == phase));
        Vessel { level: 0.1 * during(Phase::Filling), temperature: during(Phase::Heating) }
    }

    fn events(&mut self, vessel: &mut Vessel<T>, when: &mut When<T>) {
        match self.phase {
            Phase::Filling if when.holds(vessel.level >= 1.0) => self.phase = Phase::Heating,
            Phase::Heating if when.holds(vessel.temperature >= self.target) => {
                self.phase = Phase::Done
            }
            _ => {}
        }
    }
}

#[test]
fn a_condition_acts_as_it_turns_true_on_entering_its_mode_and_at_the_start() {
    let cases =
        [(0.0, 300.0, 330.0), (0.0, 340.0, 340.0), (2.0, 300.0, 330.0), (2.0, 340.0, 340.0)];
    for ((level, temperature, expected), steps) in
        cases.into_iter().flat_map(|it| [1, 7, 1000].map(|steps| (it, steps)))
    {
        let mut batch =
            Simulation::<Batch>::start_from(Batch::default(), Vessel { level, temperature })
                .unwrap();
        assert_eq!(batch.plant().phase == Phase::Filling, level == 0.0);
        (0..steps).for_each(|_| batch.step(100.0 / f64::from(steps)).unwrap());
        assert_eq!(batch.plant().phase, Phase::Done);
        assert!(
            (batch.state().temperature - expected).abs()
                + (batch.state().level - level.max(1.0)).abs()
                < 1e-6
        );
    }
}

#[derive(Variables)]
struct Room<T = f64> {
    /// How far the heater lifts the room.
    #[parameter(start = 30.0)]
    lift: T,
    /// Whether the heater is on.
    #[output(discrete)]
    heating: bool,
}

#[derive(Variables)]
struct Air<T = f64> {
    /// Of the room.
    #[output(start = 288.0)]
    temperature: T,
}

impl<T: Real> Plant<T> for Room<T> {
    type State = Air<T>;
    type Outputs = ();

    fn rates(&self, air: &Air<T>, _: T) -> Air<T> {
        Air { temperature: (self.lift * f64::from(self.heating) + 280.0 - air.temperature) / 600.0 }
    }

    fn events(&mut self, air: &mut Air<T>, when: &mut When<T>) {
        if when.holds(air.temperature < 292.0) {
            self.heating = true;
        }
        if when.holds(air.temperature > 294.0) {
            self.heating = false;
        }
    }
}

#[test]
fn a_room_that_starts_cold_is_heated() {
    for steps in [1, 7, 3600] {
        let mut room = Simulation::<Room>::start(Room::default()).unwrap();
        (0..steps).for_each(|_| room.step(3600.0 / f64::from(steps)).unwrap());
        assert!(
            (room.state().temperature - 293.5281893).abs() < 1e-3,
            "{}",
            room.state().temperature
        );
    }
}
