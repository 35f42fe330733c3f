use std::ptr::{null, null_mut};

use fmu_runtime::{Plant, Real, Variables};

use crate::support::c_api::*;
use crate::support::{CallResult, Fmu, Kind, MODELS, reference};

#[track_caller]
pub fn assert_refused<T>(outcome: CallResult<T>, reason: &str) {
    let logged = outcome.err().expect("the call must fail");
    assert!(logged.contains(reason), "{logged}");
}

#[test]
fn each_wrong_call_gives_its_reason_and_a_snapshot_recovers() {
    type Call = fn(&mut Fmu) -> CallResult;
    let calls: [(Call, &str); 17] = [
        (|it| it.exit(), "fmi3ExitInitializationMode: not allowed in Step Mode"),
        (|it| it.set_all(&[7], &[0.0]), "unknown value reference 7"),
        (|it| it.set("angle_deg", 0.0), "angle_deg is read-only"),
        (|it| it.set_all(&[0], &[0.0]), "time is read-only"),
        (|it| it.set("inertia", 2.0), "inertia can only be set until initialization ends"),
        (
            |it| it.set("friction", -1.0),
            "friction is -1.0, but must be a finite number of at least 0",
        ),
        (|it| it.set("pwm_pct", 1.0).and(it.set("pwm_pct", f64::NAN)), "pwm_pct is NaN"),
        (|it| it.set("at_end_stop", 1.0), "at_end_stop is a Boolean"),
        (|it| it.set_all(&[reference("pwm_pct")], &[1.0, 2.0]), "nValues is 2"),
        (|it| it.step(0.0), "must be above 0"),
        (|it| it.step(f64::NAN), "the step is NaN"),
        (|it| it.step(1e15), "limit of 100000 s"),
        (|it| it.step(10.1), "past the stop time 10"),
        (|it| it.slope("angle_deg", "effective_pwm_pct").map(drop), "no known"),
        (|it| it.result_of(unsafe { fmi3GetFloat64(it.handle, null(), 1, &mut 0.0, 1) }), "NULL"),
        (
            |it| it.result_of(unsafe { fmi3GetInt32(it.handle, &0, 1, &mut 0, 1) }),
            "no variables of this type",
        ),
        (|it| it.result_of(unsafe { fmi3SetTime(it.handle, 0.0) }), "no Model Exchange"),
    ];
    let mut fmu = Fmu::new("rudder");
    fmu.enter(0.0, Some(10.0)).and(fmu.exit()).unwrap();
    let healthy = fmu.snapshot();
    for (call, reason) in calls {
        assert_refused(call(&mut fmu), reason);
        assert_refused(fmu.step(0.1), "Terminated");
        fmu.restore(healthy).and(fmu.step(0.1)).and(fmu.restore(healthy)).unwrap();
    }
}

#[test]
fn instantiation_fails_with_a_reason() {
    assert_refused(Fmu::instantiate(Kind::Steps, c"a", c"#1"), "instantiationToken is \"##1\"");
    assert_refused(Fmu::instantiate(Kind::Steps, c" ", c"#1"), "blank");
}

#[test]
fn empty_lists_and_null_instances_do_no_harm() {
    let fmu = Fmu::started("auv");
    unsafe {
        assert_eq!(fmi3GetFloat64(fmu.handle, null(), 0, null_mut(), 0), Status::Ok);
        assert_eq!(fmi3SetString(fmu.handle, null(), 0, null(), 0), Status::Ok);
        assert_eq!(fmi3FreeFMUState(fmu.handle, &mut null_mut()), Status::Ok);
        assert_eq!(fmi3Reset(null_mut()), Status::Error);
        fmi3FreeInstance(null_mut());
    }
}

#[test]
fn a_refused_batch_sets_nothing() {
    let fmu = Fmu::started("rudder");
    let references = ["pwm_pct", "external_torque", "friction"].map(reference);
    assert_refused(fmu.set_all(&references, &[50.0, 1.0, -1.0]), "friction");
    assert_eq!((fmu.get("pwm_pct"), fmu.get("external_torque")), (Ok(0.0), Ok(0.0)));
}

#[test]
fn a_rule_across_parameters_waits_for_the_end_of_initialization() {
    let mut fmu = Fmu::new("rudder");
    fmu.set("initial_angle_deg", 40.0).and(fmu.set("max_angle_deg", 45.0)).unwrap();
    fmu.start();
    fmu.reset();
    fmu.set("initial_angle_deg", 40.0).and(fmu.enter(0.0, None)).unwrap();
    assert_refused(fmu.exit(), "initial_angle_deg is 40");
}

