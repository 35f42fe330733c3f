//! How an audit FMU reports to `fmu-harness audit`, which names a file and a scenario in the
//! environment.
//!
//! The file has a line for each entry, with tabs between its fields. It is written at once, since
//! the importer may crash, and only appended to, since the importer may be several processes.

use std::env;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

/// An importer in an endless loop must not fill the disk. The harness refuses a longer journal.
const MOST_BYTES: usize = 1 << 30;

/// Start values, as `REFERENCE=NUMBER` with `;` between them.
pub fn scenario() -> String {
    env::var("FMU_AUDIT_SCENARIO").unwrap_or_default()
}

/// Whether the harness will compare values, and so wants them written.
pub fn wants_values() -> bool {
    env::var_os("FMU_AUDIT_VALUES").is_some()
}

/// Does nothing if no harness listens.
pub fn write(fields: &[&dyn Display]) {
    static WRITTEN: AtomicUsize = AtomicUsize::new(0);
    let Some(path) = env::var_os("FMU_AUDIT_JOURNAL") else { return };
    let field = |field: &&dyn Display| field.to_string().replace(char::is_control, " ");
    let line = fields.iter().map(field).collect::<Vec<_>>().join("\t") + "\n";
    if WRITTEN.fetch_add(line.len(), Ordering::Relaxed) <= MOST_BYTES {
        // A failure needs no report: the harness treats an empty journal as an FMU that was never
        // loaded.
        let _ = File::options()
            .append(true)
            .open(path)
            .and_then(|mut it| it.write_all(line.as_bytes()));
    }
}
