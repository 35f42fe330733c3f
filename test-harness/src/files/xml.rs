//! A small XML file as a tree of elements, read and written.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use model_description::MAX_DEPTH;
use quick_xml::events::{BytesDecl, BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};

use super::text::read_xml;

/// An element without its text. Reading drops the prefix of its name.
#[derive(Clone, Debug, Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub line: usize,
}

impl Element {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn with(mut self, attribute: &str, value: impl ToString) -> Self {
        self.attributes.push((attribute.into(), value.to_string()));
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_xml(path)?)
    }

    pub fn parse(xml: &str) -> Result<Self> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut line, mut counted) = (Vec::<Self>::new(), 1, 0);
        loop {
            let event = reader.read_event();
            let position = (reader.buffer_position() as usize).min(xml.len());
            line += xml.as_bytes()[counted..position].iter().filter(|&&it| it == b'\n').count();
            counted = position;
            match event.map_err(|problem| anyhow!("line {line}: {problem}"))? {
                Event::Start(start) => {
                    ensure!(
                        open.len() < MAX_DEPTH,
                        "line {line}: elements nest deeper than the limit of {MAX_DEPTH}"
                    );
                    open.push(
                        Self::from_start(&start, line).with_context(|| format!("line {line}"))?,
                    );
                }
                Event::End(_) => {
                    let element = open.pop().unwrap_or_default();
                    let Some(parent) = open.last_mut() else { return Ok(element) };
                    parent.children.push(element);
                }
                Event::Eof => {
                    return Err(anyhow!("line {line}: the file ends before its XML does"));
                }
                _ => {}
            }
        }
    }

    fn from_start(start: &BytesStart, line: usize) -> Result<Self> {
        let mut element = Self { line, ..Self::new(start.local_name().as_ref()) };
        for attribute in start.attributes() {
            let attribute = attribute?;
            element = element
                .with(attribute.key.as_ref(), attribute.normalized_value(XmlVersion::Implicit1_0)?);
        }
        Ok(element)
    }

    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == attribute).map(|it| it.1.as_str())
    }

    pub fn required(&self, attribute: &str) -> Result<&str> {
        self.get(attribute)
            .ok_or_else(|| self.problem(format!("it lacks the attribute {attribute}")))
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Result<Option<T>> {
        let parse = |text: &str| {
            text.trim().parse().map_err(|_| {
                self.problem(format!("{attribute} is {text:?}, which is no suitable number"))
            })
        };
        self.get(attribute).map(parse).transpose()
    }

    pub fn is_true(&self, attribute: &str) -> bool {
        matches!(self.get(attribute).map(str::trim), Some("true" | "1"))
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// What is in the children of that name, such as each `Connector` of `Connectors`.
    pub fn list<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |it| it.name == name).flat_map(|it| &it.children)
    }

    /// Where it is, as the context of an error.
    pub fn place(&self) -> String {
        format!("line {} ({})", self.line, self.name)
    }

    pub fn problem(&self, problem: impl ToString) -> anyhow::Error {
        anyhow!(problem.to_string()).context(self.place())
    }

    pub fn to_xml(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        self.write(&mut writer)?;
        Ok([writer.into_inner(), b"\n".into()].concat())
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> Result<()> {
        let mut start = BytesStart::new(&self.name);
        for (name, value) in &self.attributes {
            let is_writable = |it: char| it >= ' ' || matches!(it, '\t' | '\n' | '\r');
            ensure!(value.chars().all(is_writable), "XML can't hold the text {value:?}");
            start.push_attribute((name.as_str(), value.as_str()));
        }
        if self.children.is_empty() {
            return Ok(writer.write_event(Event::Empty(start))?);
        }
        writer.write_event(Event::Start(start.borrow()))?;
        self.children.iter().try_for_each(|child| child.write(writer))?;
        Ok(writer.write_event(Event::End(start.to_end()))?)
    }
}
