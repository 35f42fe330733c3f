//! SVG plots: one panel for each scalar or array.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use model_description::array_name;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::series::{Column, Series, counterparts};
use super::units::split_unit;

const MOST_PANELS: usize = 24;
const PANEL_SIZE: (u32, u32) = (900, 190);
const LEGEND_WIDTH: u32 = 80;
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// A column, and its counterpart in the reference.
type Line<'a> = (&'a Column, Option<&'a Column>);

/// Draws a series, with a reference dashed over it if given. Past 24 panels, those of constant
/// signals are left out first, and a note says so.
pub fn plot(series: &Series, reference: Option<&Series>) -> Result<String> {
    let references =
        reference.map_or(vec![None; series.columns.len()], |it| counterparts(series, it));
    let (mut panels, mut by_title) = (Vec::<Vec<Line>>::new(), HashMap::new());
    for line in series.columns.iter().zip(references).filter(|(column, _)| !column.is_text) {
        let index = *by_title.entry(title(line.0)).or_insert(panels.len());
        panels.resize(panels.len().max(index + 1), Vec::new());
        panels[index].push(line);
    }
    let all = panels.len();
    if all > MOST_PANELS {
        let moves =
            |(column, _): &Line| column.values.iter().any(|value| *value != column.values[0]);
        panels.sort_by_key(|panel| !panel.iter().any(moves));
        panels.truncate(MOST_PANELS);
    }

    let mut svg = String::new();
    let (width, height) = (PANEL_SIZE.0, PANEL_SIZE.1 * panels.len() as u32);
    let page = SVGBackend::with_string(&mut svg, (width, height + 24)).into_drawing_area();
    page.fill(&WHITE)?;
    let (charts, footer) = page.split_vertically(height);
    for (area, panel) in charts.split_evenly((panels.len().max(1), 1)).iter().zip(&panels) {
        draw_panel(area, panel, series, reference)?;
    }
    let mut caption = "time [s]".to_owned();
    if reference.is_some() {
        caption += "; dashed: reference";
    }
    if all > panels.len() {
        caption += &format!("; {} more signals are not shown", all - panels.len());
    }
    footer.draw_text(&caption, &font(16), (width as i32 / 2 - 4 * caption.len() as i32, 2))?;
    page.present()?;
    drop((charts, footer, page));
    Ok(svg)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().into()
}

fn title(column: &Column) -> String {
    let array = array_name(&column.name).filter(|_| split_unit(&column.name).is_none());
    let name = array.unwrap_or_else(|| column.name.clone());
    let title = column.unit.as_ref().map_or(name.clone(), |unit| format!("{name} [{unit}]"));
    // XML has no way to write these.
    title.replace(char::is_control, " ")
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    panel: &[Line],
    series: &Series,
    reference: Option<&Series>,
) -> Result<()> {
    let solid: Vec<_> =
        panel.iter().map(|(column, _)| outline(&series.times, &column.values)).collect();
    let dashed = panel.iter().filter_map(|line| Some(outline(&reference?.times, &line.1?.values)));
    let dashed: Vec<_> = dashed.collect();
    let points = || solid.iter().chain(&dashed).flatten();
    let (times, values) =
        (extent(points().map(|it| it.0), 0.0), extent(points().map(|it| it.1), 0.06));

    area.draw_text(&title(panel[0].0), &font(17), (78, 8))?;
    let (left, legend) = area.split_horizontally(PANEL_SIZE.0 - LEGEND_WIDTH);
    let mut chart = ChartBuilder::on(&left);
    chart.margin(8).margin_top(28).x_label_area_size(20).y_label_area_size(70);
    let (time_labels, value_labels) = (labels(&times), labels(&values));
    let mut chart = chart.build_cartesian_2d(times, values)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.1)).axis_style(BLACK.mix(0.5));
    mesh.y_labels(6)
        .label_style(font(14))
        .x_label_formatter(&time_labels)
        .y_label_formatter(&value_labels)
        .draw()?;
    for (index, (points, (column, _))) in solid.into_iter().zip(panel).enumerate() {
        let style = COLOURS[index % COLOURS.len()].stroke_width(2);
        chart.draw_series(LineSeries::new(points, style))?;
        if let Some(bracket) =
            column.name.rfind('[').filter(|_| index < 9 && split_unit(&column.name).is_none())
        {
            let y = 36 + 15 * index as i32;
            legend.draw(&PathElement::new([(4, y), (22, y)], style))?;
            legend.draw_text(
                column.name[bracket..].trim_end_matches(')'),
                &font(14),
                (28, y - 5),
            )?;
        }
    }
    for points in dashed {
        chart.draw_series(DashedLineSeries::new(points, 6, 5, BLACK.into()))?;
    }
    Ok(())
}

/// Labels for an axis: short, and without the rounding noise of a tick's position.
fn labels(axis: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let (span, size) = (axis.end - axis.start, axis.start.abs().max(axis.end.abs()));
    // Enough digits to tell the ticks apart, however far from 0 they are.
    let digits = (4.0 + (size / span).log10()).clamp(4.0, 15.0) as usize;
    move |value| {
        let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(*value);
        match rounded.abs() {
            size if size < 1e-9 * span => "0".into(),
            1e-3..1e6 => rounded.to_string(),
            1e6..1e15 if digits > 6 => rounded.to_string(),
            _ => format!("{rounded:e}"),
        }
    }
}

fn extent(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 0.0) };
    let flat = high - low <= 1e-12 * high.abs().max(1e-3);
    let margin = if flat { 0.1 * high.abs().max(1.0) } else { margin * (high - low) };
    low - margin..high + margin
}

/// The points that show: about the lowest and the highest in each pixel column.
fn outline(times: &[f64], values: &[f64]) -> Vec<(f64, f64)> {
    let points = times.iter().copied().zip(values.iter().copied());
    let points: Vec<_> = points.filter(|(_, value)| value.abs() < 1e300).collect();
    let extremes = |chunk: &[(f64, f64)]| {
        let by_value = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        let (low, high) = (*chunk.iter().min_by(by_value)?, *chunk.iter().max_by(by_value)?);
        Some(if low.0 <= high.0 { [low, high] } else { [high, low] })
    };
    let chunks = points.chunks(1 + points.len() / PANEL_SIZE.0 as usize);
    let mut outline: Vec<_> = chunks.filter_map(extremes).flatten().collect();
    outline.dedup();
    outline
}
