//! A document to text. Each group stays flat if it fits, and the outermost are decided first.

use cheney_syntax::MAX_SOURCE_BYTES;
use unicode_width::UnicodeWidthStr;

use crate::document::{Document, Element, GroupId, Overflow, Place};
use crate::error::Error;

/// The columns in a line.
const WIDTH: usize = 100;

/// The columns in a level of indentation.
const INDENT: usize = 2;

pub fn print(document: &Document) -> Result<String, Error> {
    let mut printer = Printer {
        document,
        text: String::new(),
        column: 0,
        indentation: 0,
        gap: Gap::Newline,
        is_flat: vec![false; document.groups.len()],
        flat_until: Place(0),
    };
    for (index, &element) in document.elements.iter().enumerate() {
        printer.element(element, Place(index));
        // Deep indentation can make the result hundreds of times as long as the source.
        if printer.text.len() > MAX_SOURCE_BYTES {
            return Err(Error::TooLarge);
        }
    }
    if !printer.text.is_empty() {
        printer.text.push('\n');
    }
    Ok(printer.text)
}

/// White space that is owed. It is written only when text follows, so no line ends in a space.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Nothing,
    Space,
    Newline,
    BlankLine,
}

struct Printer<'a> {
    document: &'a Document<'a>,
    text: String,
    column: usize,
    indentation: usize,
    gap: Gap,
    /// By group. One that has not been reached yet is not flat.
    is_flat: Vec<bool>,
    /// All that is before this place is known to fit.
    flat_until: Place,
}

impl Printer<'_> {
    fn element(&mut self, element: Element, place: Place) {
        match element {
            Element::Begin(group) => self.is_flat[group.0] = self.stays_flat(group, place),
            Element::Indent(group) if !self.is_flat[group.0] => self.indentation += INDENT,
            Element::Dedent(group) if !self.is_flat[group.0] => self.indentation -= INDENT,
            _ => match self.output(element, false) {
                (gap, "") => self.gap = self.gap.max(gap),
                (_, text) => self.write(text),
            },
        }
    }

    /// The white space or the text that an element stands for. `all_flat` overrides its group.
    fn output<'a>(&self, element: Element<'a>, all_flat: bool) -> (Gap, &'a str) {
        let breaks = |group: GroupId| !all_flat && !self.is_flat[group.0];
        match element {
            Element::Text(text) | Element::Remark(text) => (Gap::Nothing, text),
            Element::TrailingComma(group) if breaks(group) => (Gap::Nothing, ","),
            Element::Line(group) | Element::SoftLine(group) if breaks(group) => (Gap::Newline, ""),
            Element::Space | Element::Line(_) => (Gap::Space, ""),
            Element::Newline => (Gap::Newline, ""),
            Element::BlankLine => (Gap::BlankLine, ""),
            _ => (Gap::Nothing, ""),
        }
    }

    fn write(&mut self, text: &str) {
        let gap = std::mem::replace(&mut self.gap, Gap::Nothing);
        self.column = self.column_after(self.column, gap);
        match gap {
            Gap::Nothing => {}
            Gap::Space => self.text.push(' '),
            Gap::Newline | Gap::BlankLine if self.text.is_empty() => {}
            Gap::Newline | Gap::BlankLine => {
                self.text.push_str(if gap == Gap::Newline { "\n" } else { "\n\n" });
                self.text.extend(std::iter::repeat_n(' ', self.indentation));
            }
        }
        self.text.push_str(text);
        self.column = measure(self.column, text).1;
    }

    fn column_after(&self, column: usize, gap: Gap) -> usize {
        match gap {
            Gap::Nothing => column,
            Gap::Space => column + 1,
            Gap::Newline | Gap::BlankLine => self.indentation,
        }
    }

    fn stays_flat(&mut self, id: GroupId, start: Place) -> bool {
        let group = &self.document.groups[id.0];
        if group.end <= self.flat_until || self.try_flat(start, group.end) {
            return true;
        }
        match group.overflow {
            Overflow::Break => false,
            Overflow::MoveDownOrHug(_) if self.fits_below(start, group.end) => false,
            Overflow::Hug(place) | Overflow::MoveDownOrHug(place) => {
                place <= start || place <= self.flat_until || self.try_flat(start, place)
            }
        }
    }

    /// The group's first column is the space or the bracket that would stay on this line.
    fn fits_below(&self, start: Place, end: Place) -> bool {
        self.fits(start, end, self.indentation + INDENT - 1, Gap::Nothing)
    }

    fn try_flat(&mut self, start: Place, end: Place) -> bool {
        let fits = self.fits(start, end, self.column, self.gap);
        if fits {
            self.flat_until = end;
        }
        fits
    }

    /// Whether there is room for all from `start` to `end` with no break, and for what follows as
    /// far as the first place where the line may end.
    fn fits(&self, start: Place, end: Place, mut column: usize, mut gap: Gap) -> bool {
        for (index, &element) in self.document.elements.iter().enumerate().skip(start.0) {
            let is_inside = index < end.0;
            let (next_gap, text) = self.output(element, is_inside);
            if next_gap >= Gap::Newline || matches!(element, Element::Remark(_)) {
                return !is_inside;
            }
            gap = gap.max(next_gap);
            if !text.is_empty() {
                let (first_line_end, last_line_end) = measure(self.column_after(column, gap), text);
                if first_line_end > WIDTH {
                    return false;
                }
                if !is_inside && text.contains('\n') {
                    return true;
                }
                column = last_line_end;
                gap = Gap::Nothing;
            }
        }
        true
    }
}

/// The columns at which the first and the last lines of `text` end, if it starts at `column`.
fn measure(column: usize, text: &str) -> (usize, usize) {
    let first_line_end = column + text.split('\n').next().unwrap_or_default().width();
    let last_line = text.rsplit_once('\n').map(|(_, line)| line);
    (first_line_end, last_line.map_or(first_line_end, str::width))
}
