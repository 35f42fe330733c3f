//! From the text of a flag to its value.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use test_harness::InterfaceType;

/// Also as FMPy spells them.
pub fn interface_type(text: &str) -> Result<InterfaceType> {
    match text.to_lowercase().replace(['-', '_', ' '], "").as_str() {
        "cs" | "cosimulation" => Ok(InterfaceType::CoSimulation),
        "me" | "modelexchange" => Ok(InterfaceType::ModelExchange),
        _ => anyhow::bail!("expected cs or me"),
    }
}

pub fn seconds(text: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(text.parse()?)
        .ok()
        .filter(|it| !it.is_zero())
        .context("expected a time above 0")
}

pub fn svg_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    ensure!(
        path.extension().is_none_or(|it| it.eq_ignore_ascii_case("svg")),
        "plots are SVG files"
    );
    Ok(path)
}

pub fn assignment(text: &str) -> Result<(String, String)> {
    let (name, value) = split_name(text).context("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Splits at the first `=` that is not within a quoted name, such as `a.'b=c'`.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (mut is_quoted, mut last) = (false, '.');
    let at = text.find(|next| {
        is_quoted = if is_quoted {
            next != '\'' || last == '\\'
        } else {
            next == '\'' && matches!(last, '.' | '(')
        };
        last = next;
        next == '=' && !is_quoted
    })?;
    Some((text[..at].trim(), &text[at + 1..]))
}
