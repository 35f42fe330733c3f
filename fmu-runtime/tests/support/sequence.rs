//! Turns any bytes into calls, and checks each answer against the standard's state table.

use fmu_runtime::ffi::*;

use super::{Fmu, MODELS, Model, reference, reseal};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Instantiated,
    Initialization,
    Step,
    Terminated,
}
use Mode::*;

const ANY: &[Mode] = &[Instantiated, Initialization, Step, Terminated];
const SETTABLE: &[Mode] = &[Instantiated, Initialization, Step];
const NEVER: &[Mode] = &[];

struct Script<'a>(&'a [u8]);

impl Script<'_> {
    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    fn number(&mut self) -> f64 {
        match self.byte() % 4 {
            0 => f64::from_bits(u64::from_le_bytes([(); 8].map(|()| self.byte()))),
            1 => self.pick(&[
                0.0,
                -1.0,
                1e-300,
                1e300,
                f64::NAN,
                f64::INFINITY,
                std::f64::consts::FRAC_PI_2,
            ]),
            _ => f64::from(self.byte()) / 16.0,
        }
    }
}

/// Returns how many steps succeeded.
pub fn play(bytes: &[u8]) -> usize {
    let mut script = Script(bytes);
    let model = &MODELS[usize::from(script.byte()) % MODELS.len()];
    let (mut fmu, mut mode, mut steps) = (Fmu::new(model.name), Instantiated, 0);
    let mut snapshots = Vec::new();
    // With odd values about, a legal call may fail too. Without them it may not.
    let mut odd = false;
    while !script.0.is_empty() {
        let (mut next, handle) = (mode, fmu.handle);
        let (allowed, outcome) = match script.byte() % 24 {
            0..=2 => {
                next = Initialization;
                (&[Instantiated][..], fmu.enter(script.pick(&[0.0, -3.0, 1e6]), None))
            }
            3..=5 => {
                next = Step;
                (&[Initialization][..], fmu.exit())
            }
            6..=9 => {
                let outcome = fmu.step(script.pick(&[1e-9, 0.000625, 0.02]));
                steps += usize::from(outcome.is_ok());
                (&[Step][..], outcome)
            }
            10 => (SETTABLE, fmu.set(model.input, model.drive)),
            11 => {
                odd = true;
                (SETTABLE, fmu.set(model.input, script.number()))
            }
            12 => {
                odd = true;
                (
                    &[Instantiated, Initialization][..],
                    fmu.set(script.pick(model.parameters), script.number()),
                )
            }
            13 => {
                (ANY, fmu.get(script.pick(&model.outputs)).map(|value| assert!(value.is_finite())))
            }
            14 => (
                &ANY[1..],
                fmu.slope(model.outputs[0], model.input).map(|it| assert!(it.is_finite())),
            ),
            15 => {
                next = Terminated;
                (&[Step][..], fmu.outcome(unsafe { fmi3Terminate(handle) }))
            }
            16 | 17 => {
                fmu.reset();
                (next, odd) = (Instantiated, false);
                (ANY, Ok(()))
            }
            18 => {
                snapshots.push((fmu.snapshot(), mode, odd));
                (ANY, Ok(()))
            }
            19 | 20 if !snapshots.is_empty() => {
                let state;
                (state, next, odd) = script.pick(&snapshots);
                (ANY, fmu.restore(state))
            }
            21 => (ANY, fmu.load(&fmu.save())),
            22 if model.name == "rdd2" => (
                &[Instantiated, Initialization][..],
                fmu.switch("enableRotorVibration", script.byte()),
            ),
            _ => (NEVER, wrong_call(&mut fmu, model, &mut script)),
        };
        let legal = allowed.contains(&mode);
        assert!(outcome.is_ok() == legal || legal && odd, "{outcome:?} in {mode:?}");
        mode = if outcome.is_ok() { next } else { Terminated };
    }
    steps
}

fn wrong_call(fmu: &mut Fmu, model: &Model, script: &mut Script) -> super::Outcome {
    match script.byte() % 6 {
        0 => fmu.step(script.pick(&[0.0, -1.0, f64::NAN, 1e15])),
        1 => fmu.set(model.outputs[0], 0.0),
        2 => fmu.get_all(&[reference(model.input)], &mut [0.0; 2]),
        3 => fmu.get("no such variable").map(drop),
        4 => fmu.restore(std::ptr::without_provenance_mut(script.byte().into())),
        _ => fmu.outcome(unsafe { fmi3EnterEventMode(fmu.handle) }),
    }
}

/// Edits a saved state as the bytes say. It must be refused, unless it was also resealed or the
/// edits came to nothing. A state that is taken must then behave.
pub fn damage(bytes: &[u8]) {
    let mut script = Script(bytes);
    let model = &MODELS[usize::from(script.byte()) % MODELS.len()];
    let mut fmu = Fmu::started(model.name);
    fmu.step(0.001).unwrap();
    let (intact, forged) = (fmu.save(), script.pick(&[false, true]));
    let mut state = intact.clone();
    while !script.0.is_empty() && !state.is_empty() {
        let place = usize::from(u16::from_le_bytes([script.byte(), script.byte()])) % state.len();
        match script.byte() % 8 {
            0 => state.truncate(place),
            1 => state.insert(place, script.byte()),
            2 => drop(state.drain(place..state.len().min(place + 12))),
            _ => state[place] ^= script.byte(),
        }
    }
    if forged {
        reseal(&mut state);
    }
    if fmu.load(&state).is_ok() {
        assert!(forged || state == intact);
        let _ = fmu.step(0.001);
        assert!(model.outputs.iter().flat_map(|name| fmu.get(name)).all(f64::is_finite));
    }
}
