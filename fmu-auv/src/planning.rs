//! Steady states in closed form, and conversions between states and poses.

use fmu_runtime::Real;
use nalgebra::{UnitQuaternion, Vector3};

use crate::{Auv, State};

/// The radius and steady-speed outputs stop here, since importers choke on infinity.
pub const LARGEST_AID: f64 = 1e6;

impl<T: Real> Auv<T> {
    /// The level speed that a propeller speed leads to from rest. Odd in `propeller_rpm`.
    pub fn steady_speed(&self, propeller_rpm: T) -> T {
        balance(self.c1, self.c2, self.c3 * propeller_rpm.abs() * propeller_rpm)
    }

    /// The propeller speed that holds a level speed. Odd in `speed`, and 0 without a propeller.
    pub fn steady_propeller_rpm(&self, speed: T) -> T {
        if self.c3.is_zero() {
            return T::zero();
        }
        let signed_square = -(self.c1 + self.c2 * speed.abs()) * speed / self.c3;
        if signed_square.is_zero() {
            // The root is infinitely steep here, and would fail every linearization at rest.
            return T::zero();
        }
        signed_square / signed_square.abs().sqrt()
    }

    /// The radius of a steady level turn. Infinite if the vehicle does not turn.
    pub fn lat_turn_radius(&self, speed: T, rudder_rad: T) -> T {
        radius(speed, balance(self.c8, self.c9, self.c10 * speed.squared() * rudder_rad))
    }

    /// The radius of a steady pull-up, leaving out the righting moment. Infinite if there is none.
    pub fn elev_turn_radius(&self, speed: T, elevator_rad: T) -> T {
        radius(speed, balance(self.c4, self.c5, self.c7 * speed.squared() * elevator_rad))
    }
}

/// Where `x' = linear · x + quadratic · |x| x + drive` settles from 0. Infinite if it runs away.
#[inline]
fn balance<T: Real>(linear: T, quadratic: T, drive: T) -> T {
    let discriminant = linear.squared() - quadratic * drive.abs() * 4.0;
    // Two forms of one root, each free of cancellation on its side.
    if linear < 0.0 && discriminant >= 0.0 {
        return drive * 2.0 / (discriminant.sqrt() - linear);
    }
    if drive.is_zero() {
        return T::zero();
    }
    let size = if quadratic < 0.0 {
        (discriminant.sqrt() + linear) / (quadratic * -2.0)
    } else {
        f64::INFINITY.into()
    };
    if drive < 0.0 { -size } else { size }
}

#[inline]
fn radius<T: Real>(speed: T, turn_rate: T) -> T {
    if turn_rate.is_zero() { f64::INFINITY.into() } else { (speed / turn_rate).abs() }
}

impl<T: Real> State<T> {
    /// The attitude, body to world, as (w, x, y, z). It is continuous, so w may be negative.
    pub fn quaternion(&self) -> [T; 4] {
        let halves = [self.phi * 0.5, self.theta * 0.5, self.psi * 0.5];
        let ([sr, sp, sy], [cr, cp, cy]) = T::sines_and_cosines(halves);
        [
            cr * cp * cy + sr * sp * sy,
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
        ]
    }
}

impl State {
    /// The state of a vehicle at rest in this pose, with an empty ballast tank.
    pub fn from_pose(position: Vector3<f64>, attitude: UnitQuaternion<f64>) -> Self {
        // The sum and difference of roll and yaw stay well defined up to the vertical.
        let (w, x, y, z) = (attitude.w, attitude.i, attitude.j, attitude.k);
        let (half_sum, half_difference) = (Real::atan2(x + z, w - y), Real::atan2(x - z, w + y));
        let length = |a: f64, b: f64| (a * a + b * b).sqrt();
        let from_nadir = 2.0 * Real::atan2(length(w + y, x - z), length(w - y, x + z));
        let wrapped = |angle: f64| Real::atan2(Real::sin(angle), Real::cos(angle));
        Self {
            x: position.x,
            y: position.y,
            z: position.z,
            phi: wrapped(half_sum + half_difference),
            theta: from_nadir - std::f64::consts::FRAC_PI_2,
            psi: wrapped(half_sum - half_difference),
            ..Self::default()
        }
    }
}
