//! The RDD2 against closed forms and conservation laws.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};

use fmu_rdd2::{Outputs, Rdd2};
use fmu_runtime::Simulation;
use nalgebra::{Complex, Rotation3, Vector3, Vector4};

const G: f64 = 9.80665;

fn hovering(change: impl FnOnce(&mut Rdd2)) -> Simulation<Rdd2> {
    let mut rdd2 = *Simulation::start(Rdd2::default()).unwrap().plant();
    rdd2.initial_ground_clearance = 10.0;
    rdd2.initial.rotor_speed = Vector4::repeat(rdd2.hover_speed);
    rdd2.motor = rdd2.initial.rotor_speed / rdd2.omega_max;
    change(&mut rdd2);
    Simulation::start(rdd2).unwrap()
}

fn record(mut rdd2: Simulation<Rdd2>, step: f64, count: usize) -> Vec<Outputs> {
    (0..count).map(|_| rdd2.step(step).map(|()| rdd2.outputs()).unwrap()).collect()
}

/// The amplitude at one frequency, under a Hann window.
fn amplitude(samples: &[Outputs], signal: impl Fn(&Outputs) -> f64, hertz: f64) -> f64 {
    let count = samples.len() as f64;
    let terms = samples.iter().enumerate().map(|(index, sample)| {
        let window = 1.0 - (TAU * index as f64 / count).cos();
        Complex::from_polar(window * signal(sample), TAU * hertz * sample.truth.timestamp)
    });
    2.0 * terms.sum::<Complex<f64>>().norm() / count
}

#[test]
fn it_hovers_at_the_hover_speed() {
    let rdd2 = hovering(|rdd2| rdd2.vibration.scale.fill(2.0));
    assert!((rdd2.plant().hover_speed - (2.0 * G / (4.0 * 8.54858e-6)).sqrt()).abs() < 1e-9);
    let end = record(rdd2, 30.0, 1)[0];
    assert!((end.truth.position - Vector3::new(0.0, 0.0, 10.1)).norm() < 1e-6);
    assert!((end.imu.sensed.accel - Vector3::z() * G).norm() < 1e-6);
}

#[test]
fn each_rotor_turns_the_body_its_own_way() {
    for (rotor, signs) in [[-1.0, -1.0, -1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, -1.0], [1.0, -1.0, 1.0]]
        .iter()
        .enumerate()
    {
        let rate = record(hovering(|rdd2| rdd2.motor[rotor] += 0.05), 0.05, 1)[0].truth.body_rate;
        assert_eq!(rate.map(f64::signum).as_slice(), signs);
    }
}

#[test]
fn vibration_has_the_rotor_tone_and_the_blade_tone() {
    let rdd2 =
        hovering(|rdd2| (rdd2.enable_vibration, rdd2.vibration.scale) = (true, Vector4::x()));
    let samples = record(rdd2, 0.000625, 3200);
    let strongest = |from: u32| {
        let size = |tenths: &u32| {
            amplitude(&samples, |it| it.accel_vibration.z, f64::from(*tenths) / 10.0)
        };
        (from..from + 1200).step_by(5).max_by(|a, b| size(a).total_cmp(&size(b)))
    };
    assert_eq!((strongest(600), strongest(1800)), (Some(1205), Some(2410)));
}

#[test]
fn the_filter_is_3_db_down_at_its_bandwidth() {
    let rdd2 = hovering(|rdd2| {
        (rdd2.enable_vibration, rdd2.vibration.scale) = (true, Vector4::x());
        rdd2.initial.rotor_speed[0] = 200.0 * TAU;
        rdd2.motor[0] = 200.0 * TAU / 2000.0;
        // Without thrust to speak of, the body stays still while rotor 1 turns at 200 Hz.
        (rdd2.omega_max, rdd2.thrust_coefficient, rdd2.gravity) = (2000.0, 1e-15, 1e-9);
    });
    let samples = &record(rdd2, 0.000625, 1700)[100..];
    let gain = amplitude(samples, |it| it.imu.sensed.gyro.x, 200.0)
        / amplitude(samples, |it| it.gyro_vibration.x, 200.0);
    assert!((gain - FRAC_1_SQRT_2).abs() < 1e-4, "{gain}");
}

