//! What only the library can do.

use test_harness::{Distribution, Outcome, Simulation, Sweep};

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
    let goes_on = |declares_stop_time| {
        let simulation =
            Simulation { stop_time: Some(1.0), declares_stop_time, ..Simulation::default() };
        simulation.start(&fmu).unwrap().instance.step(2.0).is_ok()
    };
    assert_eq!([false, true].map(goes_on), [true, false]);
}

#[test]
fn a_study_on_threads_gives_the_outcomes_of_single_runs() {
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
