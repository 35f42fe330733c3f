//! What `fmu_harness` needs of the library. Options go in as JSON, and numbers through buffers.

mod batch;
mod conversion;
mod fmu;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{batch::Batch, conversion::FmuError, fmu::Fmu};

    /// Says how to start a process that calls `main`.
    #[pyfunction]
    fn launch_with(program: OsString, arguments: Vec<OsString>) {
        test_harness::process::program::launch_with(program, arguments);
    }

    /// Becomes a worker if this process was started as one, and else runs the command.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| {
            test_harness::serve_if_worker();
            test_harness::command::run(arguments)
        })
    }
}
