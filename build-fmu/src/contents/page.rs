//! documentation/index.html: the plant's README, a plot, and the table of variables.

use std::fs;

use anyhow::{Context, Result};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use model_description::{Causality, ModelDescription, Variability, Variable};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::HEADER_FOLDER;
use crate::plant::{Layout, Plant};
use crate::variant::Variant;

const STYLE: &str = "\
body { font: 16px/1.5 sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #222 }
table { border-collapse: collapse; font-size: 90% } img { max-width: 100% }
th, td { text-align: left; vertical-align: top; padding: .2em .8em .2em 0;
  border-top: 1px solid #ddd }
pre { background: #f5f5f5; padding: 1em; overflow-x: auto }";

pub fn html(
    plant: &Plant,
    arrays: &ModelDescription,
    variant: Variant,
    identifier: &str,
) -> Result<String> {
    let readme = plant
        .package
        .readme()
        .map(|path| fs::read_to_string(&path).with_context(|| format!("can't read {path}")));
    let readme = readme.transpose()?.unwrap_or_default();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                title { (arrays.model_name) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (arrays.model_name) }
                p { (arrays.description.as_deref().unwrap_or_default()) }
                p { "This FMU is for " (variant.title()) "." }
                @if let Some(author) = &arrays.author { p { "By " (author) } }
                (render(&readme))
                h2 { "Sample run" }
                img src="sample.svg" alt="The default experiment, as a co-simulation";
                h2 { "Variables" }
                @if variant.layout == Layout::Scalars {
                    p { "Each element of an array is a scalar of its own: a[1], m[1,2]." }
                }
                (variable_table(arrays))
                p {
                    a href="licenses/license.txt" { "Licence" } " · "
                    a href={ "../" (HEADER_FOLDER) "/" (identifier) ".h" } { "C header" }
                }
            }
        }
    };
    Ok(page.into_string())
}

/// Leaves out the README's title and its `## Variables`, since the page has its own. HTML in it
/// stays text, and so do links and pictures that would lead nowhere from inside an FMU.
fn render(readme: &str) -> Markup {
    let (mut kept, mut skipping) = (String::new(), false);
    for (index, line) in readme.trim_start_matches('\u{feff}').lines().enumerate() {
        if line.starts_with("## ") {
            skipping = line.trim_end() == "## Variables";
        }
        if !(skipping || index == 0 && line.starts_with("# ")) {
            kept.extend([line, "\n"]);
        }
    }
    let mut in_web_link = false;
    let events = Parser::new_ext(&kept, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            in_web_link = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            in_web_link.then_some(event)
        }
        Event::End(TagEnd::Link) => in_web_link.then_some(event),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    PreEscaped(html)
}

fn variable_table(description: &ModelDescription) -> Markup {
    html! {
        table {
            tr {
                @for title in ["name", "kind", "start", "range", "unit", "description"] {
                    th { (title) }
                }
            }
            @for variable in &description.model_variables {
                tr {
                    td { code { (shaped_name(variable)) } }
                    td { (kind(variable)) }
                    td { (variable.start.as_deref().unwrap_or_default()) }
                    td { (range(variable)) }
                    td { (variable.unit.as_deref().unwrap_or_default()) }
                    td { (variable.description.as_deref().unwrap_or_default()) }
                }
            }
        }
    }
}

fn shaped_name(variable: &Variable) -> String {
    let sizes =
        variable.dimensions.iter().filter_map(|dimension| Some(dimension.start?.to_string()));
    match sizes.collect::<Vec<_>>().join(",") {
        sizes if sizes.is_empty() => variable.name.clone(),
        sizes => format!("{}[{sizes}]", variable.name),
    }
}

fn kind(variable: &Variable) -> String {
    match (variable.causality, variable.variability()) {
        (Causality::Parameter, Variability::Tunable) => "tunable".into(),
        (Causality::CalculatedParameter, _) => "calculated".into(),
        (Causality::Output, Variability::Constant) => "constant output".into(),
        (causality, _) => causality.to_string(),
    }
}

fn range(variable: &Variable) -> String {
    match (variable.min.as_deref(), variable.max.as_deref()) {
        (None, None) => String::new(),
        (min, max) => format!("{}..{}", min.unwrap_or_default(), max.unwrap_or_default()),
    }
}
