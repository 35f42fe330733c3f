use crate::support::c_api::fmi3GetFMUState;
use crate::support::{Fmu, MODELS, Model, reference, reseal};

fn run(fmu: &mut Fmu, model: &Model, steps: u32) -> Vec<[u64; 2]> {
    let step = |index| {
        fmu.set(model.input, model.drive * f64::from(index % 3) / 2.0)
            .and(fmu.step(0.013))
            .unwrap();
        model.outputs.map(|name| fmu.get(name).unwrap().to_bits())
    };
    (0..steps).map(step).collect()
}

/// A saved state as a version without these variables would have written it.
fn without(state: &[u8], names: &[&str]) -> Vec<u8> {
    let mut state = state.to_vec();
    for name in names {
        let at = state.windows(4).position(|key| key == reference(name).to_le_bytes()).unwrap();
        state.drain(at..at + 12);
    }
    reseal(&mut state);
    state
}

#[test]
fn a_restored_run_has_the_bits_of_an_unbroken_one() {
    for model in &MODELS {
        // For the RDD2 these fall before, during and after its touchdown.
        for steps in [0, 5, 40] {
            let mut fmu = Fmu::new(model.name);
            if model.name == "rdd2" {
                fmu.switch("enableRotorVibration", 1).unwrap();
            }
            fmu.start();
            run(&mut fmu, model, steps);
            let (snapshot, bytes) = (fmu.snapshot(), fmu.save());
            let outputs = model.outputs.map(|name| fmu.get(name));
            let unbroken = run(&mut fmu, model, 30);
            fmu.restore(snapshot).unwrap();
            assert_eq!(run(&mut fmu, model, 30), unbroken);

            let mut never_initialized = Fmu::new(model.name);
            never_initialized.load(&bytes).unwrap();
            assert_eq!(model.outputs.map(|name| never_initialized.get(name)), outputs);
            assert_eq!(run(&mut never_initialized, model, 30), unbroken);
        }
    }
}

#[test]
fn a_state_holds_the_mode_and_the_stop_time() {
    let mut fmu = Fmu::new("auv");
    fmu.enter(1.0, Some(2.0)).unwrap();
    let mut other = Fmu::started("auv");
    other.load(&fmu.save()).and(other.set("initial.u", 1.0)).and(other.exit()).unwrap();
    assert_eq!(other.get("u"), Ok(1.0));
    assert!(other.step(1.5).unwrap_err().contains("past the stop time 2"));
}

#[test]
fn a_state_from_before_a_variable_was_added_still_loads() {
    let mut fmu = Fmu::new("auv");
    fmu.set("c1", 0.5).and(fmu.set("c13", 0.5)).and(fmu.set("initial.z", 7.0)).unwrap();
    fmu.start();
    fmu.set("pump_rate", 0.01).and(fmu.step(5.0)).unwrap();
    let w = fmu.get("w");
    fmu.load(&without(&fmu.save(), &["c13", "z"])).unwrap();
    assert_eq!(["c1", "c13", "z"].map(|name| fmu.get(name).unwrap()), [0.5, 0.4, 7.0]);
    assert_eq!(fmu.get("w"), w);
}

#[test]
fn bad_bytes_are_refused_with_their_cause() {
    let mut fmu = Fmu::started("rudder");
    let good = fmu.save();
    let edited = |at: usize, seal: bool| {
        let mut bytes = good.clone();
        bytes[at] ^= 2;
        if seal {
            reseal(&mut bytes);
        }
        bytes
    };
    for (bytes, cause) in [
        (Vec::new(), "truncated"),
        (good[..60].to_vec(), "but has 60"),
        (edited(0, false), "not a state of this FMU"),
        (edited(8, true), "format 3"),
        (edited(70, false), "checksum"),
        (edited(good.len() - 16, true), "variables that this version of the FMU lacks"),
        (Fmu::started("auv").save(), "belongs to the model \"auv\""),
    ] {
        let reason = fmu.load(&bytes).unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn handles_are_reused_and_stale_ones_refused() {
    let (mut fmu, other) = (Fmu::started("rudder"), Fmu::started("rudder"));
    let first = fmu.snapshot();
    let mut reused = first;
    fmu.step(1.0).and(fmu.result_of(unsafe { fmi3GetFMUState(fmu.handle, &mut reused) })).unwrap();
    fmu.step(1.0).and(fmu.restore(reused)).unwrap();
    assert_eq!((reused, fmu.time), (first, 1.0));
    assert!(fmu.restore(other.snapshot()).is_err());
    fmu.free(first).unwrap();
    fmu.snapshot();
    assert!(fmu.restore(first).is_err() && fmu.free(first).is_err());
}
