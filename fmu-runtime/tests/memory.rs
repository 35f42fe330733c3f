//! What an instance allocates, counted by the allocator.

mod support;

use support::counting::{ALLOCATIONS, Counting, LIVE_BYTES};
use support::{Fmu, MODELS, RUDDER, reference};
use {
    ball as _, motor as _, pack as _, pendulum as _, rectifier as _, servo as _, thermostat as _,
};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn set_step_and_get_never_allocate() {
    for (model, vibration) in MODELS.iter().zip([false; 3]).chain([(&MODELS[2], true)]) {
        let mut fmu = Fmu::new(model.name);
        if vibration {
            fmu.switch("enableRotorVibration", 1).unwrap();
        }
        fmu.start();
        let before = ALLOCATIONS.get();
        for index in 0..500 {
            fmu.set(model.input, model.drive * f64::from(index % 2)).and(fmu.step(0.005)).unwrap();
            model
                .outputs
                .iter()
                .chain(model.parameters)
                .for_each(|name| assert!(fmu.get(name).is_ok()));
            if model.name == "rudder" {
                fmu.set("external_torque", f64::from(index)).unwrap();
            }
        }
        assert_eq!(ALLOCATIONS.get(), before, "{}", model.name);
    }
}

#[test]
fn events_rollbacks_roots_and_the_implicit_method_leave_a_step_without_allocation() {
    let solving = [("pack", 10.0), ("pendulum", 0.1), ("rectifier", 0.003)];
    for (model, step) in [("ball", 0.1), ("thermostat", 30.0), ("motor", 0.01), ("servo", 0.01)]
        .into_iter()
        .chain(solving)
    {
        let mut fmu = Fmu::started(model);
        fmu.restore(fmu.snapshot()).unwrap();
        let before = ALLOCATIONS.get();
        (0..50).for_each(|_| fmu.step(step).unwrap());
        assert_eq!(ALLOCATIONS.get(), before, "{model}");
    }
}

#[test]
fn ten_million_steps_take_no_memory() {
    let (mut fmu, input, outputs) =
        (Fmu::started("rudder"), reference(RUDDER.input), RUDDER.outputs.map(reference));
    let before = ALLOCATIONS.get();
    for index in 0..10_000_000 {
        fmu.set_all(&[input], &[f64::from(index % 200 - 100)]).unwrap();
        fmu.step(0.001).and(fmu.get_all(&outputs, &mut [0.0; 2])).unwrap();
    }
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn an_instance_takes_under_64_kb_and_frees_all_of_it_with_its_snapshots() {
    drop(Fmu::new("auv"));
    for model in MODELS {
        let before = LIVE_BYTES.get();
        let fmu = Fmu::started(model.name);
        let taken = LIVE_BYTES.get() - before;
        fmu.snapshot();
        drop(fmu);
        assert_eq!(LIVE_BYTES.get(), before);
        println!("{}: {taken} bytes", model.name);
        assert!(taken < 64_000);
    }
}
