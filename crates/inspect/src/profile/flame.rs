//! A flame graph: a box for each call, as wide as its time, on top of the box of its caller.

use std::time::Duration;

use super::stacks::Weights;
use super::{COLLECTOR, milliseconds, percent};

/// Sizes are in pixels.
const WIDTH: f64 = 1200.0;
const ROW_HEIGHT: usize = 18;
const CHARACTER_WIDTH: f64 = 7.3;
const NARROWEST: f64 = 0.2;

/// One box of the graph: a run of adjacent stacks that agree down to `depth`. Times are in
/// microseconds.
struct Span<'a> {
    name: &'a str,
    depth: usize,
    start: u64,
    end: u64,
}

pub(super) fn draw(weights: &Weights) -> String {
    let total = weights.values().sum::<u64>();
    let mut spans = spans(weights);
    spans.retain(|span| WIDTH * (span.end - span.start) as f64 >= NARROWEST * total as f64);
    let height = ROW_HEIGHT * spans.iter().map(|span| span.depth + 1).max().unwrap_or(1);
    let boxes: String = spans.iter().map(|span| draw_span(span, total as f64, height)).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" \
         font-family=\"monospace\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{boxes}</svg>\n"
    )
}

fn spans<'a>(weights: &Weights<'a>) -> Vec<Span<'a>> {
    let mut closed = Vec::new();
    let mut open: Vec<Span> = Vec::new();
    let mut now = 0;
    for (stack, weight) in weights {
        let shared = open.iter().zip(stack).take_while(|(span, name)| span.name == **name).count();
        closed.extend(open.drain(shared..));
        let new = stack.iter().enumerate().skip(shared);
        open.extend(new.map(|(depth, name)| Span { name, depth, start: now, end: now }));
        now += weight;
        open.iter_mut().for_each(|span| span.end = now);
    }
    closed.extend(open);
    closed
}

fn draw_span(span: &Span, total: f64, height: usize) -> String {
    let time = span.end - span.start;
    let (x, width) = (WIDTH * span.start as f64 / total, WIDTH * time as f64 / total);
    let y = height - ROW_HEIGHT * (span.depth + 1);
    // A function has the same warm colour wherever it is.
    let hash = span.name.bytes().fold(0, |hash, byte| (hash * 31 + u32::from(byte)) % 53);
    let hue = if span.name == COLLECTOR { 210 } else { hash };
    let room = ((width - 4.0) / CHARACTER_WIDTH) as usize;
    let label: String = span.name.chars().take(if room < 3 { 0 } else { room }).collect();
    format!(
        "<g><title>{}: {} ({})</title>\
         <rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{}\" fill=\"hsl({hue},85%,70%)\"/>\
         <text x=\"{:.1}\" y=\"{}\">{}</text></g>\n",
        escape(span.name),
        milliseconds(Duration::from_micros(time)),
        percent(time as f64, total),
        ROW_HEIGHT - 1,
        x + 3.0,
        y + ROW_HEIGHT - 5,
        escape(&label),
    )
}

/// Escapes `text` for XML. Control characters are already gone, but XML also forbids U+FFFE and
/// U+FFFF.
fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
