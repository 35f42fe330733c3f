//! The FMUs against runs of the original models.

use std::fs;

use serde_json::Value;
use test_harness::{Series, Simulation, Table, Tolerance, compare, linearize};

use crate::{FMUS, open, test_data};

pub struct Case {
    pub simulation: Simulation,
    pub expected: Series,
    pub tolerance: Tolerance,
}

fn json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(test_data(path)).unwrap()).unwrap()
}

fn start_values(values: &Value, prefix: &str) -> Vec<(String, String)> {
    values
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, it)| (format!("{prefix}{name}"), it.to_string()))
        .collect()
}

pub fn case(name: &str) -> Case {
    let (case, folder) =
        (json(&format!("reference/{name}/case.json")), test_data("reference").join(name));
    let simulation = Simulation {
        stop_time: case["stop_time"].as_f64(),
        output_interval: case["step"].as_f64(),
        start_values: start_values(&case["parameters"], ""),
        input: Some(Table::read(folder.join("input.csv")).unwrap()),
        ..Simulation::default()
    };
    let expected = Series::read(folder.join("expected.csv")).unwrap();
    Case { simulation, expected, tolerance: Tolerance::of(case["tolerance"].as_f64().unwrap()) }
}

fn cases_of(fmu: &str) -> Vec<String> {
    let names = fs::read_dir(test_data("reference")).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|name| !name.contains('.'));
    names.filter(|name| name.starts_with(fmu.trim_end_matches("-arrays"))).collect()
}

#[test]
fn every_case_is_within_tolerance_at_several_steps() {
    let mut runs = 0;
    // The rudder's inner 1 ms has to divide the step.
    for (name, divisors) in FMUS.into_iter().zip([&[1, 10][..], &[1, 25], &[1, 4, 7], &[1, 4, 7]]) {
        let fmu = open(name);
        for (label, &divisor) in
            cases_of(name).iter().flat_map(|it| divisors.iter().map(move |by| (it, by)))
        {
            let Case { mut simulation, expected, tolerance } = case(label);
            simulation.output_interval =
                simulation.output_interval.map(|step| step / f64::from(divisor));
            let comparison = compare(&simulation.run(&fmu).unwrap(), &expected, tolerance).unwrap();
            assert!(comparison.passed(), "{label} on {name} at step/{divisor}: {comparison}");
            runs += 1;
        }
    }
    assert_eq!(runs, 40);
}

#[test]
fn steps_as_long_as_the_inputs_allow_reach_the_same_end() {
    for name in ["rudder", "auv", "rdd2"] {
        let fmu = open(name);
        for label in cases_of(name) {
            let Case { mut simulation, mut expected, tolerance } = case(&label);
            simulation.output_interval = simulation.stop_time;
            expected.times.drain(1..expected.times.len() - 1);
            expected
                .columns
                .iter_mut()
                .for_each(|it| drop(it.values.drain(1..it.values.len() - 1)));
            let comparison = compare(&simulation.run(&fmu).unwrap(), &expected, tolerance).unwrap();
            assert!(comparison.passed(), "{label}: {comparison}");
        }
    }
}

#[test]
fn the_two_layouts_give_the_same_bits() {
    for label in cases_of("rdd2") {
        let [scalars, arrays] =
            ["rdd2", "rdd2-arrays"].map(|name| case(&label).simulation.run(&open(name)).unwrap());
        assert_eq!(scalars, arrays, "{label}");
    }
}

#[test]
fn the_auv_linearizes_to_the_reference() {
    let reference = json("reference/auv-linearization.json");
    let start_values =
        [start_values(&reference["state"], "initial."), start_values(&reference["input"], "")];
    let simulation = Simulation { start_values: start_values.concat(), ..Simulation::default() };
    let model = linearize(&open("auv"), &simulation, reference["dt"].as_f64()).unwrap();
    for (name, ours) in
        [("A", model.a), ("B", model.b), ("Ad", model.ad.unwrap()), ("Bd", model.bd.unwrap())]
    {
        let expected =
            serde_json::from_value::<Vec<Vec<f64>>>(reference[name].clone()).unwrap().concat();
        assert_eq!(ours.concat().len(), expected.len());
        let worst =
            ours.concat().iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        println!("{name}: {worst:e}");
        assert!(worst < 1e-10, "{name}");
    }
}
