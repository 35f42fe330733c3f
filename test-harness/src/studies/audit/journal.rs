//! Reads what an audit FMU wrote down: a line for each entry, with tabs between its fields.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};

use super::finding::Finding;
use crate::files::text::read_text;

/// A value that a variable had at a time.
#[derive(Clone, Copy)]
pub struct Sample {
    pub time: f64,
    pub value: f64,
}

/// The value that an input had at the end of a step.
pub struct Held {
    pub from: f64,
    pub to: f64,
    pub value: f64,
}

#[derive(Default)]
pub struct Journal {
    pub findings: Vec<Finding>,
    pub instances: usize,
    pub unfreed: HashSet<String>,
    pub has_advanced: bool,
    /// The latest time to which an instance that is now freed had stepped.
    pub furthest: Option<f64>,
    /// The first Error that was no fault of the importer's.
    pub failure: Option<String>,
    /// When each cue was first played.
    pub played: HashMap<String, f64>,
    /// By name, in the order of time. A time may have several, as at an event or after a rollback.
    pub samples: BTreeMap<String, Vec<Sample>>,
    pub inputs: BTreeMap<String, Vec<Held>>,
}

/// The name in each slot of each instance.
type Names<'a> = HashMap<(&'a str, &'a str), &'a str>;

impl Journal {
    pub fn read(path: &Path) -> Result<Self> {
        let (text, mut journal, mut names) = (read_text(path)?, Self::default(), Names::new());
        // An importer that was killed may have left half a line.
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let fields: Vec<_> = line.split('\t').collect();
            journal
                .take(&fields, &mut names)
                .with_context(|| format!("can't read the entry {:?}", fields[0]))?;
        }
        journal.samples.values_mut().for_each(|it| it.sort_by(|a, b| a.time.total_cmp(&b.time)));
        Ok(journal)
    }

    fn take<'a>(&mut self, fields: &[&'a str], names: &mut Names<'a>) -> Option<()> {
        match *fields {
            ["made", id] => {
                self.instances += 1;
                self.unfreed.insert(id.into());
            }
            ["freed", id, time] => {
                self.unfreed.remove(id);
                self.furthest = self.furthest.into_iter().chain(time.parse().ok()).reduce(f64::max);
            }
            ["failed", call, reason] => _ = self.failure.get_or_insert(format!("{call}: {reason}")),
            ["advanced", _] => self.has_advanced = true,
            ["played", cue, time] => {
                _ = self.played.entry(cue.into()).or_insert(time.parse().ok()?)
            }
            ["finding", rule, call, section, detail] => {
                let (call, section) = (Some(call.into()), Some(section.into()));
                let is_new = self.findings.iter().all(|it| it.rule != rule || it.call != call);
                self.findings.extend(is_new.then(|| Finding {
                    call,
                    section,
                    ..Finding::new(rule, detail)
                }));
            }
            ["names", id, ref list @ ..] => {
                names.extend(
                    list.iter()
                        .filter_map(|it| it.split_once('='))
                        .map(|(slot, name)| ((id, slot), name)),
                );
            }
            ["values", id, time, list] => {
                let time = time.parse().ok()?;
                for (name, value) in named(id, list, names)? {
                    self.samples.entry(name.into()).or_default().push(Sample { time, value });
                }
            }
            ["step", id, from, to, list] => {
                let (from, to) = (from.parse().ok()?, to.parse().ok()?);
                for (name, value) in named(id, list, names)? {
                    let steps = self.inputs.entry(name.into()).or_default();
                    // A step that was rolled back may have been a trial, with any input.
                    steps.truncate(steps.partition_point(|step| step.to <= from));
                    steps.push(Held { from, to, value });
                }
            }
            // A later FMU may have more to say.
            _ => {}
        }
        Some(())
    }
}

/// Reads `SLOT=VALUE` with spaces between.
fn named<'a>(id: &'a str, list: &'a str, names: &Names<'a>) -> Option<Vec<(&'a str, f64)>> {
    let read = |item: &'a str| {
        let (slot, value) = item.split_once('=')?;
        Some((*names.get(&(id, slot))?, value.parse().ok()?))
    };
    list.split_whitespace().map(read).collect()
}
