//! Algebraic unknowns, and loops among parts.

use fmu_runtime::{Part, Plant, Real, Simulation, Variables, When};

#[derive(Variables)]
struct Line<T = f64> {
    /// What goes in.
    #[input]
    x: T,
    /// The result at 0, and its slope.
    #[parameter]
    terms: [T; 2],
}

#[derive(Variables)]
struct Level<T = f64> {
    /// What comes out.
    #[output]
    y: T,
}

impl<T: Real> Plant<T> for Line<T> {
    type State = ();
    type Outputs = Level<T>;

    fn outputs(&self, _: &(), _: T) -> Level<T> {
        Level { y: self.terms[0] + self.terms[1] * self.x }
    }
}

/// Two cells in parallel, which are joined by Kirchhoff's laws.
#[derive(Variables)]
struct Pair<T: Real = f64> {
    /// Current drawn.
    #[input(start = 20.0)]
    load: T,
    /// Whether a second load like it is drawn.
    #[local(discrete)]
    doubled: bool,
    /// Current from the first cell.
    #[algebraic]
    current: T,
    /// Gives its voltage for a current.
    #[part(start(terms = [4.0, -0.01]))]
    a: Part<Line<T>>,
    /// Gives its current for a voltage.
    #[part(start(terms = [195.0, -50.0]))]
    b: Part<Line<T>>,
}

impl<T: Real> Plant<T> for Pair<T> {
    type State = Level<T>;
    type Outputs = ();

    fn wire(&mut self, _: &Level<T>, _: T) {
        self.a.x = self.current;
        self.b.x = self.a.outputs().y;
    }

    fn residuals(&self, _: &Level<T>, _: T) -> impl Variables<T> {
        self.current + self.b.outputs().y - self.load * (1.0 + f64::from(self.doubled))
    }

    fn rates(&self, _: &Level<T>, _: T) -> Level<T> {
        Level { y: self.current }
    }

    fn events(&mut self, charge: &mut Level<T>, when: &mut When<T>) {
        if when.holds(charge.y > 50.0) {
            self.doubled = true;
        }
    }
}

#[test]
fn a_loop_is_consistent_at_the_start_after_an_event_and_after_a_new_input() {
    for steps in [1, 7, 500] {
        let mut pair = Simulation::<Pair>::start(Pair::default()).unwrap();
        assert!((pair.plant().a.x - 50.0 / 3.0).abs() < 1e-11);
        (0..steps).for_each(|_| pair.step(5.0 / f64::from(steps)).unwrap());
        assert!((pair.plant().current - 30.0).abs() + (pair.state().y - 110.0).abs() < 1e-6);
        pair.change(|it| it.load = 2.5).unwrap();
        assert!((pair.plant().current - 20.0 / 3.0).abs() < 1e-11);
    }
}

/// Water that flows through three orifices in series, out of a tank.
#[derive(Variables)]
struct Orifices<T = f64> {
    /// How far each is open.
    #[input(start = [1.0, 2.0, 3.0])]
    openings: [T; 3],
    /// The heads between them.
    #[algebraic(start = [0.6, 0.3])]
    heads: [T; 2],
}

impl<T: Real> Orifices<T> {
    fn flows(&self, level: T) -> [T; 3] {
        let heads = [level, self.heads[0], self.heads[1], T::zero()];
        [0, 1, 2].map(|at| self.openings[at] * (heads[at] - heads[at + 1]).sqrt())
    }
}

impl<T: Real> Plant<T> for Orifices<T> {
    type State = Level<T>;
    type Outputs = ();

    fn initial_state(&self) -> Level<T> {
        Level { y: 4.0.into() }
    }

    fn residuals(&self, level: &Level<T>, _: T) -> impl Variables<T> {
        let [first, second, third] = self.flows(level.y);
        (first - second, second - third)
    }

    fn rates(&self, level: &Level<T>, _: T) -> Level<T> {
        Level { y: -self.flows(level.y)[0] }
    }
}

#[test]
fn unknowns_under_square_roots_follow_their_root() {
    for steps in [1, 7, 500] {
        let mut tank = Simulation::<Orifices>::start(Orifices::default()).unwrap();
        (0..steps).for_each(|_| tank.step(4.2 / f64::from(steps)).unwrap());
        // In series they act as one opening of 6/7.
        assert!((tank.state().y - 0.04).abs() < 1e-6, "{}", tank.state().y);
    }
}

#[test]
fn a_singular_system_is_named() {
    let shut = Orifices { openings: [1.0, 0.0, 0.0], ..Orifices::default() };
    let message = Simulation::start(shut).err().unwrap().to_string();
    assert!(message.contains("singular") && message.contains("`heads[2]`"), "{message}");
}

#[derive(Variables)]
struct PipeAndOrifice<T = f64> {
    /// Pressure across both.
    #[input]
    across: T,
    /// Pressure behind them.
    #[parameter]
    back: T,
    /// Pressure between them.
    #[algebraic(output, start = 1e5)]
    between: T,
    /// Flow.
    #[algebraic(output)]
    flow: T,
}

impl<T: Real> Plant<T> for PipeAndOrifice<T> {
    type State = ();
    type Outputs = ();

    fn residuals(&self, _: &(), _: T) -> impl Variables<T> {
        let drop = self.between - self.back;
        [
            self.across - drop - 8.5e8 * self.flow,
            self.flow - 5e-7 * drop.signum() * drop.abs().sqrt(),
        ]
    }
}

#[test]
fn a_square_root_law_is_solved_while_its_flow_rings_down_through_zero() {
    for back in [0.0, 1e5, 1e7] {
        let mut line = Simulation::start(PipeAndOrifice { back, ..Default::default() }).unwrap();
        for time in (0..2900).map(|step| f64::from(step) / 100.0) {
            let across = 1e5 * (-time).exp() * (7.0 * time).cos();
            line.change(|it| it.across = across).unwrap();
            line.step(0.01).unwrap();
            let flow =
                2.0 * across / (8.5e8 + (8.5e8 * 8.5e8 + 4.0 * across.abs() / 25e-14).sqrt());
            assert!((line.plant().flow - flow).abs() < 1e-13, "{back}, {time}");
        }
    }
}
