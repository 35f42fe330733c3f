//! Between text and types.

use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use crate::{ModelDescription, fmi2};

/// How deep elements may nest. The schema needs 5 levels; the rest is for annotations.
pub const MAX_DEPTH: usize = 64;

/// Why a description can't be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is not XML, or not a model description.
    #[error("line {line}: {problem}")]
    Malformed {
        /// Where reading stopped, counted from 1.
        line: usize,
        /// What was wrong there.
        problem: String,
    },
    /// The description is for another version of FMI.
    #[error("this is an FMI {0} FMU, and only FMI 2 and 3 are supported")]
    Version(String),
    /// The types hold something that XML can't.
    #[error(transparent)]
    Write(#[from] quick_xml::SeError),
}

impl ModelDescription {
    /// Reads a description of any FMU of FMI 2 or 3.
    pub fn from_xml(xml: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Root {
            #[serde(rename = "@fmiVersion")]
            version: String,
        }

        let xml = xml.trim_start_matches('\u{feff}');
        if xml.trim().is_empty() {
            return Err(malformed(xml, 0, "the file is empty"));
        }
        let xml = &without_extensions(xml)?;
        let Root { version } = deserialize(xml)?;
        match version.split_once('.') {
            Some(("3", _)) => deserialize(xml),
            Some(("2", _)) => {
                fmi2::read(deserialize(xml)?).map_err(|problem| malformed(xml, 0, problem))
            }
            _ => Err(Error::Version(version)),
        }
    }

    /// Writes the description, indented, with its XML declaration.
    pub fn to_xml(&self) -> Result<String, Error> {
        serialize(self)
    }

    /// Writes it as FMI 2.0, which has fewer types and no arrays.
    pub fn to_fmi2_xml(&self) -> Result<String, Error> {
        serialize(&fmi2::write(self).map_err(quick_xml::SeError::Custom)?)
    }
}

fn serialize(root: &impl Serialize) -> Result<String, Error> {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let mut serializer = quick_xml::se::Serializer::new(&mut xml);
    serializer.indent(' ', 2);
    root.serialize(serializer)?;
    xml.push('\n');
    Ok(xml)
}

fn deserialize<'a, T: Deserialize<'a>>(xml: &'a str) -> Result<T, Error> {
    let mut deserializer = quick_xml::de::Deserializer::from_str(xml);
    T::deserialize(&mut deserializer)
        .map_err(|error| malformed(xml, deserializer.get_ref().get_ref().buffer_position(), error))
}

/// Checks the depth, and gives every element or attribute that has a prefix a name that means
/// nothing. The deserializer drops prefixes, and would take `vendor:unit` for `unit`.
fn without_extensions(xml: &str) -> Result<String, Error> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0);
    let mut plain = xml.as_bytes().to_vec();
    let mut defuse = |name: &[u8]| {
        let start = name.as_ptr().addr() - xml.as_ptr().addr();
        plain[start..start + name.len()]
            .iter_mut()
            .filter(|it| **it == b':')
            .for_each(|it| *it = b'.');
    };
    loop {
        let event = reader.read_event();
        match event.map_err(|error| malformed(xml, reader.error_position(), error))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                let problem = format!("elements nest deeper than the limit of {MAX_DEPTH}");
                return Err(malformed(xml, reader.buffer_position(), problem));
            }
            ref event @ (Event::Start(ref element) | Event::Empty(ref element)) => {
                depth += usize::from(matches!(event, Event::Start(_)));
                defuse(element.name().as_ref().as_ref());
                element
                    .attributes()
                    .with_checks(false)
                    .flatten()
                    .for_each(|it| defuse(it.key.as_ref().as_ref()));
            }
            Event::End(element) => {
                depth -= 1;
                defuse(element.name().as_ref().as_ref());
            }
            Event::Eof => return Ok(String::from_utf8_lossy(&plain).into_owned()),
            _ => {}
        }
    }
}

fn malformed(xml: &str, offset: u64, problem: impl ToString) -> Error {
    let line = 1 + xml.bytes().take(offset as usize).filter(|&byte| byte == b'\n').count();
    Error::Malformed { line, problem: problem.to_string() }
}
