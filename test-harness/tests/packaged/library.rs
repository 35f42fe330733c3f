//! What only the library can do.

use test_harness::{Distribution, Fit, Outcome, Simulation, Sweep, Table};

use crate::open;

#[test]
fn a_snapshot_does_not_pass_to_a_later_instance() {
    let fmu = open("rudder");
    let snapshot = fmu.instantiate().unwrap().snapshot().unwrap();
    let error = fmu.instantiate().unwrap().restore(&snapshot).unwrap_err();
    assert!(error.to_string().contains("another instance's"));
}

#[test]
fn a_run_can_be_stepped_past_its_stop_time_unless_that_is_declared() {
    let fmu = open("rudder");
    let simulation = Simulation { stop_time: Some(1.0), ..Simulation::default() };
    assert!(simulation.start(&fmu).unwrap().instance.step(2.0).is_err());
    assert!(simulation.start_open_ended(&fmu).unwrap().instance.step(2.0).is_ok());
}

#[test]
fn a_study_in_child_processes_gives_the_outcomes_of_single_runs() {
    let start_values = vec![("pwm_pct".into(), "50".into())];
    let sweep = Sweep {
        simulation: Simulation { start_values, stop_time: Some(1.0), ..Simulation::default() },
        distributions: vec![("friction".into(), Distribution::LogUniform(1.0..9.0))],
        draws: Some(20),
        threads: 3.try_into().ok(),
        ..Sweep::default()
    };
    let (fmu, mut outcomes) = (open("rudder"), Vec::new());
    let study = sweep.plan(&fmu).unwrap();
    study
        .run(|outcome| {
            outcomes.push(outcome);
            Ok(())
        })
        .unwrap();
    assert_eq!(outcomes, (0..20).map(|run| study.outcome(run)).collect::<Vec<Outcome>>());
    assert!(outcomes.iter().all(|outcome| outcome.error.is_none()));
}

#[test]
fn a_fit_in_child_processes_finds_the_friction_of_a_steady_rate() {
    let mut fit = Fit::default();
    fit.free = vec!["friction".into()];
    let log = Table::parse("time,pwm_pct,angular_vel_dps\n0,10,0\n8,10,0.96\n9,10,0.96").unwrap();
    let fitted = fit.run(&open("rudder"), &log).unwrap();
    // The command is raised to 12%, and the gain is 0.2.
    assert!((fitted.values[0].1 - 12.0 * 0.2 / 0.96).abs() < 1e-6, "{fitted:?}");
}
