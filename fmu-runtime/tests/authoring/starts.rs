//! Steady starts, and a holder that sets its parts' initial state.

use fmu_runtime::{Part, Plant, Real, Simulation, Variables, When};

#[derive(Variables)]
struct Tank<T = f64> {
    /// Flow in.
    #[input(start = 3.0)]
    inflow: T,
    /// Flow out at a level of 1.
    #[parameter(start = 2.0)]
    opening: T,
}

#[derive(Variables)]
struct Water<T = f64> {
    /// Height of the water.
    #[output(start = 1.0)]
    level: T,
}

impl<T: Real> Plant<T> for Tank<T> {
    type State = Water<T>;
    type Outputs = ();

    fn rates(&self, water: &Water<T>, _: T) -> Water<T> {
        Water { level: self.inflow - self.opening * water.level.sqrt() }
    }
}

#[derive(Variables)]
struct Cascade<T: Real = f64> {
    /// Level of the spare tank at the start.
    #[parameter(start = 5.0)]
    spare_level: T,
    /// Each drains into the next.
    #[part(steady, start(opening = [1.0, 2.0, 30.0]))]
    tank: [Part<Tank<T>>; 3],
    /// Stands alone.
    #[part]
    spare: Part<Tank<T>>,
    /// So does this.
    #[part(start(state.level = 7.0))]
    other: Part<Tank<T>>,
}

impl<T: Real> Plant<T> for Cascade<T> {
    type State = ();
    type Outputs = ();

    fn start_parts(&mut self) {
        self.spare.state.level = self.spare_level;
    }

    fn wire(&mut self, _: &(), _: T) {
        for at in 1..3 {
            self.tank[at].inflow = self.tank[at - 1].opening * self.tank[at - 1].state.level.sqrt();
        }
    }
}

#[test]
fn marked_states_start_at_rest_for_any_input_and_the_others_where_the_holder_says() {
    for inflow in [1e-3, 3.0, 400.0] {
        let mut cascade: Cascade = Cascade::default();
        cascade.tank[0].inflow = inflow;
        let mut cascade = Simulation::start(cascade).unwrap();
        assert_eq!(
            [cascade.plant().spare, cascade.plant().other].map(|it| it.state.level),
            [5.0, 7.0]
        );
        for _ in 0..2 {
            for tank in cascade.plant().tank {
                assert!(
                    (tank.state.level / (inflow / tank.opening).powi(2) - 1.0).abs() < 1e-7,
                    "{inflow}"
                );
            }
            cascade.step(1.0).unwrap();
        }
    }
}

#[test]
fn a_start_that_cannot_be_steady_is_refused() {
    let mut cascade: Cascade = Cascade::default();
    cascade.tank[2].opening = 0.0;
    let message = Simulation::start(cascade).err().unwrap().to_string();
    assert!(message.contains("steady start"), "{message}");
}

#[derive(Variables)]
struct Manifold<T = f64> {
    /// Flow in.
    #[input]
    pump: T,
    /// The volume's stiffness grows with this power of the pressure, as a gas's does.
    #[parameter]
    stiffening: T,
    /// Three relief valves, which open at 100, 110 and 120, and close at 85% of that.
    #[output(discrete)]
    is_open: [bool; 3],
}

#[derive(Variables)]
struct Oil<T = f64> {
    /// Pressure.
    #[output(start = 1.0, steady)]
    pressure: T,
}

impl<T: Real> Plant<T> for Manifold<T> {
    type State = Oil<T>;
    type Outputs = ();

    fn rates(&self, oil: &Oil<T>, _: T) -> Oil<T> {
        let open = self.is_open.iter().filter(|&&it| it).count() as f64;
        let stiffness = oil.pressure.max(0.5).powf(self.stiffening);
        Oil { pressure: (self.pump - (1.0 + 2.0 * open) * oil.pressure) * stiffness }
    }

    fn events(&mut self, oil: &mut Oil<T>, when: &mut When<T>) {
        for (is_open, setting) in self.is_open.iter_mut().zip([100.0, 110.0, 120.0]) {
            match *is_open {
                false if when.holds(oil.pressure > setting) => *is_open = true,
                true if when.holds(oil.pressure < 0.85 * setting) => *is_open = false,
                _ => {}
            }
        }
    }
}

#[test]
fn a_steady_start_opens_the_valves_that_a_rising_pressure_would() {
    for stiffening in [0.0, 1.7] {
        let start = |pump| Simulation::start(Manifold { pump, stiffening, is_open: [false; 3] });
        for (pump, open, pressure) in
            [(50.0, 0, 50.0), (270.0, 1, 90.0), (500.0, 2, 100.0), (1400.0, 3, 200.0)]
        {
            let manifold = start(pump).unwrap();
            assert_eq!(manifold.plant().is_open, [0, 1, 2].map(|at| at < open));
            assert!((manifold.state().pressure - pressure).abs() < 1e-9, "{pump}");
        }
        // The first valve would open and close for ever.
        assert!(start(150.0).err().unwrap().to_string().contains("each sets off an event"));
    }
}
