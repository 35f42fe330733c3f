//! The rudder steering the underwater vehicle: two plants as the parts of a third.

use fmu_auv::Auv;
use fmu_rudder::Rudder;
use fmu_runtime::{Part, Plant, Real, Variables};

/// The two parts. It has no state of its own.
#[derive(Variables)]
pub struct Boat<T: Real = f64> {
    /// The steering gear.
    #[part]
    pub rudder: Part<Rudder<T>>,
    /// The vehicle.
    #[part]
    pub auv: Part<Auv<T>>,
}

impl<T: Real> Plant<T> for Boat<T> {
    type State = ();
    type Outputs = ();

    fn wire(&mut self, _state: &(), _time: T) {
        self.auv.inputs.rudder_rad = self.rudder.state.angle_deg.to_radians();
    }
}

fmu_runtime::export!(Boat);
