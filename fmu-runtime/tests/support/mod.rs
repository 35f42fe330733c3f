//! Drives the C entry points of the three plants. The fuzz targets use this too.
#![allow(dead_code, clippy::undocumented_unsafe_blocks)]

pub mod c_api;
pub mod counting;
mod interfaces;
pub mod sequence;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::Mutex;

use c_api::*;
pub use interfaces::{Kind, Vector};
use {fmu_auv as _, fmu_rdd2 as _, fmu_rudder as _};

pub struct Model {
    pub name: &'static str,
    pub input: &'static str,
    /// A value of the input that makes things move.
    pub drive: f64,
    pub outputs: [&'static str; 2],
    pub parameters: &'static [&'static str],
}

pub const RUDDER: Model = Model {
    name: "rudder",
    input: "pwm_pct",
    drive: 80.0,
    outputs: ["angle_deg", "angular_vel_dps"],
    parameters: &["inertia", "max_angle_deg", "initial_angle_deg", "initial_angular_vel_dps"],
};
pub const AUV: Model = Model {
    name: "auv",
    input: "propeller_rpm",
    drive: 3000.0,
    outputs: ["x", "steady_propeller_rpm"],
    parameters: &["c1", "c2", "c3", "c12", "initial.theta", "initial.r", "initial.u"],
};
pub const RDD2: Model = Model {
    name: "rdd2",
    input: "commands.motor[2]",
    drive: 0.9,
    outputs: ["imu.specificForceBodyFlu_m_s2[1]", "imuMean.angularVelocityBodyFlu_rad_s[1]"],
    parameters: &[
        "vehicleMass_kg",
        "omegaMax",
        "initialGroundClearance_m",
        "airframe.legStiffness_N_m",
    ],
};
pub const MODELS: [Model; 3] = [RUDDER, AUV, RDD2];

pub fn crc(bytes: &[u8]) -> u32 {
    crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytes)
}

pub fn reference(name: &str) -> u32 {
    crc(name.as_bytes()) & 0x7fff_ffff
}

/// Puts the right length and checksum on a state that was tampered with.
pub fn reseal(bytes: &mut [u8]) {
    let length = bytes.len();
    if length >= 20 {
        bytes[12..16].copy_from_slice(&(length as u32).to_le_bytes());
        let checksum = crc(&bytes[..length - 4]);
        bytes[length - 4..].copy_from_slice(&checksum.to_le_bytes());
    }
}

/// `Err` holds the reason that was logged.
pub type CallResult<T = ()> = Result<T, String>;

pub struct Fmu {
    pub kind: Kind,
    pub handle: Handle,
    pub time: f64,
    pub log: Box<RefCell<Vec<String>>>,
}

unsafe extern "C" fn receive(log: Handle, _: Status, _: *const c_char, message: *const c_char) {
    let message = unsafe { CStr::from_ptr(message) }.to_str().unwrap().to_owned();
    unsafe { &*log.cast::<RefCell<Vec<String>>>() }.borrow_mut().push(message);
}

impl Fmu {
    pub fn new(model: &str) -> Self {
        Self::of(Kind::Steps, model).unwrap()
    }

    fn created(kind: Kind, instantiate: impl FnOnce(Handle) -> Handle) -> CallResult<Self> {
        // The first instantiation silences panics, and here that would hide failed assertions.
        static FIRST: Mutex<bool> = Mutex::new(true);
        let mut first = FIRST.lock().unwrap();
        let hook = std::mem::take(&mut *first).then(std::panic::take_hook);
        let mut fmu = Self { kind, handle: null_mut(), time: 0.0, log: Box::default() };
        fmu.handle = instantiate((&raw const *fmu.log).cast_mut().cast());
        hook.into_iter().for_each(std::panic::set_hook);
        fmu.result_of(if fmu.handle.is_null() { Status::Error } else { Status::Ok }).map(|()| fmu)
    }

    pub fn started(model: &str) -> Self {
        let mut fmu = Self::new(model);
        fmu.start();
        fmu
    }

    pub fn start(&mut self) {
        self.enter(0.0, None).and_then(|()| self.exit()).unwrap();
    }

    pub fn result_of(&self, status: Status) -> CallResult {
        match status {
            Status::Ok => Ok(()),
            Status::Warning => {
                assert!(!self.log.borrow().is_empty(), "every warning has a logged reason");
                Ok(())
            }
            Status::Discard | Status::Error => {
                Err(self.log.take().pop().expect("every error has a logged reason"))
            }
            Status::Fatal => panic!("only an audit FMU may return Fatal"),
        }
    }

