//! The picture of the sample run: one panel for each array or scalar.

use anyhow::Result;
use plotters::prelude::*;

use crate::sample::{Table, whole_name};

const MOST_PANELS: usize = 8;
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

pub fn svg(result: &Table) -> Result<String> {
    let columns: Vec<_> = (1..).zip(&result.columns).collect();
    let panels = columns.chunk_by(|(_, left), (_, right)| whole_name(left) == whole_name(right));
    let panels: Vec<_> = panels.take(MOST_PANELS).collect();
    let stop = result.rows.last().map_or(1.0, |row| row[0]);

    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (900, 190 * panels.len().max(1) as u32));
    let page = page.into_drawing_area();
    page.fill(&WHITE)?;
    for (area, panel) in page.split_evenly((panels.len().max(1), 1)).into_iter().zip(panels) {
        let values =
            || result.rows.iter().flat_map(|row| panel.iter().map(|(column, _)| row[*column]));
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
        let margin = 0.05 * (high - low) + 1e-6 * (1.0 + high.abs());
        let unit = panel[0].1.unit.as_ref().map(|unit| format!(" [{unit}]")).unwrap_or_default();
        let mut chart = ChartBuilder::on(&area)
            .caption(format!("{}{unit} over time [s]", whole_name(panel[0].1)), ("sans-serif", 17))
            .margin(8)
            .margin_right(24)
            .x_label_area_size(24)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..stop, low - margin..high + margin)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.1)).y_labels(6).draw()?;
        for (&(column, variable), colour) in panel.iter().zip(COLOURS.into_iter().cycle()) {
            let points = result.rows.iter().map(|row| (row[0], row[column]));
            let line = chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
            let index = &variable.name[variable.name.rfind('[').unwrap_or(0)..];
            line.label(index).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour));
        }
        if panel.len() > 1 {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperRight)
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
    }
    page.present()?;
    drop(page);
    Ok(svg)
}
