//! Getting and setting values of every type.

use std::ffi::CString;
use std::ptr::null;

use anyhow::{Context, Result, anyhow, bail, ensure};
use model_description::{Causality, Variable, VariableType as Type};

use super::{Instance, copy_text};
use crate::Value;
use crate::selection::{Batch, Selection, Signal};

impl<'f> Instance<'f> {
    /// The numbers of a variable, an element, a whole array in either layout, or a pattern.
    pub fn get(&mut self, name: &str) -> Result<Vec<f64>> {
        let mut selection = self.select(&[name])?;
        self.read(&mut selection)?;
        let numbers = selection.cells().flatten().map(Value::number).collect::<Option<_>>();
        numbers.with_context(|| format!("{name} holds text; use `read`"))
    }

    /// Sets what [`Self::get`] would return. One number stands for every element.
    pub fn set(&mut self, name: &str, numbers: &[f64]) -> Result<()> {
        let convert =
            |&number: &f64, variable: &Variable| Value::from_number(number, variable.variable_type);
        self.assign(self.signals_matching(name)?, numbers, convert)
            .with_context(|| format!("can't set {name}"))
    }

    /// Sets a variable of any type from text, with spaces between the values of an array.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        let (signals, description) = (self.signals_matching(name)?, self.fmu.description());
        let parse = |word: &&str, variable: &Variable| Value::parse(word, variable, description);
        let count = signals.iter().map(|signal| signal.elements.len()).sum();
        self.assign(signals, &Value::split(text, count), parse)
            .with_context(|| format!("can't set {name}"))
    }

    fn assign<T>(
        &mut self,
        signals: Vec<Signal<'f>>,
        given: &[T],
        convert: impl Fn(&T, &Variable) -> Result<Value>,
    ) -> Result<()> {
        let mut selection = self.for_writing(signals)?;
        let places = selection.places();
        let (needed, count) = (places.len(), given.len());
        ensure!(count == needed || count == 1, "it takes {needed} values, not {count}");
        for (&(variable, place), value) in places.iter().zip(given.iter().cycle()) {
            selection.values[place] = convert(value, variable)?;
        }
        if !places.iter().any(|(it, _)| it.causality == Causality::StructuralParameter) {
            return self.write(&selection);
        }
        call!(self, fmi3EnterConfigurationMode())?;
        self.write(&selection)?;
        for (variable, place) in places {
            let size = selection.values[place].number().unwrap_or(0.0);
            self.sizes.insert(variable.value_reference, size as usize);
        }
        self.check_shapes()?;
        call!(self, fmi3ExitConfigurationMode())
    }

    /// An array moves whole, so the elements that no signal names are fetched first.
    pub(crate) fn for_writing(&mut self, signals: Vec<Signal<'f>>) -> Result<Selection<'f>> {
        let mut selection = Selection::new(self, signals);
        if selection.is_partial() {
            self.read(&mut selection)?;
        }
        Ok(selection)
    }

    /// Fills a selection with the FMU's values, in one call for each type.
    pub fn read(&mut self, selection: &mut Selection) -> Result<()> {
        let Selection { batches, values, .. } = selection;
        batches.iter().try_for_each(|batch| self.read_batch(batch, &mut values[batch.span.clone()]))
    }

    /// Sets the FMU's variables to a selection's values, in one call for each type.
    pub fn write(&mut self, selection: &Selection) -> Result<()> {
        let Selection { batches, values, .. } = selection;
        batches.iter().try_for_each(|batch| self.write_batch(batch, &values[batch.span.clone()]))
    }

    fn read_batch(&mut self, batch: &Batch, values: &mut [Value]) -> Result<()> {
        let (references, count) = (&batch.references, values.len());
        macro_rules! get {
            ($function:ident, $buffer:expr, $convert:expr) => {{
                let mut raw = $buffer;
                call!(self, $function(references.as_ptr(), references.len(), raw.as_mut_ptr(), count);
                    "valueReferences={references:?}, values={raw:?}")?;
                values.iter_mut().zip(&raw).for_each(|(value, &raw)| *value = $convert(raw));
                raw
            }};
            ($function:ident) => {
                drop(get!($function, vec![0; count], |raw| Value::Integer(i128::from(raw))))
            };
        }
        match batch.variable_type {
            Type::Float64 => {
                self.floats.resize(count, 0.0);
                self.floats = get!(fmi3GetFloat64, std::mem::take(&mut self.floats), Value::Float);
            }
            Type::Float32 => drop(get!(fmi3GetFloat32, vec![0.0; count], Value::Float32)),
            Type::Int8 => get!(fmi3GetInt8),
            Type::UInt8 => get!(fmi3GetUInt8),
            Type::Int16 => get!(fmi3GetInt16),
            Type::UInt16 => get!(fmi3GetUInt16),
            Type::Int32 => get!(fmi3GetInt32),
            Type::UInt32 => get!(fmi3GetUInt32),
            Type::Int64 | Type::Enumeration => get!(fmi3GetInt64),
            Type::UInt64 => get!(fmi3GetUInt64),
            Type::Boolean => {
                drop(get!(fmi3GetBoolean, vec![0; count], |raw| Value::Boolean(raw != 0)))
            }
            Type::String => {
                // SAFETY: The strings are valid until the next call.
                let copy = |raw| Value::Text(unsafe { copy_text(raw) });
                get!(fmi3GetString, vec![null(); count], copy);
            }
            Type::Binary => self.read_binaries(references, values)?,
            Type::Clock => bail!("clocks are not supported"),
        }
        Ok(())
    }

    fn read_binaries(&mut self, references: &[u32], values: &mut [Value]) -> Result<()> {
        let (mut sizes, mut pointers) = (vec![0; values.len()], vec![null(); values.len()]);
        call!(self, fmi3GetBinary(
            references.as_ptr(), references.len(),
            sizes.as_mut_ptr(), pointers.as_mut_ptr(), values.len()
        ); "valueReferences={references:?}, sizes={sizes:?}")?;
        for (value, (pointer, size)) in values.iter_mut().zip(pointers.into_iter().zip(sizes)) {
            // SAFETY: The bytes are valid until the next call.
            let bytes = unsafe { std::ptr::slice_from_raw_parts(pointer, size).as_ref() };
            *value = Value::Text(hex::encode(bytes.unwrap_or_default()));
        }
        Ok(())
    }

    fn write_batch(&mut self, batch: &Batch, values: &[Value]) -> Result<()> {
        let (references, kind) = (&batch.references, batch.variable_type);
        let numbers = || values.iter().map(|value| value.number().unwrap_or(f64::NAN));
        let texts = || values.iter().map(Value::to_string);
        macro_rules! set {
            ($function:ident, $raw:expr) => {{
                let raw: Vec<_> = $raw.collect();
                call!(self, $function(references.as_ptr(), references.len(), raw.as_ptr(), raw.len());
                    "valueReferences={references:?}, values={values:?}")
            }};
            ($function:ident) => {
                set!($function, integers(values, kind)?.into_iter())
            };
        }
        match kind {
            Type::Float64 => set!(fmi3SetFloat64, numbers()),
            Type::Float32 => set!(fmi3SetFloat32, numbers().map(|number| number as f32)),
            Type::Int8 => set!(fmi3SetInt8),
            Type::UInt8 => set!(fmi3SetUInt8),
            Type::Int16 => set!(fmi3SetInt16),
            Type::UInt16 => set!(fmi3SetUInt16),
            Type::Int32 => set!(fmi3SetInt32),
            Type::UInt32 => set!(fmi3SetUInt32),
            Type::Int64 | Type::Enumeration => set!(fmi3SetInt64),
            Type::UInt64 => set!(fmi3SetUInt64),
            Type::Boolean => set!(fmi3SetBoolean, numbers().map(|number| u8::from(number != 0.0))),
            Type::String => {
                let strings = texts().map(CString::new).collect::<Result<Vec<_>, _>>()?;
                set!(fmi3SetString, strings.iter().map(|string| string.as_ptr()))
            }
            Type::Binary => {
                let blobs = texts().map(hex::decode).collect::<Result<Vec<_>, _>>();
                let blobs = blobs.context("a Binary is written in hexadecimal")?;
                let (sizes, pointers): (Vec<_>, Vec<_>) =
                    blobs.iter().map(|it| (it.len(), it.as_ptr())).unzip();
                call!(self, fmi3SetBinary(
                    references.as_ptr(), references.len(),
                    sizes.as_ptr(), pointers.as_ptr(), blobs.len()
                ); "valueReferences={references:?}, values={values:?}")
            }
            Type::Clock => bail!("clocks are not supported"),
        }
    }
}

fn integers<T: TryFrom<i128>>(values: &[Value], kind: Type) -> Result<Vec<T>> {
    let narrow = |value: &Value| match *value {
        Value::Integer(integer) => integer.try_into().ok(),
        _ => None,
    };
    values
        .iter()
        .map(|value| narrow(value).ok_or_else(|| anyhow!("{value} does not fit {kind}")))
        .collect()
}