#[test]
fn the_filter_follows_vibration_unless_told_otherwise() {
    for flags in 0..8 {
        let [enabled, follows, vibration] = [1, 2, 4].map(|bit| flags & bit != 0);
        let rdd2 = hovering(|it| {
            (it.enable_filter, it.filter_follows_vibration, it.enable_vibration) =
                (enabled, follows, vibration);
        });
        assert_eq!(rdd2.plant().filter_active, [1, 3, 5, 6, 7].contains(&flags));
        assert_eq!(rdd2.outputs().imu.sensed.accel.z == 0.0, rdd2.plant().filter_active);
    }
}

#[test]
fn vibration_leaves_the_truth_alone() {
    let [calm, shaken] = [false, true].map(|on| {
        record(hovering(|rdd2| (rdd2.enable_vibration, rdd2.motor[1]) = (on, 0.7)), 0.02, 50)[49]
            .truth
    });
    assert!((calm.position - shaken.position).norm() < 1e-5);
}

#[test]
fn the_imu_mean_adds_up_to_the_change_in_velocity_through_a_touchdown() {
    let drop = Rdd2 { initial_ground_clearance: 0.5, ..Rdd2::default() };
    let (mut by_means, mut by_samples) = (0.0, 0.0);
    for sample in record(Simulation::start(drop).unwrap(), 0.02, 40) {
        by_means += 0.02 * (sample.imu_mean.accel.z - G);
        by_samples += 0.02 * (sample.imu.sensed.accel.z - G);
        assert!((by_means - sample.truth.velocity.z).abs() < 1e-9);
    }
    assert!(by_samples.abs() > 1.0, "point samples miss the impact");
}

#[test]
fn the_imu_mean_is_the_mean_of_the_vibrating_signal() {
    for filtered in [false, true] {
        let rdd2 =
            hovering(|it| (it.enable_vibration, it.filter_follows_vibration) = (true, filtered));
        assert_eq!(rdd2.outputs().imu_mean.accel, rdd2.outputs().imu.sensed.accel);
        let midpoints = record(rdd2.clone(), 0.5e-6, 10_000).into_iter().step_by(2);
        let summed = midpoints.map(|it| it.imu.sensed.accel).sum::<Vector3<f64>>() / 5000.0;
        assert!((record(rdd2, 0.005, 1)[0].imu_mean.accel - summed).norm() < 1e-3);
    }
}

#[test]
fn a_tilted_landing_comes_to_rest_at_any_step() {
    let mut tilted: Rdd2 = Rdd2 { initial_ground_clearance: 0.3, ..Rdd2::default() };
    tilted.initial.euler = Vector3::new(0.2, -0.1, 0.5);
    let rests = [0.000625, 0.005, 0.02, 0.3, 6.0].map(|step| {
        *record(Simulation::start(tilted).unwrap(), step, (6.0 / step).round() as usize)
            .last()
            .unwrap()
    });
    for rest in &rests {
        assert!((rest.imu.sensed.accel - Vector3::z() * G).norm() < 1e-3);
        assert!((rest.truth.position.z - (0.1 - 2.0 * G / 12_000.0)).abs() < 1e-7);
        assert!((rest.truth.position - rests[0].truth.position).norm() < 1e-5);
    }
}

#[test]
fn euler_angles_describe_the_attitude_even_when_vertical() {
    for angles in [[0.3, -0.4, 2.0], [0.3, FRAC_PI_2, 1.0], [0.3, -FRAC_PI_2, 1.0]] {
        let truth = hovering(|rdd2| rdd2.initial.euler = angles.into()).outputs().truth;
        let rotation = |[roll, pitch, yaw]: [f64; 3]| {
            Rotation3::from_euler_angles(roll, pitch, yaw).into_inner()
        };
        assert!((truth.rotation - rotation(angles)).norm() < 1e-12);
        assert!((truth.rotation - rotation(truth.euler.into())).norm() < 1e-7);
        assert_eq!(truth.euler.x == 0.0, angles[1].abs() == FRAC_PI_2);
    }
}

#[test]
fn impossible_parameters_are_named() {
    let refusal = |rdd2| Simulation::<Rdd2>::start(rdd2).err().unwrap().to_string();
    assert!(refusal(Rdd2 { mass: 0.0, ..Rdd2::default() }).starts_with("vehicleMass_kg is 0.0"));
    let message = refusal(Rdd2 { blade_count: 2.5, ..Rdd2::default() });
    assert_eq!(message, "bladeCount is 2.5, but must be a whole number of at least 1");
}
