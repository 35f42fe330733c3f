//! An input table, matched with an FMU's variables and checked. Many runs can share one.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable, VariableType};

use crate::files::table::Table;
use crate::files::units::{Conversion, split_unit};
use crate::files::value::Value;
use crate::importer::catalog::{Catalog, nearest_name, unknown_name};
use crate::importer::selection::Signal;

pub struct Schedule<'f> {
    table: Table,
    description: &'f ModelDescription,
    pub times: Vec<f64>,
    pub sources: Vec<Source<'f>>,
    /// When a value changes at once.
    pub jumps: Vec<f64>,
    /// The names of the columns that drive nothing.
    pub ignored: Vec<String>,
    /// The sizes of arrays that it holds for.
    pub sizes: HashMap<u32, usize>,
}

/// A column of a table, and the variables that its cells are for.
pub struct Source<'f> {
    column: usize,
    /// As the FMU spells it, and without a unit.
    pub name: String,
    pub signals: Vec<Signal<'f>>,
    /// The variable of each value in a cell.
    variables: Vec<&'f Variable>,
    conversion: Conversion,
    /// In a log, the rows in which it has a value, if it lacks one in some.
    filled_rows: Option<Vec<u32>>,
}

impl<'f> Schedule<'f> {
    pub fn new(table: &Table, catalog: &Catalog<'f>) -> Result<Self> {
        Self::read(table, catalog, false)
    }

    /// A log may have gaps, and need not have any input.
    pub fn of_log(table: &Table, catalog: &Catalog<'f>) -> Result<Self> {
        Self::read(table, catalog, true)
    }

    fn read(table: &Table, catalog: &Catalog<'f>, is_log: bool) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let (description, sizes) = (catalog.fmu.description(), catalog.sizes.clone());
        let (sources, jumps, ignored) = Default::default();
        let mut schedule =
            Self { table: table.clone(), description, times, sources, jumps, ignored, sizes };
        schedule.match_columns(catalog, time_column, is_log)?;
        for source in schedule.sources.iter_mut().filter(|_| is_log) {
            source.find_gaps(table)?;
        }
        schedule.find_jumps()?;
        Ok(schedule)
    }

    /// A log has measurements beside the inputs, and those are ignored. What may be a misspelt input
    /// is not.
    fn match_columns(
        &mut self,
        catalog: &Catalog<'f>,
        time_column: usize,
        is_log: bool,
    ) -> Result<()> {
        let (table, mut driven, mut unknown) = (&self.table, HashSet::new(), Vec::new());
        for (column, header) in table.names().enumerate().filter(|it| it.0 != time_column) {
            let (name, signals, unit) = find_signals(header, catalog);
            if signals.iter().all(|it| is_measured(it.variable)) {
                unknown.extend(signals.is_empty().then_some((column, name)));
                self.ignored.push(header.into());
                continue;
            }
            let source = check_drivable(&signals, &mut driven)
                .and_then(|()| Source::new(column, name, signals, unit, self.description));
            self.sources.push(source.map_err(|problem| table.about_column(column, problem))?);
        }
        let variables = self.description.model_variables.iter();
        let idle: Vec<_> =
            variables.clone().filter(|it| is_drivable(it) && !driven.contains(&it.name)).collect();
        for (column, name) in unknown {
            if nearest_name(&name, idle.iter().copied()).is_some() {
                bail!(table.about_column(column, unknown_name(&name, idle.into_iter())));
            }
            ensure!(
                is_log || !self.sources.is_empty(),
                table.about_column(column, unknown_name(&name, variables))
            );
        }
        ensure!(
            is_log || !self.sources.is_empty() || self.ignored.is_empty(),
            table.about_column(
                usize::from(time_column == 0),
                anyhow!("this is no input or tunable parameter, nor is any other column")
            )
        );
        Ok(())
    }

    /// This also reads every cell, so that a mistake shows before the run.
    fn find_jumps(&mut self) -> Result<()> {
        let ramps: Vec<_> = self.variables().map(is_interpolated).collect();
        let (mut before, mut values) = (Vec::new(), Vec::new());
        for (row, &time) in self.times.iter().enumerate() {
            self.read_row(row, &mut values)?;
            let mut changes =
                before.iter().zip(&values).zip(&ramps).filter(|((before, now), _)| before != now);
            if changes.any(|(_, &ramps)| !ramps || self.times[row - 1] == time) {
                self.jumps.push(time);
            }
            std::mem::swap(&mut before, &mut values);
        }
        Ok(())
    }

    /// The variable of each value in a row.
    pub fn variables(&self) -> impl Iterator<Item = &'f Variable> {
        self.sources.iter().flat_map(|source| source.variables.iter().copied())
    }

    /// The name of every element that it drives.
    pub fn element_names(&self) -> impl Iterator<Item = String> {
        self.sources
            .iter()
            .flat_map(|source| &source.signals)
            .flat_map(|signal| signal.elements.clone())
    }

    pub fn read_row(&self, row: usize, values: &mut Vec<Value>) -> Result<()> {
        values.clear();
        self.sources.iter().try_for_each(|source| match &source.filled_rows {
            Some(filled) => self.bridge(source, filled, row, values),
            None => source.read(&self.table, row, self.description, values),
        })
    }

    /// Adds the values that a source would have in a row if its gaps were no rows at all.
    fn bridge(
        &self,
        source: &Source,
        filled: &[u32],
        row: usize,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        let next = filled.partition_point(|&it| it as usize <= row);
        let [before, after] =
            [next.saturating_sub(1), next.min(filled.len() - 1)].map(|it| filled[it] as usize);
        let (first, mut later) = (values.len(), Vec::new());
        source.read(&self.table, before, self.description, values)?;
        let fraction =
            (self.times[row] - self.times[before]) / (self.times[after] - self.times[before]);
        if before < after && fraction > 0.0 {
            source.read(&self.table, after, self.description, &mut later)?;
        }
        for ((value, later), variable) in
            values[first..].iter_mut().zip(later).zip(&source.variables)
        {
            *value = between(value, &later, fraction, variable)?;
        }
        Ok(())
    }
}

