//! What later releases must keep. Add to the pinned files; never change what is in them.

use std::fs;

use test_harness::{Simulation, compare};

use crate::reference::{Case, case};
use crate::{FMUS, open, test_data};

#[test]
fn names_value_references_and_tokens_stay() {
    for name in FMUS.into_iter().chain(["rdd2-hil"]) {
        let fmu = open(name);
        let pinned = fs::read_to_string(test_data(&format!("pinned/{name}.references"))).unwrap();
        let mut lines = pinned.lines();
        assert_eq!(lines.next(), Some(fmu.description().instantiation_token.as_str()));
        for (reference, variable) in lines.map(|line| line.split_once(' ').unwrap()) {
            let found =
                fmu.description().variable(variable).map(|it| it.value_reference.to_string());
            assert_eq!(found.as_deref(), Some(reference), "{variable} of {name}");
        }
    }
}

#[test]
fn states_of_format_1_finish_their_reference_case() {
    for (name, label, time) in [
        ("rudder", "rudder-deadband", 7.0),
        ("auv", "auv-dive", 20.0),
        ("rdd2", "rdd2-vibration", 0.1),
        ("rdd2-arrays", "rdd2-tilted-landing", 0.42),
    ] {
        let Case { simulation, mut expected, tolerance } = case(label);
        let initial_state = fs::read(test_data(&format!("pinned/{label}.v1.state"))).ok();
        let resumed = Simulation { initial_state, start_values: Vec::new(), ..simulation };
        let result = resumed.run(&open(name)).unwrap();
        assert_eq!(result.times[0], time);
        let passed = expected.times.len() - result.times.len();
        expected.times.drain(..passed);
        expected.columns.iter_mut().for_each(|column| drop(column.values.drain(..passed)));
        let comparison = compare(&result, &expected, tolerance).unwrap();
        assert!(comparison.passed(), "{label}: {comparison}");
    }
}
