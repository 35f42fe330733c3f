//! `--start-value`: other defaults, built into a library and so into its description.

use anyhow::{Context, Result, bail, ensure};
use model_description::{ModelDescription, Variability, Variable};
use test_harness::{Value, matches_pattern};

/// One flag, and whether any plant has taken it.
#[derive(Clone)]
pub struct StartValue {
    name: String,
    text: String,
    is_used: std::cell::Cell<bool>,
}

/// A scalar's value reference, and its new start value.
pub type Resolved = Vec<(u32, f64)>;

impl StartValue {
    pub fn parse(flag: &str) -> Result<Self> {
        let (name, text) = flag.split_once('=').context("write NAME=VALUE")?;
        Ok(Self { name: name.trim().into(), text: text.into(), is_used: false.into() })
    }

    /// Nothing, if the plant has no such name.
    fn resolve(&self, scalars: &ModelDescription) -> Result<Resolved> {
        let found: Vec<_> = scalars
            .model_variables
            .iter()
            .filter(|it| matches_pattern(&it.name, &self.name))
            .collect();
        let words: Vec<_> = self.text.split_whitespace().collect();
        ensure!(
            found.is_empty() || [1, found.len()].contains(&words.len()),
            "it takes {} values, not {}",
            found.len(),
            words.len()
        );
        self.is_used.set(self.is_used.get() || !found.is_empty());
        let value = |(variable, word): (&Variable, &&str)| {
            ensure!(
                variable.start.is_some() && variable.variability() != Variability::Constant,
                "{} is read-only",
                variable.name
            );
            let number = Value::parse(word, variable, scalars)?.number().unwrap_or(f64::NAN);
            let bound = |text: &Option<String>, otherwise| {
                text.as_deref().map_or(Ok(otherwise), str::parse)
            };
            let range = bound(&variable.min, f64::MIN)?..=bound(&variable.max, f64::MAX)?;
            ensure!(
                range.contains(&number),
                "{number} is outside its range, from {:e} to {:e}",
                range.start(),
                range.end()
            );
            Ok((variable.value_reference, number))
        };
        found.into_iter().zip(words.iter().cycle()).map(value).collect()
    }
}

/// Those that the plant has. A later flag wins.
pub fn resolve(flags: &[StartValue], scalars: &ModelDescription) -> Result<Resolved> {
    let resolve = |flag: &StartValue| {
        flag.resolve(scalars).with_context(|| format!("can't set {}", flag.name))
    };
    let all = flags.iter().map(resolve).collect::<Result<Vec<_>>>()?.concat();
    Ok(all.into_iter().collect::<std::collections::BTreeMap<_, _>>().into_iter().collect())
}

/// As `export!` reads them.
pub fn encode(values: &Resolved) -> String {
    values
        .iter()
        .map(|(reference, value)| format!("{reference}={value:e}"))
        .collect::<Vec<_>>()
        .join(";")
}

pub fn refuse_unused(flags: &[StartValue]) -> Result<()> {
    match flags.iter().find(|it| !it.is_used.get()) {
        Some(unused) => bail!(
            "no plant here has a variable {:?}; `fmu-harness info` lists an FMU's",
            unused.name
        ),
        None => Ok(()),
    }
}
