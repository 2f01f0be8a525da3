//! One state as a small SVG picture that needs no script, for a notebook to show.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::legend::{Entry, legend};
use super::picture::{Panel, Picture};
use super::svg::escape;
use crate::base::limits::Run;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::Shape;

/// The height of a cell and the width of a character, in pixels.
const CELL: usize = 22;
const GLYPH: usize = 9;
/// The length of a full gauge, in pixels.
const GAUGE: usize = 110;
/// A larger picture is cut off after this many rows and columns.
const MOST: [usize; 2] = [60, 80];
const PAPER: [u8; 3] = [238, 242, 246];
const WALL: [u8; 3] = [95, 111, 130];
const WATER: [u8; 3] = [140, 190, 245];

pub fn state(instance: &Instance, state: &[u64]) -> Run<String> {
    let (mut picture, legend) = (Picture::of(instance, state)?, legend(instance)?);
    picture.crop(MOST[0], MOST[1]);
    let labels = picture.panels.iter().filter_map(|panel| panel.name.as_deref());
    let left = labels.map(|name| (name.width() + 1) * GLYPH).max().unwrap_or(0);
    let (mut body, mut width, mut top) = (String::new(), left, 0);
    for panel in &picture.panels {
        let label = panel.name.iter().map(|name| text(left / 2, top, name, "black"));
        let (cells, cells_width) = cells(panel, &legend);
        body += &format!("{}<g transform=\"translate({left} {top})\">{cells}</g>", { label }.join(""));
        (width, top) = (width.max(left + cells_width), top + panel.rows.len() * CELL + 2);
    }
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{width}\" height=\"{top}\" font-family=\"monospace\" \
         font-size=\"14\" text-anchor=\"middle\"><title>{}</title><rect width=\"100%\" height=\"100%\" fill=\"white\"/>{body}</svg>",
        escape(&instance.describe(state))
    ))
}

/// A panel's cells, and their width. A lone amount is a gauge.
fn cells(panel: &Panel, legend: &[Entry]) -> (String, usize) {
    let signs = || panel.rows.iter().flat_map(|row| row.cells());
    if let (Some((low, high)), Ok(sign)) = (panel.bounds, signs().exactly_one())
        && let Ok(amount) = sign.parse::<i64>()
    {
        let filled = (amount.abs_diff(low) as f64 / high.abs_diff(low).max(1) as f64 * GAUGE as f64) as usize;
        return (
            block(0, 0, GAUGE, PAPER) + &block(0, 0, filled, WATER) + &text(GAUGE / 2, 0, sign, "black"),
            GAUGE,
        );
    }
    let width = signs().map(|sign| (sign.width() + 1) * GLYPH).fold(CELL, usize::max);
    let mut drawn = String::new();
    for (row, r) in panel.rows.iter().zip(0..) {
        for (sign, c) in row.cells().zip(0..).filter(|(sign, _)| !sign.trim().is_empty()) {
            let entry = legend.iter().find(|entry| entry.signs.iter().any(|known| known == sign));
            let is_wall =
                entry.and_then(|entry| entry.shape).is_some_and(|shape| matches!(shape, Shape::Wall));
            let colour = entry.and_then(|entry| entry.colour).unwrap_or(if is_wall { WALL } else { PAPER });
            let shown = entry
                .and_then(|entry| entry.text.as_deref())
                .filter(|shown| !shown.is_empty())
                .unwrap_or(sign);
            drawn += &block(c * width, r * CELL, width, colour);
            drawn += &text(c * width + width / 2, r * CELL, if is_wall { "" } else { shown }, ink_on(colour));
        }
    }
    (drawn, width * panel.rows.iter().map(|row| row.len()).max().unwrap_or(0))
}

fn block(x: usize, y: usize, width: usize, [r, g, b]: [u8; 3]) -> String {
    let (width, height) = (width.saturating_sub(1), CELL - 1);
    format!(
        "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"3\" fill=\"rgb({r},{g},{b})\"/>"
    )
}

fn text(middle: usize, top: usize, text: &str, ink: &str) -> String {
    format!("<text x=\"{middle}\" y=\"{}\" fill=\"{ink}\">{}</text>", top + CELL * 7 / 10, escape(text))
}

/// Black or white, whichever has the greater contrast by the formula of WCAG 2.
fn ink_on(colour: [u8; 3]) -> &'static str {
    let [r, g, b] = colour.map(|level| (f64::from(level) / 255.0).powf(2.2));
    if 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.179 { "black" } else { "white" }
}
