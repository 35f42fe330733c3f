//! How to start this program again. If it has only loaded this library, as Python has, it must say how.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

/// Tells a child that its host will hand over to this library, once that is loaded.
pub(crate) const HOSTED: &str = "FMU_HARNESS_HOSTED";

static LAUNCHER: OnceLock<(OsString, Vec<OsString>)> = OnceLock::new();

/// Names a command that calls `serve_if_worker`, and then `command::run` with any further arguments.
pub fn launch_with(program: OsString, arguments: Vec<OsString>) {
    LAUNCHER.get_or_init(|| (program, arguments));
}

pub(crate) fn launcher() -> Option<Command> {
    let (program, arguments) = LAUNCHER.get()?;
    let mut command = Command::new(program);
    command.args(arguments).env(HOSTED, "1");
    Some(command)
}

pub fn command() -> Result<Command> {
    if let Some(command) = launcher() {
        return Ok(command);
    }
    ensure!(
        is_in_program(),
        "workers need test-harness to be linked into the program itself, and not into a plug-in"
    );
    let mut command = Command::new(env::current_exe()?);
    command.env_remove(HOSTED);
    Ok(command)
}

/// A host that has only loaded this code would not become a worker, but start as itself.
#[cfg(target_os = "linux")]
fn is_in_program() -> bool {
    // SAFETY: All zeros are a valid `Dl_info`, and neither call follows the address.
    let base_of = |address: usize| unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as _, &mut info);
        info.dli_fbase
    };
    // SAFETY: It takes no pointer.
    base_of(unsafe { libc::getauxval(libc::AT_PHDR) } as usize)
        == base_of(is_in_program as fn() -> bool as usize)
}

#[cfg(not(target_os = "linux"))]
fn is_in_program() -> bool {
    true
}
