//! Parts within parts.

use ball::Ball;
use fmu_runtime::{Part, Plant, Real, Simulation, Variables, When};

/// Gravity follows from the holder's parameter, and the holder drops the ball again every 3 s.
#[derive(Variables)]
struct Juggler<T: Real = f64> {
    /// Gravity over the Earth's.
    #[parameter(start = 1.0)]
    weight: T,
    /// The ball.
    #[part(start(e = 0.0))]
    ball: Part<Ball<T>>,
}

impl<T: Real> Plant<T> for Juggler<T> {
    type State = ();
    type Outputs = ();

    fn calculate(&mut self) {
        self.ball.g = self.weight * 8.0;
    }

    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        if when.every(3.0.into()) {
            self.ball.state.h = T::one();
        }
    }
}

#[derive(Variables)]
struct Pair<T: Real = f64> {
    /// Falls in 0.5 s.
    #[part]
    heavy: Part<Juggler<T>>,
    /// Falls in 1 s.
    #[part(start(weight = 0.25))]
    light: Part<Juggler<T>>,
}

#[derive(Variables)]
struct Areas<T> {
    /// The integral of each height.
    #[output]
    areas: [T; 2],
}

impl<T: Real> Plant<T> for Pair<T> {
    type State = Areas<T>;
    type Outputs = ();

    fn rates(&self, _: &Areas<T>, _: T) -> Areas<T> {
        Areas { areas: [self.heavy.ball.state.h, self.light.ball.state.h] }
    }
}

#[test]
fn nested_parts_calculate_start_and_have_their_events() {
    for steps in [1, 7, 1000] {
        let mut pair = Simulation::<Pair>::start(Pair::default()).unwrap();
        (0..steps).for_each(|_| pair.step(8.0 / f64::from(steps)).unwrap());
        let [heavy, light] = pair.state().areas;
        assert!((heavy - 1.0).abs() < 1e-8 && (light - 2.0).abs() < 1e-8, "{heavy} {light}");
    }
}

#[test]
fn a_parameter_that_the_holder_sets_is_held_to_its_range() {
    let mut pair: Pair = Pair::default();
    pair.light.weight = -1.0;
    let error = Simulation::start(pair).err().unwrap().to_string();
    assert!(error.contains("in the part light, ball.g is -8.0"), "{error}");
}