#[test]
fn rounding_in_the_clock_is_forgiven_but_a_gap_is_not() {
    for model in MODELS {
        for (start, step) in [(0.0, 0.1), (1e6, 0.000625), (-5.0, 1e-7)] {
            let mut fmu = Fmu::new(model.name);
            fmu.enter(start, Some(start + 600.0 * step)).and(fmu.exit()).unwrap();
            let beginning = fmu.snapshot();
            for multiplied in [true, false] {
                for index in 0..600 {
                    fmu.time = if multiplied { start + f64::from(index) * step } else { fmu.time };
                    fmu.step(step).unwrap();
                }
                assert_refused(fmu.step(step), "past the stop time");
                fmu.restore(beginning).unwrap();
            }
            fmu.time += 0.5 * step;
            assert_refused(fmu.step(step), "but the FMU is at");
        }
    }
}

#[test]
fn each_log_category_obeys_its_switch_until_a_reset() {
    let mut fmu = Fmu::started("auv");
    assert!(fmu.log.borrow().is_empty());
    let switch = |fmu: &Fmu, on: bool, name: &std::ffi::CStr| {
        fmu.result_of(unsafe { fmi3SetDebugLogging(fmu.handle, on, 1, &name.as_ptr()) })
    };
    switch(&fmu, true, c"logEvents").and(switch(&fmu, false, c"logStatusError")).unwrap();
    fmu.restore(fmu.snapshot()).unwrap();
    assert_eq!(unsafe { fmi3ExitInitializationMode(fmu.handle) }, Status::Error);
    assert_eq!(fmu.log.take(), ["at t = 0, now in Step Mode"]);
    fmu.reset();
    assert!(fmu.log.borrow().is_empty());
    assert_refused(switch(&fmu, true, c"logNothing"), "unknown log category");
}

#[test]
fn values_below_an_advised_minimum_are_still_taken() {
    let fmu = Fmu::new("rudder");
    fmu.set("inertia", 1e-6).unwrap();
    assert_refused(fmu.set("inertia", 0.0), "above 0");
}

#[derive(Variables)]
struct Fragile<T> {
    /// Panics when above 1.
    #[input]
    load: T,
    /// May not pass `high`.
    #[tunable]
    low: T,
    /// May not pass `low`.
    #[tunable(start = 1.0)]
    high: T,
    /// Their difference.
    #[calculated]
    width: T,
}

#[derive(Variables)]
struct Inverse<T> {
    /// Infinite without a load.
    #[output]
    inverse: T,
}

#[derive(Variables)]
struct Age<T> {
    /// Leaves its range after 10 s.
    #[output(max = 10.0)]
    age: T,
}

impl<T: Real> Plant<T> for Fragile<T> {
    type State = Age<T>;
    type Outputs = Inverse<T>;

    fn calculate(&mut self) {
        self.width = self.high - self.low;
    }

    fn check(&self) -> fmu_runtime::Result {
        fmu_runtime::ensure!(self.width > 0.0, "low must be below high");
        Ok(())
    }

    fn rates(&self, _: &Age<T>, _: T) -> Age<T> {
        assert!(self.load <= 1.0, "overloaded");
        Age { age: T::one() }
    }

    fn outputs(&self, _: &Age<T>, _: T) -> Inverse<T> {
        Inverse { inverse: T::one() / self.load }
    }
}

fmu_runtime::export!(Fragile);

#[test]
fn a_panic_is_an_error_that_reset_recovers_from() {
    let mut fmu = Fmu::started("runtime");
    fmu.set("load", 2.0).unwrap();
    assert_refused(fmu.step(1.0), "the model panicked: overloaded");
    fmu.reset();
    fmu.start();
    fmu.step(1.0).unwrap();
}

#[test]
fn a_state_that_leaves_its_range_gives_the_status_warning() {
    let fmu = Fmu::started("runtime");
    let (mut ignored, mut time) = (false, 0.0);
    let flag = &raw mut ignored;
    let status = unsafe { fmi3DoStep(fmu.handle, 0.0, 20.0, true, flag, flag, flag, &mut time) };
    assert_eq!((status, time), (Status::Warning, 20.0));
    assert!(fmu.log.take()[0].starts_with("age is"));
}

#[test]
fn an_output_that_is_not_finite_is_an_error() {
    assert_refused(Fmu::started("runtime").get("inverse"), "inverse is inf");
}

#[test]
fn tunables_that_break_a_rule_together_are_undone() {
    let fmu = Fmu::started("runtime");
    fmu.set_all(&["low", "high"].map(reference), &[5.0, 7.0]).unwrap();
    assert_refused(fmu.set("low", 8.0), "low must be below high");
    assert_eq!((fmu.get("low"), fmu.get("width")), (Ok(5.0), Ok(2.0)));
}
