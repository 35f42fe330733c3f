//! Talks to a built library through C alone, so that it may come from any Rust version.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call has its C signature beside it")]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use model_description::{Variable, VariableType};

use crate::plant::Layout;
use crate::variant::Interface;

type Handle = *mut c_void;
type Text = *const c_char;

/// Calls a C function by name, with the types of its arguments and result.
macro_rules! call {
    ($library:expr, $name:tt ($($value:expr => $type:ty),*) -> $result:ty) => {
        unsafe { $library.0.get::<unsafe extern "C" fn($($type),*) -> $result>($name)?($($value),*) }
    };
}

type Receive = unsafe extern "C" fn(*mut Vec<u8>, *const u8, usize);

unsafe extern "C" fn receive(text: *mut Vec<u8>, bytes: *const u8, count: usize) {
    unsafe { (*text).extend(std::slice::from_raw_parts(bytes, count)) };
}

fn answer(status: c_int, text: Vec<u8>) -> Result<String> {
    let text = String::from_utf8(text)?;
    ensure!(status == 0, "{text}");
    Ok(text)
}

pub struct Library(libloading::Library);

const WARNING: c_int = 1;
const ERROR: c_int = 3;

impl Library {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self(unsafe { libloading::Library::new(path) }?))
    }

    pub fn exports(&self, function: &str) -> bool {
        unsafe { self.0.get::<Handle>(function) }.is_ok()
    }

    /// The text of modelDescription.xml, for FMI 3.
    pub fn describe(&self, package: &str, interface: Interface, layout: Layout) -> Result<String> {
        ensure!(self.exports("fmuRuntimeDescribe"), "it has no fmu_runtime::export! line");
        let function = match interface {
            Interface::CoSimulation => "fmuRuntimeDescribe",
            Interface::ModelExchange => "fmuRuntimeDescribeModelExchange",
        };
        let (package, mut text) = (CString::new(package)?, Vec::new());
        let status = call!(self, function(
            package.as_ptr() => Text,
            layout == Layout::Arrays => bool,
            &mut text => *mut Vec<u8>,
            receive => Receive
        ) -> c_int);
        answer(status, text)
    }

    /// A line for each warning about the plant, given serialized states along a run.
    pub fn review(&self, package: &str, states: &[Vec<u8>]) -> Result<String> {
        // A plant may depend on a runtime from before there were reviews.
        if !self.exports("fmuRuntimeReview") {
            return Ok(String::new());
        }
        let (starts, sizes): (Vec<_>, Vec<_>) =
            states.iter().map(|it| (it.as_ptr(), it.len())).unzip();
        let (package, mut text) = (CString::new(package)?, Vec::new());
        let status = call!(self, "fmuRuntimeReview"(
            package.as_ptr() => Text,
            starts.as_ptr() => *const *const u8, sizes.as_ptr() => *const usize, states.len() => usize,
            &mut text => *mut Vec<u8>, receive => Receive
        ) -> c_int);
        answer(status, text)
    }

    pub fn instantiate(&self, token: &str) -> Result<Instance<'_>> {
        unsafe extern "C" fn log(last: *const Mutex<String>, _: c_int, _: Text, message: Text) {
            if let Ok(mut last) = unsafe { &*last }.lock() {
                *last = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
            }
        }
        let token = CString::new(token)?;
        let mut instance = Instance {
            library: self,
            handle: null_mut(),
            last_message: Box::default(),
            warned: Cell::new(false),
        };
        instance.handle = call!(self, "fmi3InstantiateCoSimulation"(
            c"sample".as_ptr() => Text, token.as_ptr() => Text, null() => Text,
            false => bool, false => bool, false => bool, false => bool,
            null() => *const u32, 0 => usize,
            &*instance.last_message => *const Mutex<String>,
            log => unsafe extern "C" fn(*const Mutex<String>, c_int, Text, Text),
            null_mut() => Handle
        ) -> Handle);
        instance.check(if instance.handle.is_null() { ERROR } else { 0 })?;
        Ok(instance)
    }
}

/// Just enough of an importer for the sample run. Variables are scalars; Booleans are 0 or 1.
pub struct Instance<'a> {
    library: &'a Library,
    handle: Handle,
    last_message: Box<Mutex<String>>,
    warned: Cell<bool>,
}

impl Instance<'_> {
    pub fn initialize(&mut self) -> Result<()> {
        self.check(call!(self.library, "fmi3EnterInitializationMode"(
            self.handle => Handle, false => bool, 0.0 => f64, 0.0 => f64, false => bool, 0.0 => f64
        ) -> c_int))?;
        self.check(
            call!(self.library, "fmi3ExitInitializationMode"(self.handle => Handle) -> c_int),
        )
    }

    /// The result says whether the model asks to terminate.
    pub fn step(&mut self, from: f64, to: f64) -> Result<bool> {
        let (mut event, mut terminate, mut early, mut reached) = (false, false, false, 0.0);
        self.check(call!(self.library, "fmi3DoStep"(
            self.handle => Handle, from => f64, to - from => f64, true => bool,
            &mut event => &mut bool, &mut terminate => &mut bool, &mut early => &mut bool,
            &mut reached => &mut f64
        ) -> c_int))?;
        Ok(terminate)
    }

    pub fn serialized_state(&mut self) -> Result<Vec<u8>> {
        let (mut state, mut size) = (null_mut(), 0);
        self.check(call!(self.library, "fmi3GetFMUState"(
            self.handle => Handle, &mut state => &mut Handle
        ) -> c_int))?;
        self.check(call!(self.library, "fmi3SerializedFMUStateSize"(
            self.handle => Handle, state => Handle, &mut size => &mut usize
        ) -> c_int))?;
        let mut bytes = vec![0; size];
        self.check(call!(self.library, "fmi3SerializeFMUState"(
            self.handle => Handle, state => Handle, bytes.as_mut_ptr() => *mut u8, size => usize
        ) -> c_int))?;
        Ok(bytes)
    }

    pub fn get(&mut self, variable: &Variable) -> Result<f64> {
        let (mut number, mut flag) = (0.0, false);
        match variable.variable_type {
            VariableType::Boolean => self.access("fmi3GetBoolean", variable, &mut flag)?,
            _ => self.access("fmi3GetFloat64", variable, &mut number)?,
        }
        Ok(if flag { 1.0 } else { number })
    }

    pub fn set(&mut self, variable: &Variable, mut value: f64) -> Result<()> {
        match variable.variable_type {
            VariableType::Boolean => self.access("fmi3SetBoolean", variable, &mut (value != 0.0)),
            _ => self.access("fmi3SetFloat64", variable, &mut value),
        }
    }

    fn access<T>(&mut self, function: &str, variable: &Variable, value: &mut T) -> Result<()> {
        type Accessor<T> = unsafe extern "C" fn(Handle, &u32, usize, &mut T, usize) -> c_int;
        let access = unsafe { self.library.0.get::<Accessor<T>>(function) }?;
        self.check(unsafe { access(self.handle, &variable.value_reference, 1, value, 1) })
    }

    fn check(&self, status: c_int) -> Result<()> {
        let message = self.last_message.lock().expect("the callback never panics");
        if status == WARNING && !self.warned.replace(true) {
            eprintln!("warning: in the sample run, {message}");
        }
        ensure!(status <= WARNING, "{message}");
        Ok(())
    }

    fn free(&mut self) -> Result<()> {
        call!(self.library, "fmi3FreeInstance"(self.handle => Handle) -> ());
        Ok(())
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        self.free().expect("the runtime exports every FMI function");
    }
}
