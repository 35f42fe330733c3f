//! Says what build-fmu is doing, on standard error and in line with cargo's own messages.

use crate::plant::Plant;

pub fn say(activity: &str, subject: &str) {
    eprintln!("{activity:>12} {subject}");
}

pub fn names(plants: &[Plant]) -> String {
    Vec::from_iter(plants.iter().map(|plant| plant.package.name.as_str())).join(", ")
}
