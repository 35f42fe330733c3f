//! What the descriptions say.

use test_harness::Simulation;
use test_harness::model_description::{Causality, VariableType};

use crate::{FMUS, open};

#[test]
fn every_variable_is_a_described_float_or_boolean_and_every_unit_has_a_base() {
    for fmu in FMUS.map(open) {
        for variable in &fmu.description().model_variables {
            assert!(matches!(
                variable.variable_type,
                VariableType::Float64 | VariableType::Boolean
            ));
            assert!(
                variable.description.as_ref().is_some_and(|text| text.len() > 2),
                "{}",
                variable.name
            );
        }
        assert!(fmu.description().unit_definitions.iter().all(|unit| unit.base_unit.is_some()));
    }
}

#[test]
fn only_the_outputs_that_feed_through_depend_on_an_input() {
    let expected: [&[&str]; 4] = [
        &["effective_pwm_pct <- pwm_pct"],
        &[
            "steady_speed <- propeller_rpm",
            "lat_turn_radius <- rudder_rad",
            "elev_turn_radius <- elevator_rad",
        ],
        &[],
        &[],
    ];
    for (fmu, expected) in FMUS.map(open).iter().zip(expected) {
        let variable = |reference| fmu.description().variable_at(reference).unwrap();
        let mut found = Vec::new();
        for output in &fmu.description().model_structure.outputs {
            let knowns = output.dependencies.as_ref().unwrap().iter().map(|&known| variable(known));
            let inputs = knowns.filter(|known| known.causality == Causality::Input);
            found.extend(inputs.map(|input| {
                format!("{} <- {}", variable(output.value_reference).name, input.name)
            }));
        }
        assert_eq!(found, expected);
    }
}

#[test]
fn the_legs_count_as_dependencies_although_the_vehicle_starts_in_the_air() {
    let fmu = open("rdd2-arrays");
    let reference = |name| fmu.description().variable(name).unwrap().value_reference;
    let mut outputs = fmu.description().model_structure.outputs.iter();
    let force = outputs
        .find(|it| it.value_reference == reference("imu.specificForceBodyFlu_m_s2"))
        .unwrap();
    for known in [
        "airframe.legStiffness_N_m",
        "state.positionWorldEnu_m",
        "enableRotorVibration",
        "bladeCount",
    ] {
        assert!(force.dependencies.as_ref().unwrap().contains(&reference(known)), "{known}");
    }
}

#[test]
fn writing_the_start_values_back_changes_nothing() {
    for fmu in FMUS.map(open) {
        let variables = fmu.description().model_variables.iter();
        let settable =
            variables.filter(|it| matches!(it.causality, Causality::Parameter | Causality::Input));
        let start_values =
            settable.map(|it| (it.name.clone(), it.start.clone().unwrap())).rev().collect();
        let rewritten = Simulation { start_values, ..Simulation::default() };
        assert_eq!(rewritten.run(&fmu).unwrap(), Simulation::default().run(&fmu).unwrap());
    }
}
