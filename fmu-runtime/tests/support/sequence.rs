//! Turns any bytes into calls, and checks each answer against the standard's state table.

use servo as _;

use super::c_api::{fmi3EnterConfigurationMode, fmi3Terminate};
use super::{Fmu, Kind, MODELS, Model, Vector, reference, reseal};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Instantiated,
    Initialization,
    Step,
    Event,
    Continuous,
    Terminated,
}
use Mode::*;

const ANY: &[Mode] = &[Instantiated, Initialization, Step, Event, Continuous, Terminated];
const SETTABLE: &[Mode] = &[Instantiated, Initialization, Step, Event, Continuous];
const RUNNING: &[Mode] = &[Step, Event, Continuous];
const NEVER: &[Mode] = &[];

/// A plant with events, which the three others have few of.
const SERVO: Model = Model {
    name: "servo",
    input: "target",
    drive: 50.0,
    outputs: ["speed", "command"],
    parameters: &["period"],
};
const PLAYED: [&Model; 4] = [&MODELS[0], &MODELS[1], &MODELS[2], &SERVO];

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
    let (model, kind) = (script.pick(&PLAYED), script.pick(&Kind::ALL));
    let only_if = |has_call: bool, modes| if has_call { modes } else { NEVER };
    let between_events = if kind.is_exchange() { Continuous } else { Step };
    // Chance alone would seldom get past initialization.
    let (mut fmu, mut mode) = match script.pick(&[Instantiated, between_events]) {
        Instantiated => (Fmu::of(kind, model.name).unwrap(), Instantiated),
        running => (Fmu::running(kind, model.name), running),
    };
    let mut steps = 0;
    let mut snapshots = vec![(fmu.snapshot(), mode, false)];
    // With odd values about, a legal call may fail too. Without them it may not.
    let mut odd = false;
    while !script.0.is_empty() {
        let (mut next, handle) = (mode, fmu.handle);
        // Most calls are wrong somewhere, so a sequence would otherwise stay Terminated.
        let recovers = mode == Terminated && script.pick(&[true, true, false]);
        let (allowed, outcome) = match if recovers { 19 } else { script.byte() % 36 } {
            0..=2 => {
                next = Initialization;
                (&[Instantiated][..], fmu.enter(script.pick(&[0.0, -3.0, 1e6]), None))
            }
            3..=5 => {
                next = if kind.has_event_mode() { Event } else { Step };
                (&[Initialization][..], fmu.exit())
            }
            6..=9 if kind.is_exchange() => {
                let outcome = fmu.complete_step().map(drop);
                steps += usize::from(outcome.is_ok());
                (&[Continuous][..], outcome)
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
                (RUNNING, fmu.result_of(unsafe { fmi3Terminate(handle) }))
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
            19 | 20 => {
                let state;
                (state, next, odd) = script.pick(&snapshots);
                (ANY, fmu.restore(state))
            }
            21 => (ANY, fmu.load(&fmu.save())),
            22 if model.name == "rdd2" => (
                &[Instantiated, Initialization][..],
                fmu.switch("enableRotorVibration", script.byte()),
            ),
            23 => {
                next = Event;
                (only_if(kind.has_event_mode(), RUNNING), fmu.enter_event_mode())
            }
            24 | 25 => (&[Event][..], fmu.update().map(drop)),
            26..=29 => {
                next = between_events;
                (&[Event][..], fmu.leave_event_mode())
            }
            30 => {
                let time = fmu.time + script.pick(&[1e-9, 0.02, -0.01]);
                (only_if(kind.is_exchange(), &[Event, Continuous]), fmu.set_time(time))
            }
            31 => {
                odd = true;
                let outcome = fmu.vector(Vector::States).and_then(|mut states| {
                    let index = usize::from(script.byte()) % states.len();
                    states[index] = script.number();
                    fmu.set_states(&states)
                });
                (only_if(kind.is_exchange(), &[Event, Continuous]), outcome)
            }
            32 => {
                let vectors = [Vector::States, Vector::Rates, Vector::Indicators, Vector::Nominals];
                let values = fmu.vector(script.pick(&vectors));
                let outcome = values.map(|it| assert!(it.into_iter().all(f64::is_finite)));
                (only_if(kind.is_exchange(), ANY), outcome)
            }
            33 => {
                let outcome =
                    fmu.output_slope(model.outputs[0], 1).map(|it| assert!(it.is_finite()));
                (only_if(!kind.is_exchange(), ANY), outcome)
            }
            _ => (NEVER, wrong_call(&mut fmu, model, &mut script)),
        };
        let legal = allowed.contains(&mode);
        assert!(outcome.is_ok() == legal || legal && odd, "{outcome:?} in {mode:?} of {kind:?}");
        // In this one mode, a call that meets an odd value may be discarded and do no harm.
        let is_discarded = || mode == Continuous && fmu.set_all(&[], &[]).is_ok();
        mode = match outcome {
            Ok(()) => next,
            Err(_) if odd && is_discarded() => mode,
            Err(_) => Terminated,
        };
    }
    steps
}

fn wrong_call(fmu: &mut Fmu, model: &Model, script: &mut Script) -> super::CallResult {
    match script.byte() % 6 {
        0 => fmu.step(script.pick(&[0.0, -1.0, f64::NAN, 1e15])),
        1 => fmu.set_all(&[0], &[0.0]),
        2 => fmu.get_all(&[reference(model.input)], &mut [0.0; 2]),
        3 => fmu.get("no such variable").map(drop),
        4 => fmu.restore(std::ptr::without_provenance_mut(script.byte().into())),
        _ => fmu.result_of(unsafe { fmi3EnterConfigurationMode(fmu.handle) }),
    }
}

/// Edits a saved state as the bytes say. It must be refused, unless it was also resealed or the
/// edits came to nothing. A state that is taken must then behave.
pub fn damage(bytes: &[u8]) {
    let mut script = Script(bytes);
    let (model, kind) = (script.pick(&PLAYED), script.pick(&Kind::ALL));
    let mut fmu = Fmu::running(kind, model.name);
    let go_on = |fmu: &mut Fmu| {
        if kind.is_exchange() { fmu.complete_step().map(drop) } else { fmu.step(0.001) }
    };
    go_on(&mut fmu).unwrap();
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
        let _ = go_on(&mut fmu);
        assert!(model.outputs.iter().flat_map(|name| fmu.get(name)).all(f64::is_finite));
    }
}
