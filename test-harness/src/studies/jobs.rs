//! Turns a program that has this library into a worker, if it was started as one.

use anyhow::{Result, bail};

use super::{fit, isolated, sweep};
use crate::process::program::HOSTED;
use crate::process::worker::{Worker, take_over};

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        if std::env::var_os(HOSTED).is_none() {
            serve_if_worker();
        }
    }
}

/// Never returns in a worker.
pub fn serve_if_worker() {
    take_over(work);
}

fn work(worker: Worker) -> Result<()> {
    match worker.kind.as_str() {
        sweep::JOB => sweep::serve(worker),
        fit::JOB => fit::serve(worker),
        isolated::JOB => isolated::serve(worker),
        other => bail!("a worker can't do the job {other:?}"),
    }
}
