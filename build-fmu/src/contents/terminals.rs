//! terminalsAndIcons.xml: groups of variables that a master connects as one.

use anyhow::{Result, ensure};
use model_description::{Causality, ModelDescription};
use serde::Serialize;

#[derive(Serialize)]
struct Terminal<'a> {
    #[serde(rename = "@name")]
    name: &'a str,
    #[serde(rename = "@matchingRule")]
    matching_rule: &'a str,
    #[serde(rename = "TerminalMemberVariable")]
    members: Vec<Member<'a>>,
}

#[derive(Serialize)]
struct Member<'a> {
    #[serde(rename = "@variableName")]
    variable: &'a str,
    #[serde(rename = "@memberName")]
    name: &'a str,
    #[serde(rename = "@variableKind")]
    kind: &'a str,
}

pub fn xml(groups: &[String], description: &ModelDescription) -> Result<String> {
    let terminals = groups.iter().map(|group| terminal(group, description));
    let terminals = terminals.collect::<Result<Vec<_>>>()?;
    super::xml_document(|writer| {
        let root =
            writer.create_element("fmiTerminalsAndIcons").with_attribute(("fmiVersion", "3.0"));
        root.write_inner_content(|writer| {
            let list = writer.create_element("Terminals").write_inner_content(|writer| {
                writer.write_serializable("Terminal", &terminals).map_err(std::io::Error::other)?;
                Ok(())
            });
            list.map(drop)
        })?;
        Ok(())
    })
}

fn terminal<'a>(group: &'a str, description: &'a ModelDescription) -> Result<Terminal<'a>> {
    let members: Vec<_> = (description.model_variables.iter())
        .filter(|variable| matches!(variable.causality, Causality::Input | Causality::Output))
        .filter_map(|variable| {
            let name = variable.name.strip_prefix(group)?.strip_prefix('.')?;
            Some(Member { variable: &variable.name, name, kind: "signal" })
        })
        .collect();
    ensure!(!members.is_empty(), "the terminal {group:?} has no input or output named {group}.*");
    Ok(Terminal { name: group, matching_rule: "bus", members })
}
