//! Two strings of six cells behind a contactor: an array of parts, unknowns and modes together.

use fmu_runtime::{Part, Plant, Real, Simulation, Variables, When};

#[derive(Variables)]
struct Cell<T = f64> {
    /// Current drawn.
    #[input]
    current: T,
    /// Charge when full, in Ah.
    #[parameter]
    capacity: T,
}

#[derive(Variables)]
struct Chemistry<T = f64> {
    /// State of charge.
    #[output(start = 0.8)]
    soc: T,
    /// Voltage over the RC pair.
    #[local(start = 0.0)]
    sag: T,
}

#[derive(Variables)]
struct Terminals<T = f64> {
    /// Voltage between them.
    #[output]
    voltage: T,
}

impl<T: Real> Plant<T> for Cell<T> {
    type State = Chemistry<T>;
    type Outputs = Terminals<T>;

    fn rates(&self, state: &Chemistry<T>, _: T) -> Chemistry<T> {
        Chemistry {
            soc: -self.current / (self.capacity * 3600.0),
            sag: (self.current * 0.001 - state.sag) / 20.0,
        }
    }

    fn outputs(&self, state: &Chemistry<T>, _: T) -> Terminals<T> {
        Terminals { voltage: 3.0 + 1.2 * state.soc - state.sag - 0.002 * self.current }
    }
}

#[derive(Variables, Debug)]
enum Contactor {
    Precharging,
    Closed,
    Tripped,
}

#[derive(Variables)]
struct Battery<T: Real = f64> {
    /// Current drawn once the contactor has closed.
    #[input(start = 20.0)]
    load: T,
    /// Where it stands.
    #[output(discrete)]
    contactor: Contactor,
    /// Current of each string.
    #[algebraic(output)]
    string: [T; 2],
    /// The first six are one string.
    #[part(start(capacity = [50.0, 49.0, 48.0, 51.0, 52.0, 50.0, 45.0, 46.0, 44.0, 47.0, 45.0, 43.0]))]
    cell: [Part<Cell<T>>; 12],
}

impl<T: Real> Battery<T> {
    fn voltages(&self) -> [T; 2] {
        [0, 6].map(|first| self.cell[first..][..6].iter().map(|it| it.outputs().voltage).sum())
    }
}

impl<T: Real> Plant<T> for Battery<T> {
    type State = Terminals<T>;
    type Outputs = ();

    fn wire(&mut self, _: &Terminals<T>, _: T) {
        (0..12).for_each(|at| self.cell[at].current = self.string[at / 6]);
    }

    fn residuals(&self, link: &Terminals<T>, _: T) -> impl Variables<T> {
        let conductance = match self.contactor {
            Contactor::Precharging => 0.1,
            Contactor::Closed => 1000.0,
            Contactor::Tripped => 0.0,
        };
        let [first, second] = self.voltages();
        [first - second, self.string[0] + self.string[1] - conductance * (first - link.voltage)]
    }

    fn rates(&self, link: &Terminals<T>, _: T) -> Terminals<T> {
        let load =
            if self.contactor == Contactor::Closed { self.load } else { link.voltage / 1000.0 };
        Terminals { voltage: (self.string[0] + self.string[1] - load) / 0.005 }
    }

    fn events(&mut self, link: &mut Terminals<T>, when: &mut When<T>) {
        match self.contactor {
            Contactor::Precharging if when.holds(link.voltage > 0.95 * self.voltages()[0]) => {
                self.contactor = Contactor::Closed
            }
            Contactor::Closed if when.holds(self.string[0] + self.string[1] > 300.0) => {
                self.contactor = Contactor::Tripped
            }
            _ => {}
        }
    }
}

fn after_ten_minutes(load: f64, steps: u32) -> Simulation<Battery> {
    let mut battery = Simulation::start(Battery { load, ..Battery::default() }).unwrap();
    (0..steps).for_each(|_| battery.step(600.0 / f64::from(steps)).unwrap());
    battery
}

/// The values are SciPy's, by Radau with the loop solved on paper.
#[test]
fn the_strings_share_the_load_at_any_step() {
    for steps in [1, 7, 600] {
        let battery = after_ten_minutes(20.0, steps);
        assert_eq!(battery.plant().contactor, Contactor::Closed);
        let found = [
            battery.state().voltage,
            battery.plant().string[0],
            battery.plant().cell[11].state.soc,
        ];
        for (found, expected) in found.into_iter().zip([23.3068704, 10.3974080, 0.76220480]) {
            assert!((found / expected - 1.0).abs() < 1e-5, "{found} is not {expected}");
        }
    }
}

#[test]
fn too_large_a_load_trips_the_contactor() {
    for steps in [1, 7, 600] {
        let battery = after_ten_minutes(500.0, steps);
        assert_eq!(battery.plant().contactor, Contactor::Tripped);
        assert!(battery.plant().cell[0].state.soc > 0.7999);
    }
}
