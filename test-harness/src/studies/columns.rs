//! From the columns of a table to an FMU's variables and their values.

use anyhow::{Result, bail, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable, VariableType};

use crate::files::table::Table;
use crate::files::units::{Conversion, split_unit};
use crate::files::value::Value;
use crate::importer::catalog::{Catalog, nearest_name, unknown_name};
use crate::importer::selection::Signal;

/// A column of a table, and the variables that its cells are for.
pub struct Source<'f> {
    pub column: usize,
    /// As the FMU spells it, and without a unit.
    pub name: String,
    /// None if the header names no variable.
    pub signals: Vec<Signal<'f>>,
    /// The variable of each value in a cell.
    pub variables: Vec<&'f Variable>,
    unit: Option<String>,
    conversion: Conversion,
}

impl<'f> Source<'f> {
    /// What a header names in any letter case, with or without a unit.
    pub fn named(column: usize, header: &str, catalog: &Catalog<'f>) -> Self {
        let find = |name: &str, unit: Option<&str>| {
            let name = catalog.respell(name);
            let signals = catalog.find(&name);
            let variables =
                signals.iter().flat_map(|it| it.elements.iter().map(|_| it.variable)).collect();
            Self {
                column,
                name,
                signals,
                variables,
                unit: unit.map(Into::into),
                conversion: Conversion::NONE,
            }
        };
        let whole = find(header, None);
        split_unit(header)
            .filter(|_| whole.signals.is_empty())
            .map_or(whole, |(name, unit)| find(name, Some(unit)))
    }

    /// Makes it ready to read, which fails if its unit does not suit.
    pub fn prepared(mut self, table: &Table, description: &ModelDescription) -> Result<Self> {
        if let Some(variable) = self.variables.first() {
            let conversion =
                Conversion::for_variable([self.unit.as_deref(), None], variable, description);
            self.conversion =
                conversion.map_err(|problem| table.about_column(self.column, problem))?;
        }
        Ok(self)
    }

    pub fn is_text(&self) -> bool {
        self.variables.iter().any(|it| it.variable_type == VariableType::String)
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
                let enumerations = self
                    .variables
                    .iter()
                    .filter(|it| it.variable_type == VariableType::Enumeration);
                let mut items = enumerations
                    .filter_map(|it| description.declared_type(it))
                    .flat_map(|it| &it.items);
                self.is_text() || items.any(|item| item.name == *cell)
            };
            let cell = table.cell(row, self.column)?.filter(is_named);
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

/// A table may have columns of remarks and measurements, but none that may be the misspelt name of
/// one of these variables.
pub fn refuse_misspelt(table: &Table, ignored: &[Source], unused: &[&Variable]) -> Result<()> {
    for Source { column, name, .. } in ignored.iter().filter(|it| it.signals.is_empty()) {
        if nearest_name(name, unused.iter().copied()).is_some() {
            bail!(table.about_column(*column, unknown_name(name, unused.iter().copied())));
        }
    }
    Ok(())
}

/// The headers of these columns.
pub fn headers(table: &Table, sources: &[Source]) -> Vec<String> {
    let names: Vec<_> = table.names().collect();
    sources.iter().map(|it| names[it.column].into()).collect()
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