impl<'f> Source<'f> {
    pub fn new(
        column: usize,
        name: String,
        signals: Vec<Signal<'f>>,
        unit: Option<&str>,
        description: &ModelDescription,
    ) -> Result<Self> {
        let variables: Vec<_> =
            signals.iter().flat_map(|it| it.elements.iter().map(|_| it.variable)).collect();
        let wanted = variables.first().and_then(|variable| description.unit_of(variable));
        let conversion = match unit.filter(|unit| !unit.is_empty()).zip(wanted) {
            Some((unit, wanted)) => {
                Conversion::between(unit, wanted, &description.unit_definitions)?
            }
            None => Conversion::NONE,
        };
        Ok(Self { column, name, signals, variables, conversion, filled_rows: None })
    }

    fn find_gaps(&mut self, table: &Table) -> Result<()> {
        let is_text = self.variables.iter().any(|it| it.variable_type == VariableType::String);
        let filled: Vec<_> = (0..table.row_count() as u32)
            .filter(|&row| is_text || !table.is_gap(row as usize, self.column))
            .collect();
        ensure!(
            !filled.is_empty(),
            table.about_column(self.column, anyhow!("the column has no value"))
        );
        self.filled_rows = Some(filled).filter(|it| it.len() < table.row_count());
        Ok(())
    }

    /// Adds the values of one cell.
    pub fn read(
        &self,
        table: &Table,
        row: usize,
        description: &ModelDescription,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        let mut read = || {
            let is_named = |cell: &&str| {
                let mut items = self
                    .variables
                    .iter()
                    .filter_map(|it| description.declared_type(it))
                    .flat_map(|it| &it.items);
                self.variables.iter().any(|it| it.variable_type == VariableType::String)
                    || items.any(|item| item.name == *cell)
            };
            let cell = table.cell(row, self.column).filter(is_named);
            let text =
                cell.map_or_else(|| table.numeric_text(row, self.column), |cell| Ok(cell.into()))?;
            let (words, count) = (Value::split(&text, self.variables.len()), self.variables.len());
            ensure!(words.len() == count, "the cell needs {count} values, with spaces between");
            for (word, variable) in words.into_iter().zip(&self.variables) {
                let value = Value::parse(word, variable, description)?;
                values.push(match value.number().filter(|_| self.conversion != Conversion::NONE) {
                    Some(number) => {
                        Value::from_number(self.conversion.apply(number), variable.variable_type)?
                    }
                    None => value,
                });
            }
            Ok(())
        };
        read().map_err(|problem| table.about_cell(row, self.column, problem))
    }
}

/// What a header names in any letter case, with or without a unit: its spelling, its signals if
/// there are any, and that unit.
pub fn find_signals<'f, 'a>(
    header: &'a str,
    catalog: &Catalog<'f>,
) -> (String, Vec<Signal<'f>>, Option<&'a str>) {
    let find = |name: &str, unit| {
        let name = catalog.respell(name);
        (name.clone(), catalog.find(&name), unit)
    };
    let whole = find(header, None);
    split_unit(header)
        .filter(|_| whole.1.is_empty())
        .map_or(whole, |(name, unit)| find(name, Some(unit)))
}

pub fn is_interpolated(variable: &Variable) -> bool {
    variable.variability() == Variability::Continuous
}

/// A variable's value that far along from one row to the next.
pub fn between(from: &Value, to: &Value, fraction: f64, variable: &Variable) -> Result<Value> {
    match from.number().zip(to.number()).filter(|_| is_interpolated(variable)) {
        Some((start, end)) => {
            Value::from_number(start + fraction * (end - start), variable.variable_type)
        }
        None => Ok(from.clone()),
    }
}

pub fn is_measured(variable: &Variable) -> bool {
    use Causality::{CalculatedParameter, Independent, Local, Output};
    matches!(variable.causality, Output | Local | CalculatedParameter | Independent)
}

pub fn is_drivable(variable: &Variable) -> bool {
    variable.causality == Causality::Input
        || variable.causality == Causality::Parameter
            && variable.variability() == Variability::Tunable
}

fn check_drivable(signals: &[Signal], driven: &mut HashSet<String>) -> Result<()> {
    for Signal { name, variable, elements, .. } in signals {
        let (causality, variability) = (variable.causality, variable.variability());
        ensure!(
            is_drivable(variable),
            "{name} is no input or tunable parameter, but a {variability} {causality}"
        );
        if let Some(twice) = elements.iter().find(|element| !driven.insert((*element).clone())) {
            bail!("an earlier column already drives {twice}");
        }
    }
    Ok(())
}
