//! The equations of motion.

use fmu_runtime::{Experiment, Plant, Real};

use crate::{Auv, Inputs, LARGEST_AID, Outputs, State};

/// Within about this angle of the vertical, the rates of roll and yaw stop growing. It bounds the
/// error in attitude, and lets a vehicle that points exactly up or down move off again.
const POLE_WIDTH: f64 = 1e-8;

/// Its slope is continuous at 0, where turn rates hover.
#[inline(always)]
fn signed_square<T: Real>(value: T) -> T {
    T::unwatched(|| value.abs() * value)
}

impl<T: Real> Auv<T> {
    /// The commands within their limits.
    #[inline(always)]
    pub fn saturated_inputs(&self) -> Inputs<T> {
        let (inputs, limit) = (&self.inputs, &self.limit);
        // An importer's command holds through a step, so it can't reach a limit within one.
        let within = |command: T, limit: T| T::unwatched(|| command.clamp(-limit, limit));
        Inputs {
            propeller_rpm: within(inputs.propeller_rpm, limit.propeller_rpm),
            rudder_rad: within(inputs.rudder_rad, limit.rudder_rad),
            elevator_rad: within(inputs.elevator_rad, limit.elevator_rad),
            pump_rate: within(inputs.pump_rate, limit.pump_rate),
        }
    }
}

impl<T: Real> Plant<T> for Auv<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    const EXPERIMENT: Experiment = Experiment { stop_time: 60.0, step: 0.1, tolerance: 4e-8 };

    fn initial_state(&self) -> State<T> {
        self.initial
    }

    #[inline(always)]
    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        let State { phi, theta, psi, u, v, w, p, q, r, delta_m, .. } = *state;
        let Inputs { propeller_rpm: n, rudder_rad, elevator_rad, pump_rate } =
            self.saturated_inputs();
        let ([sin_phi, sin_theta, sin_psi], [cos_phi, cos_theta, cos_psi]) =
            T::sines_and_cosines([phi, theta, psi]);

        // The velocity turned by roll, then pitch; yaw follows below.
        let (right, below) = (v * cos_phi - w * sin_phi, v * sin_phi + w * cos_phi);
        let ahead = u * cos_theta + below * sin_theta;
        let sec_theta = cos_theta / (cos_theta.squared() + POLE_WIDTH * POLE_WIDTH);
        let yaw_rate = (q * sin_phi + r * cos_phi) * sec_theta;
        let ballast = self.gravity * delta_m;
        State {
            x: ahead * cos_psi - right * sin_psi,
            y: ahead * sin_psi + right * cos_psi,
            z: below * cos_theta - u * sin_theta,
            phi: p + yaw_rate * sin_theta,
            theta: q * cos_phi - r * sin_phi,
            psi: yaw_rate,
            u: self.c1 * u + self.c2 * signed_square(u) + self.c3 * signed_square(n)
                - ballast * sin_theta,
            v: self.c11 * v + ballast * cos_theta * sin_phi,
            w: self.c11 * w + ballast * cos_theta * cos_phi,
            p: -self.c13 * p - self.c14 * cos_theta * sin_phi,
            q: self.c4 * q
                + self.c5 * signed_square(q)
                + self.c6 * sin_theta
                + self.c7 * u.squared() * elevator_rad,
            r: self.c8 * r + self.c9 * signed_square(r) + self.c10 * u.squared() * rudder_rad,
            delta_m: pump_rate - delta_m / self.c12,
        }
    }

    fn outputs(&self, state: &State<T>, _time: T) -> Outputs<T> {
        let inputs = self.saturated_inputs();
        let capped = |aid: T| aid.clamp(-LARGEST_AID, LARGEST_AID);
        Outputs {
            quaternion: state.quaternion(),
            steady_speed: capped(self.steady_speed(inputs.propeller_rpm)),
            steady_propeller_rpm: self.steady_propeller_rpm(state.u),
            lat_turn_radius: capped(self.lat_turn_radius(state.u, inputs.rudder_rad)),
            elev_turn_radius: capped(self.elev_turn_radius(state.u, inputs.elevator_rad)),
        }
    }
}
