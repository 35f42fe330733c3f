//! A tank that drains through a pipe: `solve` against a Newton iteration by hand.

use std::time::Instant;

use fmu_runtime::{Model, Plant, Real, Simulation, Variables, solve, solve_between};

const NEWTON: u8 = 0;
const FROM_GUESS: u8 = 1;
const BRACKETED: u8 = 2;

#[derive(Variables)]
struct Pipe<T = f64, const WAY: u8 = NEWTON> {
    /// Flow into the tank.
    #[input(start = 0.002)]
    inflow: T,
}

#[derive(Variables)]
struct State<T = f64> {
    /// Level of the tank.
    #[output(start = 2.0)]
    level: T,
}

/// Colebrook's equation for the speed `v`, and its slope by that.
fn colebrook<T: Real>(level: T, v: T) -> (T, T) {
    let head = level * 19.62 / (v * v);
    let x = ((head - 5.0).max(1e-9) / 2000.0).sqrt().recip();
    let (rough, x_slope) = (x * 5.02e-5 / v + 0.001 / 3.7, x * head / ((head - 5.0) * v));
    let rough_slope = 5.02e-5 * (x_slope - x / v) / v;
    (x + 2.0 * rough.log10(), x_slope + 2.0 * std::f64::consts::LOG10_E * rough_slope / rough)
}

impl<T: Real, const WAY: u8> Plant<T> for Pipe<T, WAY> {
    type State = State<T>;
    type Outputs = ();

    fn rates(&self, &State { level }: &State<T>, _: T) -> State<T> {
        let newton = |v: T, _| {
            let (residual, slope) = colebrook(level, v);
            v - residual / slope
        };
        let speed = match WAY {
            NEWTON => T::unwatched(|| (0..4).fold(T::one(), newton)),
            FROM_GUESS => solve(T::one(), |v| colebrook(level, v).0),
            _ => solve_between(0.01.into(), 50.0.into(), |v| colebrook(level, v).0),
        };
        State { level: (self.inflow - speed * 0.001963495408493621) / 0.001 }
    }
}

/// The best time in seconds, and the last level.
fn timed<P: Model<State = State>>() -> (f64, f64) {
    let once = |_| {
        let (began, mut tank) = (Instant::now(), Simulation::start(P::default()).unwrap());
        (0..1000).for_each(|_| tank.step(0.01).unwrap());
        (began.elapsed().as_secs_f64(), tank.state().level)
    };
    (0..50).map(once).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn main() {
    let by_hand = timed::<Pipe>();
    for (label, (seconds, level)) in [
        ("four Newton steps by hand", by_hand),
        ("solve", timed::<Pipe<f64, FROM_GUESS>>()),
        ("solve_between", timed::<Pipe<f64, BRACKETED>>()),
    ] {
        println!(
            "  {label:26} {:5.2} x {:8.3} ms   level {level:.8}",
            seconds / by_hand.0,
            seconds * 1e3
        );
    }
}
