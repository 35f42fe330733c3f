//! One event indicator for many switches.
//!
//! FMI wants a fixed number of indicators, but how many switches the equations meet depends on the
//! branches that they take. So an indicator is the distance to the nearest flip since the last event,
//! and is below 0 past that flip.

use crate::numerics::{Switch, SwitchKind};

/// Keeps an indicator off 0, which solvers treat in different ways.
const LEAST_SIZE: f64 = 1e-100;

/// How far the nearest switch is from leaving its branch, and from going `hysteresis` past that.
pub fn margin(switches: &[Switch], branches: &[i64], hysteresis: f64) -> f64 {
    let mut least = 1.0_f64;
    for (switch, &branch) in switches.iter().zip(branches) {
        let distance = match switch.kind {
            SwitchKind::Sign => switch.value.abs(),
            SwitchKind::Floor => {
                let above_floor = switch.value - branch as f64;
                above_floor.min(1.0 - above_floor).abs()
            }
            _ => continue,
        };
        if switch.branch() == branch {
            // A switch that rests on its bound would hide how near the others are.
            least = if distance > 0.0 { least.min(distance + hysteresis) } else { least };
        } else if distance >= hysteresis {
            return (hysteresis - distance).clamp(-1.0 / LEAST_SIZE, -LEAST_SIZE);
        } else {
            least = least.min(hysteresis - distance);
            if switches.len() != branches.len() {
                // Past this flip, the two lists are of different switches.
                return least.max(LEAST_SIZE);
            }
        }
    }
    if switches.len() == branches.len() { least.max(LEAST_SIZE) } else { -1.0 }
}
