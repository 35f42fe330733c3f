//! Signals, and the end of a parent.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use signal_hook::consts::signal;
use signal_hook::flag;

static CAUGHT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[cfg(unix)]
const ENDING: [i32; 8] = {
    use signal::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU]
};
#[cfg(not(unix))]
const ENDING: [i32; 2] = [signal::SIGINT, signal::SIGTERM];

/// Notes the signals that would end this process. One that is ignored, as under `nohup`, stays so.
pub fn catch() -> Result<()> {
    for signal in ENDING.into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register(signal, CAUGHT.clone())?;
    }
    // A write past a limit on the size of files is then an error like any other.
    #[cfg(unix)]
    flag::register(signal::SIGXFSZ, Arc::default())?;
    Ok(())
}

pub fn has_caught() -> bool {
    CAUGHT.load(Ordering::Relaxed)
}

#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: All zeros are a valid action, and without a new one the call only reads.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_signal: i32) -> bool {
    false
}

/// Cleans up and exits if the parent dies.
#[cfg(unix)]
pub fn end_with_parent(clean: impl FnOnce() + Send + 'static) {
    let parent = std::os::unix::process::parent_id();
    std::thread::spawn(move || {
        while std::os::unix::process::parent_id() == parent {
            std::thread::sleep(std::time::Duration::from_millis(250));
        }
        clean();
        signal_hook::low_level::exit(2);
    });
}

#[cfg(not(unix))]
pub fn end_with_parent(_clean: impl FnOnce()) {}
