//! The parts put together.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use fmu_runtime::{Experiment, Plant, Real, Result, WorkLimit, ensure};
use nalgebra::{Matrix4, Vector3, Vector4};

use crate::airframe::{FORWARD, LEFT, signed};
use crate::attitude::{euler_angles, from_euler_angles, rotation};
use crate::sensor::sin_cos;
use crate::{Body, Derived, Imu, Inertial, Motion, Outputs, Rdd2, Sensor, State, Truth};

/// The sign of each rotor's yaw moment.
const TWIST: [f64; 4] = [-1.0, 1.0, -1.0, 1.0];

impl<T: Real> Plant<T> for Rdd2<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    const EXPERIMENT: Experiment = Experiment { stop_time: 4.0, step: 0.005, tolerance: 1e-6 };
    const LONGEST_STEP: f64 = 3600.0;
    const WORK_LIMIT: WorkLimit = WorkLimit { per_second: 400e3, reserve: 400.0 };

    fn calculate(&mut self) {
        self.hover_speed = (self.mass * self.gravity / (self.thrust_coefficient * 4.0)).sqrt();
        self.hover_frequency = self.hover_speed / TAU;
        self.hover_blade_pass_frequency = self.hover_frequency * self.blade_count;
        self.filter_natural_frequency = self.filter_bandwidth * TAU;
        self.filter_active =
            self.enable_filter || self.filter_follows_vibration && self.enable_vibration;

        let (airframe, arm) = (&self.airframe, self.rotor_geometry.arm_length);
        let effects = [
            Vector4::repeat(T::one()),
            signed(LEFT, arm * FRAC_1_SQRT_2),
            signed(FORWARD, -arm * FRAC_1_SQRT_2),
            signed(TWIST, self.rotor_geometry.torque_ratio),
        ];
        self.rotor_effectiveness = Matrix4::from_columns(&effects).transpose();

        let (up, down) = (1.0 / airframe.spin_up_time, 1.0 / airframe.spin_down_time);
        let (sin_blade, cos_blade) = sin_cos(self.vibration.blade_phase);
        self.derived = Derived {
            per_mass: 1.0 / self.mass,
            per_inertia: airframe.inertia.map(|inertia| 1.0 / inertia),
            spin_mean: (up + down) * 0.5,
            spin_spread: (up - down) * 0.5,
            quadratic_drag: airframe.drag_area * (airframe.air_density * 0.5),
            leg_reach: (airframe.leg_offset_x.squared()
                + airframe.leg_offset_y.squared()
                + airframe.leg_length.squared())
            .sqrt(),
            rate_damping: airframe.rate_damping * (airframe.reference_area * arm * 4.0),
            vibration_strength: self.vibration.scale / self.hover_speed.squared(),
            blade_turn: [cos_blade, sin_blade],
            force_turn: [self.vibration.force_phase.cos(), self.vibration.force_phase.sin()],
        };
    }

    fn check(&self) -> Result {
        ensure!(
            self.gravity > 0.0 || !self.enable_vibration,
            "gravity_m_s2 is 0, but must be above 0 with vibration on, which scales with hover"
        );
        ensure!(
            self.airframe.leg_stiffness > 0.0 || !self.start_at_rest,
            "airframe.legStiffness_N_m is 0, but must be above 0 for startAtRest"
        );
        Ok(())
    }

    fn initial_state(&self) -> State<T> {
        let (initial, attitude) = (&self.initial, from_euler_angles(&self.initial.euler));
        let mut position = initial.position_offset;
        let (mut clearance, mut sensor) = (self.initial_ground_clearance, Sensor::default());
        if self.start_at_rest {
            clearance = -self.mass * self.gravity / (self.airframe.leg_stiffness * 4.0);
            sensor.accel.z = if self.filter_active { self.gravity } else { T::zero() };
        }
        position.z += self.airframe.leg_length + clearance;
        let body = Body {
            rotor_speed: initial.rotor_speed,
            attitude,
            position,
            velocity: rotation(&attitude).transpose() * initial.velocity,
            body_rate: initial.body_rate,
        };
        State { motion: Motion { body, sensor }, ..State::default() }
    }

    #[inline(always)]
    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        let (motion, sensed) = self.motion_rates(&state.motion);
        State {
            motion,
            swept_angle: sensed.gyro,
            gained_velocity: sensed.accel,
            last_step: T::one(),
        }
    }

    #[inline(always)]
    fn outputs(&self, state: &State<T>, time: T) -> Outputs<T> {
        let Motion { body, sensor } = &state.motion;
        let rotation = rotation(&body.attitude);
        let specific_force = self.wrench(body, &rotation).force * self.derived.per_mass;
        let vibration = self.vibration(&state.motion);
        let raw = Inertial { gyro: body.body_rate, accel: specific_force } + vibration;
        let sensed = self.sensed(sensor, raw);
        Outputs {
            truth: Truth {
                timestamp: time,
                position: body.position,
                velocity: rotation * body.velocity,
                acceleration: rotation * specific_force - Vector3::z() * self.gravity,
                quaternion: body.attitude,
                rotation,
                euler: euler_angles(&rotation, body.attitude.dot(&body.attitude)),
                body_rate: body.body_rate,
                world_rate: rotation * body.body_rate,
                ..Truth::default()
            },
            imu: Imu { timestamp: time, sensed, ..Imu::default() },
            imu_mean: state.mean().unwrap_or(sensed),
            gyro_vibration: vibration.gyro,
            accel_vibration: vibration.accel,
        }
    }

    #[inline(always)]
    fn before_step(&self, state: &mut State<T>) {
        (state.swept_angle, state.gained_velocity) = (Vector3::zeros(), Vector3::zeros());
        state.last_step = T::zero();
    }

    #[inline(always)]
    fn after_step(&self, state: &mut State<T>) {
        if self.enable_vibration {
            // A phase that kept growing would lose its precision over a long flight.
            let phases = state.motion.sensor.rotor_phase;
            state.motion.sensor.rotor_phase =
                phases.map(|phase| phase - (phase / TAU).floor() * TAU);
        }
    }
}