    pub fn enter(&mut self, start: f64, stop: Option<f64>) -> CallResult {
        self.time = start;
        if self.kind.is_fmi2() {
            return self.enter_fmi2(start, stop);
        }
        self.result_of(unsafe {
            fmi3EnterInitializationMode(
                self.handle,
                false,
                0.0,
                start,
                stop.is_some(),
                stop.unwrap_or(0.0),
            )
        })
    }

    pub fn exit(&self) -> CallResult {
        self.result_of(unsafe { fmi3ExitInitializationMode(self.handle) })
    }

    pub fn reset(&mut self) {
        self.time = 0.0;
        self.result_of(unsafe { fmi3Reset(self.handle) }).unwrap();
    }

    pub fn step(&mut self, step: f64) -> CallResult {
        if self.kind.is_fmi2() {
            return self.step_fmi2(step);
        }
        let mut ignored = false;
        let flag = &raw mut ignored;
        let status = unsafe {
            fmi3DoStep(self.handle, self.time, step, true, flag, flag, flag, &mut self.time)
        };
        self.result_of(status)
    }

    pub fn set_all(&self, references: &[u32], values: &[f64]) -> CallResult {
        if self.kind.is_fmi2() && references.len() == values.len() {
            return self.set_fmi2(references, values);
        }
        self.result_of(unsafe {
            fmi3SetFloat64(
                self.handle,
                references.as_ptr(),
                references.len(),
                values.as_ptr(),
                values.len(),
            )
        })
    }

    pub fn get_all(&self, references: &[u32], values: &mut [f64]) -> CallResult {
        if self.kind.is_fmi2() && references.len() == values.len() {
            return self.get_fmi2(references, values);
        }
        self.result_of(unsafe {
            fmi3GetFloat64(
                self.handle,
                references.as_ptr(),
                references.len(),
                values.as_mut_ptr(),
                values.len(),
            )
        })
    }

    pub fn set(&self, name: &str, value: f64) -> CallResult {
        self.set_all(&[reference(name)], &[value])
    }

    pub fn get(&self, name: &str) -> CallResult<f64> {
        let mut value = [f64::NAN];
        self.get_all(&[if name == "time" { 0 } else { reference(name) }], &mut value)
            .map(|()| value[0])
    }

    pub fn switch(&self, name: &str, byte: u8) -> CallResult {
        self.result_of(unsafe { fmi3SetBoolean(self.handle, &reference(name), 1, &byte, 1) })
    }

    pub fn slope(&self, unknown: &str, known: &str) -> CallResult<f64> {
        let (unknown, known, mut slope) = (reference(unknown), reference(known), f64::NAN);
        if self.kind.is_fmi2() {
            return self.slope_fmi2(unknown, known);
        }
        let status = unsafe {
            fmi3GetDirectionalDerivative(
                self.handle,
                &unknown,
                1,
                &known,
                1,
                &1.0,
                1,
                &mut slope,
                1,
            )
        };
        self.result_of(status).map(|()| slope)
    }

    pub fn snapshot(&self) -> Handle {
        let mut state = null_mut();
        self.result_of(unsafe { fmi3GetFMUState(self.handle, &mut state) }).unwrap();
        state
    }

    pub fn restore(&mut self, state: Handle) -> CallResult {
        self.result_of(unsafe { fmi3SetFMUState(self.handle, state) })?;
        self.time = self.get("time")?;
        Ok(())
    }

    pub fn free(&self, mut state: Handle) -> CallResult {
        self.result_of(unsafe { fmi3FreeFMUState(self.handle, &mut state) })
    }

    pub fn save(&self) -> Vec<u8> {
        let (state, mut size) = (self.snapshot(), 0);
        self.result_of(unsafe { fmi3SerializedFMUStateSize(self.handle, state, &mut size) })
            .unwrap();
        let mut bytes = vec![0; size];
        self.result_of(unsafe {
            fmi3SerializeFMUState(self.handle, state, bytes.as_mut_ptr(), size)
        })
        .unwrap();
        self.free(state).unwrap();
        bytes
    }

    pub fn load(&mut self, bytes: &[u8]) -> CallResult {
        let mut state = null_mut();
        self.result_of(unsafe {
            fmi3DeserializeFMUState(self.handle, bytes.as_ptr(), bytes.len(), &mut state)
        })?;
        self.restore(state)?;
        self.free(state)
    }
}

impl Drop for Fmu {
    fn drop(&mut self) {
        unsafe { fmi3FreeInstance(self.handle) };
    }
}
