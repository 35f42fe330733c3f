//! What an outside solver gets wrong unless the FMU helps it, side by side in one plant.

use fmu_runtime::{Plant, Real, Variables, When};

#[derive(Variables)]
pub struct Bench<T = f64> {
    /// Growth of the force on the blocks.
    #[input]
    pub ramp: T,
    /// Gravity on the ball, which has no rule for coming to rest.
    #[parameter]
    pub gravity: T,
    /// Charge that the capacitor tends to.
    #[input]
    pub source: T,
}

#[derive(Variables)]
pub struct State<T> {
    /// Places of two blocks with dry friction.
    #[output]
    pub x: [T; 2],
    /// Their speeds.
    #[output(start = [3.0, -1.0])]
    pub v: [T; 2],
    /// Place and speed of a tip that rings down.
    #[output(start = [1e-9, 0.0])]
    pub tip: [T; 2],
    /// Charge of a capacitor.
    #[output]
    pub charge: T,
    /// Level of a tank that drains.
    #[output(start = 1.0, min = 0.0)]
    pub level: T,
    /// Height and speed of the ball.
    #[output(start = [1.1, 0.0])]
    pub ball: [T; 2],
}

#[derive(Variables)]
pub struct Outputs<T> {
    /// Flow out of the tank.
    #[output]
    pub flow: T,
    /// Whether the tank is less than a quarter full.
    #[output]
    pub is_low: bool,
}

impl<T: Real> Plant<T> for Bench<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    fn rates(&self, state: &State<T>, time: T) -> State<T> {
        State {
            x: state.v,
            v: state.v.map(|v| self.ramp * (time - 2.0).max(0.0) - v.signum() * 2.0),
            tip: [state.tip[1], state.tip[0] * -100.0 - state.tip[1] * 0.4],
            charge: self.source - state.charge,
            level: -state.level.sqrt(),
            ball: [state.ball[1], -self.gravity],
        }
    }

    fn outputs(&self, state: &State<T>, _: T) -> Outputs<T> {
        Outputs { flow: state.level.sqrt(), is_low: state.level < 0.25 }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        if when.falls(state.ball[0] - 0.1) {
            state.ball[1] *= -0.7;
        }
    }
}

fmu_runtime::export!(Bench);
