//! The loop against its exact recursion from sample to sample.

use fmu_runtime::Simulation;
use fmu_runtime::blocks::Noise;
use servo::Servo;

fn start() -> Simulation<Servo> {
    Simulation::start(Servo::default()).unwrap()
}

/// The speed at each sample. The delay is two and a half periods.
fn expected() -> Vec<f64> {
    let (mut source, decay) = (start(), (-0.005_f64 / 0.25).exp());
    let (mut speeds, mut commands, mut integral) = (vec![0.0], vec![0.0; 3], 0.0);
    for sample in 0..210 {
        let noise: &Noise = &source.plant().noise;
        let error = 100.0 - (speeds[sample] + noise.output);
        integral += error * 0.01;
        commands.push(2.0 * error + 8.0 * integral);
        let halves = commands[sample..sample + 2].iter();
        speeds.push(
            halves.fold(speeds[sample], |speed, command| command + (speed - command) * decay),
        );
        source.step(0.01).unwrap();
    }
    speeds
}

#[test]
fn it_follows_the_recursion_at_any_step() {
    let expected = expected();
    for (step, count) in [(0.001, 70), (0.07 / 3.0, 3), (0.07, 1)] {
        let mut servo = start();
        for sample in (7..=210).step_by(7) {
            (0..count).for_each(|_| servo.step(step).unwrap());
            assert!((servo.state().speed - expected[sample]).abs() < 1e-5, "{step}: {sample}");
        }
    }
}
