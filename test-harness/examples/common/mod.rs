//! What the closed-loop examples share.

use test_harness::{Fmu, Result, Series, plot};

/// The FMU that the first argument names, or else the usual one.
pub fn open(usual: &str) -> Result<Fmu> {
    Fmu::open(std::env::args().nth(1).as_deref().unwrap_or(usual))
}

/// Draws the run if a second argument names a file.
pub fn draw(series: &Series) -> Result<()> {
    match std::env::args().nth(2) {
        Some(path) => Ok(std::fs::write(path, plot(series, None)?)?),
        None => Ok(()),
    }
}
