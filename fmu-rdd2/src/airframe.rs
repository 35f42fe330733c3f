//! The rigid body, its rotors and its legs.

use fmu_runtime::{Real, select};
use nalgebra::{Matrix3, Vector3, Vector4};

use crate::attitude::{quaternion_rate, rotation};
use crate::{Body, Inertial, Rdd2};

/// The signs of x and y at the four corners, in rotor order.
pub const FORWARD: [f64; 4] = [1.0, -1.0, -1.0, 1.0];
pub const LEFT: [f64; 4] = [-1.0, -1.0, 1.0, 1.0];

/// A force and a moment about the centre, in the body frame.
pub struct Wrench<T> {
    pub force: Vector3<T>,
    pub moment: Vector3<T>,
}

/// One value for each corner: `size` with that corner's sign.
#[inline(always)]
pub fn signed<T: Real>(signs: [f64; 4], size: T) -> Vector4<T> {
    Vector4::new(size * signs[0], size * signs[1], size * signs[2], size * signs[3])
}

/// One value for each corner, from its index. Unlike nalgebra's `map`, this is always inlined.
#[inline(always)]
fn corners<T: Real>(value: impl Fn(usize) -> T) -> Vector4<T> {
    Vector4::new(value(0), value(1), value(2), value(3))
}

/// The sum over the corners, in pairs so that mirror images cancel exactly.
#[inline(always)]
pub fn total<T: Real>(corners: Vector4<T>) -> T {
    (corners.x + corners.z) + (corners.y + corners.w)
}

impl<T: Real> Rdd2<T> {
    /// The rates of the body, and what an ideal IMU on it senses.
    #[inline(always)]
    pub(crate) fn body_rates(&self, body: &Body<T>) -> (Body<T>, Inertial<T>) {
        let Body { velocity, body_rate, attitude, .. } = body;
        let rotor_speed = self.rotor_accelerations(&body.rotor_speed);
        let rotation = rotation(attitude);
        let Wrench { force, moment } = self.wrench(body, &rotation);
        let specific_force = force * self.derived.per_mass;
        let up = rotation.row(2).transpose();
        let gyroscopic = body_rate.cross(&self.airframe.inertia.component_mul(body_rate));
        let rates = Body {
            rotor_speed,
            attitude: quaternion_rate(attitude, body_rate),
            position: rotation * velocity,
            velocity: specific_force - (up * self.gravity + body_rate.cross(velocity)),
            body_rate: (moment - gyroscopic).component_mul(&self.derived.per_inertia),
        };
        (rates, Inertial { gyro: *body_rate, accel: specific_force })
    }

    /// A first-order lag that is faster up than down, with a smooth change between the two.
    #[inline(always)]
    fn rotor_accelerations(&self, speeds: &Vector4<T>) -> Vector4<T> {
        let squared_width = self.airframe.spin_blend_width.squared();
        // An importer's command holds through a step, so it can't reach a limit within one.
        let commands = T::unwatched(
            #[inline(always)]
            || corners(|rotor| self.motor[rotor].clamp(0.0, 1.0 - self.disturbance.sag)),
        );
        corners(|rotor| {
            let error = self.omega_max * commands[rotor] - speeds[rotor];
            let blend = self.derived.spin_spread * error.squared();
            // The quotient is a rounded `abs` of the error, which has no peak to search for.
            self.derived.spin_mean * error
                + T::unwatched(|| blend / (error.squared() + squared_width).sqrt())
        })
    }

    /// Everything that acts on the body but gravity.
    #[inline(always)]
    pub(crate) fn wrench(&self, body: &Body<T>, rotation: &Matrix3<T>) -> Wrench<T> {
        let (legs, outside) = (self.ground_reaction(body), &self.disturbance);
        let thrusts = corners(|rotor| {
            self.thrust_coefficient
                * outside.effectiveness[rotor]
                * body.rotor_speed[rotor].squared()
        });
        let in_body = |world: Vector3<T>| rotation.transpose() * world;
        let airspeed = body.velocity - in_body(outside.wind + outside.gust);
        let effect =
            |row| total(self.rotor_effectiveness.row(row).transpose().component_mul(&thrusts));
        // The small term keeps the speed differentiable at rest.
        let speed = T::unwatched(|| (airspeed.dot(&airspeed) + 1e-12).sqrt());
        let drag = self.derived.quadratic_drag * speed + self.airframe.linear_drag;
        let force =
            Vector3::z() * total(thrusts) - drag.component_mul(&airspeed) + in_body(outside.force);
        let moment = Vector3::new(effect(1), effect(2), effect(3))
            + self.derived.rate_damping.component_mul(&body.body_rate)
            + outside.moment;
        Wrench { force: force + legs.force, moment: moment + legs.moment }
    }

    /// What the ground does to the feet. Each `Vector4` has one lane for each foot.
    #[inline(always)]
    fn ground_reaction(&self, body: &Body<T>) -> Wrench<T> {
        if body.position.z >= self.derived.leg_reach {
            return Wrench { force: Vector3::zeros(), moment: Vector3::zeros() };
        }
        let legs = &self.airframe;
        let up = rotation(&body.attitude).row(2).transpose();
        let centre_height = body.position.z - up.z * legs.leg_length;
        let (x, y) = (signed(FORWARD, legs.leg_offset_x), signed(LEFT, legs.leg_offset_y));
        let (v, omega, z) = (&body.velocity, &body.body_rate, -legs.leg_length);
        let height = (x * up.x + y * up.y).add_scalar(centre_height);
        let foot_velocity = [
            (y * -omega.z).add_scalar(v.x + omega.y * z),
            (x * omega.z).add_scalar(v.y - omega.x * z),
            (y * omega.x - x * omega.y).add_scalar(v.z),
        ];
        let climb = foot_velocity[0] * up.x + foot_velocity[1] * up.y + foot_velocity[2] * up.z;
        let touching = corners(|foot| select(height[foot], T::one(), T::zero()));
        let spring = height * -legs.leg_stiffness - climb * legs.leg_damping;
        let push = corners(|foot| spring[foot].max(0.0));

        // Friction acts on the whole velocity, and its vertical part is given back. That keeps the
        // force in the body frame, and saves two rotations for each foot.
        let vertical = (push + climb * legs.leg_friction).component_mul(&touching);
        let friction = touching * legs.leg_friction;
        let along =
            |axis: usize| vertical * up[axis] - friction.component_mul(&foot_velocity[axis]);
        let (fx, fy, fz) = (along(0), along(1), along(2));
        let force = Vector3::new(total(fx), total(fy), total(fz));
        let moment = Vector3::new(
            total(y.component_mul(&fz)) - z * force.y,
            z * force.x - total(x.component_mul(&fz)),
            total(x.component_mul(&fy) - y.component_mul(&fx)),
        );
        Wrench { force, moment }
    }
}
