//! A lithium battery: a voltage that falls with its charge, behind a resistance.

use fmu_rdd2::Rdd2;
use fmu_runtime::{Real, Variables};
use nalgebra::Vector4;

/// A cell's open voltage falls in a line from full to low, and then to 0 over the last of its charge.
const FULL_CELL: f64 = 4.2;
const LOW_CELL: f64 = 3.5;
const LAST_CHARGE: f64 = 0.05;
/// Below this voltage of a cell, the motors no longer reach their top speed.
const WEAK_CELL: f64 = 3.3;

#[derive(Variables)]
pub struct Battery<T = f64> {
    /// Cells in series.
    #[parameter(start = 4.0, whole, min = 1.0)]
    cells: T,
    /// Charge when full, as it is at the start.
    #[parameter(name = "capacity_A_h", unit = "A.h", start = 5.0, above = 0.0, min = 1e-3)]
    capacity: T,
    /// Resistance of the whole battery.
    #[tunable(name = "resistance_Ohm", unit = "Ohm", start = 0.015, min = 0.0)]
    resistance: T,
    /// The rotors' power over that which their motors take.
    #[parameter(name = "motorEfficiency", start = 0.8, above = 0.0, min = 0.01, max = 1.0)]
    efficiency: T,
    /// Power that the electronics take.
    #[parameter(name = "basePower_W", unit = "W", start = 5.0, min = 0.0)]
    base_power: T,
    /// Voltage under load.
    #[output(discrete, name = "voltage_V", unit = "V")]
    voltage: T,
    /// Current.
    #[output(discrete, name = "current_A", unit = "A")]
    pub current: T,
    /// How far the motors' top speed falls short, as a part of it.
    #[internal(discrete)]
    pub sag: T,
}

impl<T: Real> Battery<T> {
    pub fn update(&mut self, vehicle: &Rdd2<T>, speeds: &Vector4<T>, used_charge: T) {
        let charge = (1.0 - used_charge / self.capacity).max(0.0);
        let cell = (charge * (FULL_CELL - LOW_CELL) + LOW_CELL) * (charge / LAST_CHARGE).min(1.0);
        let torque_coefficient =
            vehicle.thrust_coefficient * vehicle.rotor_geometry.torque_ratio.abs();
        let shaft_power =
            speeds.map(|it| it.squared() * it).dot(&vehicle.disturbance.effectiveness)
                * torque_coefficient;
        let (open, power) = (cell * self.cells, shaft_power / self.efficiency + self.base_power);
        // U (open - U) = R P. A load past what the battery can give leaves it at half its open voltage.
        self.voltage =
            (open + (open.squared() - self.resistance * power * 4.0).max(0.0).sqrt()) * 0.5;
        self.current = if self.voltage > 0.0 { power / self.voltage } else { T::zero() };
        if self.resistance > 0.0 {
            self.current = (open - self.voltage) / self.resistance;
        }
        self.sag = (1.0 - self.voltage / (self.cells * WEAK_CELL)).max(0.0);
    }
}
