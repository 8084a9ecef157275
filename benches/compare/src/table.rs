//! Markdown tables that also line up in a terminal, and the formats of their figures.

use std::fmt;
use std::time::Duration;

/// A table whose first column holds names and whose others hold figures.
pub struct Table {
    caption: String,
    /// The headings come first.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        caption: &str,
        corner: &str,
        headings: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let mut table = Self { caption: caption.into(), rows: Vec::new() };
        table.push(corner, headings.into_iter().map(Into::into));
        table
    }

    pub fn push(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        let row = std::iter::once(name.to_owned()).chain(cells);
        self.rows.push(row.map(|cell| cell.replace('|', "\\|")).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    fn width(&self, column: usize) -> usize {
        let widths = self.rows.iter().map(|row| row[column].chars().count());
        widths.fold("--:".len(), usize::max)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let widths: Vec<_> = (0..self.rows[0].len()).map(|column| self.width(column)).collect();
        let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
        rule[0] = "-".repeat(widths[0]);

        writeln!(out, "{}\n", self.caption)?;
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            write!(out, "| {:<1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(out, " {cell:>width$} |")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

pub fn milliseconds(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1000.0;
    let decimals = if milliseconds < 10.0 { 2 } else { 0 };
    format!("{milliseconds:.decimals$}")
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1}", bytes as f64 / (1024.0 * 1024.0))
}

pub fn times(ratio: Option<f64>) -> String {
    ratio.map(|ratio| format!("{ratio:.2}×")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_a_bar_stays_text() {
        let mut table = Table::new("Times.", "name", ["a|b"]);
        table.push("x", [times(Some(1.5))]);
        let lines = ["Times.", "", r"| name |  a\|b |", "| ---- | ----: |", "| x    | 1.50× |", ""];
        assert_eq!(table.to_string(), lines.join("\n"));
    }
}
