//! The packaged FMUs, driven through the library.

mod description;
mod library;
mod promises;
mod reference;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use test_harness::Fmu;

const FMUS: [&str; 4] = ["rudder", "auv", "rdd2", "rdd2-arrays"];

fn test_data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)
}

fn open(name: &str) -> Fmu {
    static DIST: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist");
        let mut build = Command::new(env!("CARGO"));
        build.args(["run", "--quiet", "-p", "build-fmu", "--", "--out-dir"]).arg(&folder);
        let output = build.current_dir(test_data("..")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        folder
    });
    Fmu::open(DIST.join(format!("{name}.fmu"))).unwrap()
}
