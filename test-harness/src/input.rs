//! Drives an instance's inputs from a table.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use model_description::{
    Causality, ModelDescription, Variability, Variable, VariableType, array_name,
};

use crate::selection::known_names;
use crate::{Instance, Selection, Signal, Table, Value};

pub struct Input<'f> {
    selection: Selection<'f>,
    /// For each value of a row, its variable and its place in the selection.
    places: Vec<(&'f Variable, usize)>,
    times: Vec<f64>,
    rows: Vec<Vec<Value>>,
    /// When a value changes at once.
    jumps: Vec<f64>,
    /// Whether the instance has the selection's values.
    pub written: bool,
}

impl<'f> Input<'f> {
    pub fn bind(table: &Table, instance: &mut Instance<'f>) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let (mut columns, mut driven) = (Vec::new(), HashSet::new());
        for (column, name) in table.names().enumerate().filter(|(column, _)| *column != time_column)
        {
            let signals = drivable(instance, name, &mut driven);
            columns.push((column, signals.map_err(|problem| table.about_column(column, problem))?));
        }
        let description = instance.fmu().description();
        let read_row = |row| {
            let cells = columns.iter().map(|(column, signals)| {
                let values = read_cell(table, row, *column, signals, description);
                values.map_err(|problem| table.about_cell(row, *column, problem))
            });
            Ok(cells.collect::<Result<Vec<_>>>()?.concat())
        };
        let rows = (0..table.row_count()).map(read_row).collect::<Result<Vec<Vec<_>>>>()?;

        let selection =
            instance.for_writing(columns.into_iter().flat_map(|(_, it)| it).collect())?;
        let places = selection.places();
        let jumps_at = |&row: &usize| {
            let mut changed = places
                .iter()
                .zip(rows[row - 1].iter().zip(&rows[row]))
                .filter(|(_, (a, b))| a != b);
            changed.any(|((variable, _), _)| {
                times[row - 1] == times[row] || !is_interpolated(variable)
            })
        };
        let jumps = (1..rows.len()).filter(jumps_at).map(|row| times[row]).collect();
        Ok(Self { selection, places, times, rows, jumps, written: false })
    }

    /// Sets the values for a step that starts at `time`. Times within `slack` count as the same.
    pub fn apply(&mut self, instance: &mut Instance, time: f64, slack: f64) -> Result<()> {
        let row = self.times.partition_point(|&at| at <= time + slack).saturating_sub(1);
        let (from, ahead) = (self.times[row], self.times.get(row + 1));
        let fraction = ahead.filter(|_| time > from + slack).map(|to| (time - from) / (to - from));
        for (index, &(variable, place)) in self.places.iter().enumerate() {
            let mut value = self.rows[row][index].clone();
            if let Some(fraction) = fraction.filter(|_| is_interpolated(variable))
                && let Some((start, end)) = value.number().zip(self.rows[row + 1][index].number())
            {
                value =
                    Value::from_number(start + fraction * (end - start), variable.variable_type)?;
            }
            self.written &= self.selection.values[place] == value;
            self.selection.values[place] = value;
        }
        if !self.written {
            instance.write(&self.selection)?;
            self.written = true;
        }
        Ok(())
    }

    /// The name of every element that it drives.
    pub fn element_names(&self) -> Vec<String> {
        self.selection.element_names()
    }

    pub fn first_jump_after(&self, time: f64) -> Option<f64> {
        self.jumps.get(self.jumps.partition_point(|&jump| jump <= time)).copied()
    }
}

fn is_interpolated(variable: &Variable) -> bool {
    variable.variability() == Variability::Continuous
}

/// The name as the FMU spells it, if it differs from exactly one in letter case alone.
pub fn respell(name: &str, description: &ModelDescription) -> String {
    let stem = array_name(name).unwrap_or_else(|| name.to_owned());
    let alike: HashSet<_> =
        known_names(description).filter(|it| it.eq_ignore_ascii_case(&stem)).collect();
    match Vec::from_iter(alike).as_slice() {
        [known] => name.replacen(stem.trim_end_matches(')'), known.trim_end_matches(')'), 1),
        _ => name.to_owned(),
    }
}

fn drivable<'f>(
    instance: &Instance<'f>,
    name: &str,
    driven: &mut HashSet<String>,
) -> Result<Vec<Signal<'f>>> {
    let signals = instance.signals_matching(&respell(name, instance.fmu().description()))?;
    for Signal { name, variable, elements, .. } in &signals {
        let (causality, variability) = (variable.causality, variable.variability());
        ensure!(
            causality == Causality::Input
                || causality == Causality::Parameter && variability == Variability::Tunable,
            "{name} is no input or tunable parameter, but a {variability} {causality}"
        );
        if let Some(twice) = elements.iter().find(|element| !driven.insert((*element).clone())) {
            return Err(anyhow!("an earlier column already drives {twice}"));
        }
    }
    Ok(signals)
}

/// One value for each element of the signals.
pub fn read_cell(
    table: &Table,
    row: usize,
    column: usize,
    signals: &[Signal],
    description: &ModelDescription,
) -> Result<Vec<Value>> {
    let variables =
        signals.iter().flat_map(|signal| signal.elements.iter().map(|_| signal.variable));
    let variables: Vec<_> = variables.collect();
    let text = match table.text(row, column) {
        text if !text.is_empty()
            && variables.iter().any(|it| it.variable_type == VariableType::String) =>
        {
            text.into()
        }
        _ => table.numeric_text(row, column)?,
    };
    let words = Value::split(&text, variables.len());
    ensure!(
        words.len() == variables.len(),
        "the cell needs {} values, with spaces between",
        variables.len()
    );
    words
        .into_iter()
        .zip(variables)
        .map(|(word, variable)| Value::parse(word, variable, description))
        .collect()
}
