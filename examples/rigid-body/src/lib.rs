//! A rigid body that turns under a torque, written with nalgebra's quaternions and solvers.

use fmu_runtime::nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector3, Vector4};
use fmu_runtime::{Algebra, Plant, Result, Variables, ensure};

/// The torque and the inertia.
#[derive(Variables)]
pub struct Body<T = f64> {
    /// Torque, in world axes.
    #[input(unit = "N.m")]
    pub torque: Vector3<T>,
    /// Inertia, in body axes.
    #[parameter(unit = "kg.m2", start = [[1.0, 0.1, 0.0], [0.1, 2.0, 0.2], [0.0, 0.2, 3.0]])]
    pub inertia: Matrix3<T>,
}

/// How it lies, and how it turns.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Attitude, body to world, as (x, y, z, w).
    #[output(start = [0.0, 0.0, 0.0, 1.0], nominal = 1.0)]
    pub attitude: Vector4<T>,
    /// Angular velocity, in body axes.
    #[output(unit = "rad/s", start = [0.1, 2.0, 0.1])]
    pub rate: Vector3<T>,
}

/// What a torque changes.
#[derive(Variables)]
pub struct Outputs<T = f64> {
    /// Angular momentum, in world axes.
    #[output(unit = "N.m.s")]
    pub momentum: Vector3<T>,
}

impl<T: Algebra> Plant<T> for Body<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    fn check(&self) -> Result {
        ensure!(self.inertia.cholesky().is_some(), "the inertia must be positive definite");
        Ok(())
    }

    fn rates(&self, &State { attitude, rate }: &State<T>, _time: T) -> State<T> {
        let attitude = Quaternion::from(attitude);
        let torque = UnitQuaternion::from_quaternion(attitude).inverse() * self.torque;
        let unbalanced = torque - rate.cross(&(self.inertia * rate));
        State {
            attitude: (attitude * Quaternion::from_imag(rate)).half().coords,
            rate: self.inertia.lu().solve(&unbalanced).unwrap_or_else(Vector3::zeros),
        }
    }

    fn outputs(&self, state: &State<T>, _time: T) -> Outputs<T> {
        let attitude = UnitQuaternion::from_quaternion(state.attitude.into());
        Outputs { momentum: attitude * (self.inertia * state.rate) }
    }
}

fmu_runtime::export!(Body);
