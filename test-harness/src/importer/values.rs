//! Getting and setting values of every type.

use std::ffi::CString;
use std::ptr::null;

use anyhow::{Context, Result, anyhow, bail};
use model_description::VariableType as Type;

use super::link::{Link, call};
use super::log::copy_text;
use super::selection::{Batch, Selection};
use crate::files::value::Value;

impl Link {
    pub fn read(&self, Selection { batches, values, .. }: &mut Selection) -> Result<()> {
        batches.iter().try_for_each(|batch| self.read_batch(batch, &mut values[batch.span.clone()]))
    }

    pub fn write(&self, Selection { batches, values, .. }: &Selection) -> Result<()> {
        batches.iter().try_for_each(|batch| self.write_batch(batch, &values[batch.span.clone()]))
    }

    fn read_batch(&self, batch: &Batch, values: &mut [Value]) -> Result<()> {
        let (references, count) = (&batch.references, values.len());
        let is_fmi2 = self.api.is_fmi2;
        macro_rules! get {
            ($function:ident($($count:expr)?), $buffer:expr, $convert:expr) => {{
                let mut raw = $buffer;
                call!(self, $function(references.as_ptr(), references.len(), raw.as_mut_ptr() $(, $count)?);
                    "valueReferences={references:?}, values={raw:?}")?;
                values.iter_mut().zip(&raw).for_each(|(value, &raw)| *value = $convert(raw));
                raw
            }};
            ($function:ident($($count:expr)?)) => {
                drop(get!($function($($count)?), vec![0; count], |raw| Value::Integer(i128::from(raw))))
            };
        }
        match batch.variable_type {
            Type::Float64 => {
                let mut floats = self.floats.take();
                floats.resize(count, 0.0);
                self.floats.set(if is_fmi2 {
                    get!(fmi2GetReal(), floats, Value::Float)
                } else {
                    get!(fmi3GetFloat64(count), floats, Value::Float)
                });
            }
            Type::Int32 | Type::Enumeration if is_fmi2 => get!(fmi2GetInteger()),
            Type::Boolean if is_fmi2 => {
                drop(get!(fmi2GetBoolean(), vec![0; count], |raw| Value::Boolean(raw != 0)))
            }
            Type::Float32 => drop(get!(fmi3GetFloat32(count), vec![0.0; count], Value::Float32)),
            Type::Int8 => get!(fmi3GetInt8(count)),
            Type::UInt8 => get!(fmi3GetUInt8(count)),
            Type::Int16 => get!(fmi3GetInt16(count)),
            Type::UInt16 => get!(fmi3GetUInt16(count)),
            Type::Int32 => get!(fmi3GetInt32(count)),
            Type::UInt32 => get!(fmi3GetUInt32(count)),
            Type::Int64 | Type::Enumeration => get!(fmi3GetInt64(count)),
            Type::UInt64 => get!(fmi3GetUInt64(count)),
            Type::Boolean => {
                drop(get!(fmi3GetBoolean(count), vec![0; count], |raw| Value::Boolean(raw != 0)))
            }
            Type::String => {
                // SAFETY: The strings are valid until the next call.
                let copy = |raw| Value::Text(unsafe { copy_text(raw) });
                let pointers = vec![null(); count];
                if is_fmi2 {
                    get!(fmi2GetString(), pointers, copy)
                } else {
                    get!(fmi3GetString(count), pointers, copy)
                };
            }
            Type::Binary => self.read_binaries(references, values)?,
            Type::Clock => bail!("clocks are not supported"),
        }
        Ok(())
    }

    fn read_binaries(&self, references: &[u32], values: &mut [Value]) -> Result<()> {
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

    pub fn write_floats(&self, references: &[u32], values: &[f64]) -> Result<()> {
        let (list, count) = (references.as_ptr(), references.len());
        if self.api.is_fmi2 {
            return call!(self, fmi2SetReal(list, count, values.as_ptr());
                "valueReferences={references:?}, values={values:?}");
        }
        call!(self, fmi3SetFloat64(list, count, values.as_ptr(), values.len());
            "valueReferences={references:?}, values={values:?}")
    }

    fn write_batch(&self, batch: &Batch, values: &[Value]) -> Result<()> {
        let (references, kind) = (&batch.references, batch.variable_type);
        let numbers = || values.iter().map(|value| value.number().unwrap_or(f64::NAN));
        let texts = || values.iter().map(Value::to_string);
        let (is_fmi2, count) = (self.api.is_fmi2, values.len());
        macro_rules! set {
            ($function:ident($($count:expr)?), $raw:expr) => {{
                let raw: Box<[_]> = $raw.collect();
                call!(self, $function(references.as_ptr(), references.len(), raw.as_ptr() $(, $count)?);
                    "valueReferences={references:?}, values={values:?}")
            }};
            ($function:ident($($count:expr)?)) => {
                set!($function($($count)?), integers(values, kind)?.into_iter())
            };
        }
        match kind {
            Type::Float64 => {
                let mut floats = self.floats.take();
                floats.clear();
                floats.extend(numbers());
                let written = self.write_floats(references, &floats);
                self.floats.set(floats);
                written
            }
            Type::Int32 | Type::Enumeration if is_fmi2 => set!(fmi2SetInteger()),
            Type::Boolean if is_fmi2 => {
                set!(fmi2SetBoolean(), numbers().map(|number| (number != 0.0).into()))
            }
            Type::Float32 => set!(fmi3SetFloat32(count), numbers().map(|number| number as f32)),
            Type::Int8 => set!(fmi3SetInt8(count)),
            Type::UInt8 => set!(fmi3SetUInt8(count)),
            Type::Int16 => set!(fmi3SetInt16(count)),
            Type::UInt16 => set!(fmi3SetUInt16(count)),
            Type::Int32 => set!(fmi3SetInt32(count)),
            Type::UInt32 => set!(fmi3SetUInt32(count)),
            Type::Int64 | Type::Enumeration => set!(fmi3SetInt64(count)),
            Type::UInt64 => set!(fmi3SetUInt64(count)),
            Type::Boolean => {
                set!(fmi3SetBoolean(count), numbers().map(|number| (number != 0.0).into()))
            }
            Type::String => {
                let strings = texts().map(CString::new).collect::<Result<Vec<_>, _>>()?;
                let pointers = strings.iter().map(|string| string.as_ptr());
                if is_fmi2 {
                    set!(fmi2SetString(), pointers)
                } else {
                    set!(fmi3SetString(count), pointers)
                }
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
