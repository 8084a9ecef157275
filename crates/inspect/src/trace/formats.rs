//! A trace as text, as JSON and as a web page.

use std::fmt;

use super::data::{Collection, Field, Object, Place, Replica, Trace};
use crate::page;

const PAGE: &str = include_str!("../../page/index.html");
const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../page/wording.js"),
    include_str!("../../page/model.js"),
    include_str!("../../page/pseudocode.js"),
    include_str!("../../page/nodes.js"),
    include_str!("../../page/folds.js"),
    include_str!("../../page/cards.js"),
    include_str!("../../page/draw.js"),
    include_str!("../../page/arrows.js"),
    include_str!("../../page/picture.js"),
    include_str!("../../page/chart.js"),
    include_str!("../../page/host.js"),
    include_str!("../../page/main.js"),
);

impl Trace {
    /// What was left out, or how the program failed.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The roots, objects and steps of each collection, a line for each. It is the same on every
    /// run of the same program.
    pub fn to_text(&self) -> String {
        fmt::from_fn(|out| self.write_text(out)).to_string()
    }

    /// The same as JSON, with the heap's use at each collection.
    pub fn to_json(&self) -> String {
        self.serialize() + "\n"
    }

    /// A web page that draws the steps, and needs no other file.
    pub fn to_html(&self) -> String {
        page::assemble(PAGE, STYLE, SCRIPT, &self.serialize())
    }

    /// Whether a file starts as the page of [`to_html`](Self::to_html) does.
    pub fn is_page(start: &[u8]) -> bool {
        let head = PAGE.split_inclusive("</title>").next().unwrap_or(PAGE);
        start.starts_with(head.as_bytes())
    }

    fn serialize(&self) -> String {
        serde_json::to_string(self).expect("a trace is plain data")
    }

    fn write_text(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}: {}, {}", self.program, self.collector, self.order)?;
        if let Some(note) = &self.note {
            writeln!(out, "{note}")?;
        }
        let mut first_step = 1;
        for collection in &self.collections {
            write_collection(out, collection, first_step)?;
            first_step += collection.steps.len();
        }
        Ok(())
    }
}

fn write_collection(
    out: &mut fmt::Formatter,
    collection: &Collection,
    first_step: usize,
) -> fmt::Result {
    let Collection { number, kind, reason, .. } = collection;
    writeln!(out, "\nCollection {number} ({kind}): {reason}")?;
    if let Some(Place { file, line, frame, .. }) = &collection.place {
        writeln!(out, "  At {file}:{line}, in {frame}")?;
    }
    writeln!(out, "  Roots")?;
    for root in &collection.roots {
        let frame = root.frame.as_ref().map_or(String::new(), |frame| format!(", {frame}"));
        writeln!(out, "    {} = {}  ({}{frame})", root.name, root.text, root.group)?;
    }
    writeln!(out, "  Objects")?;
    collection.objects.iter().try_for_each(|object| write_object(out, object))?;
    let of_step = collection.cycle.as_ref().map(|cycle| &cycle.replicas);
    if let Some(replicas) = of_step.or(collection.replicas.as_ref()).filter(|it| !it.is_empty()) {
        writeln!(out, "  Replicas")?;
        replicas.iter().try_for_each(|replica| write_replica(out, replica))?;
    }
    writeln!(out, "  Step  scan  free")?;
    for (number, step) in (first_step..).zip(&collection.steps) {
        writeln!(out, "{number:>6}{:>6}{:>6}  {}", step.scan, step.free, step.text)?;
    }
    Ok(())
}

fn write_replica(out: &mut fmt::Formatter, replica: &Replica) -> fmt::Result {
    write!(out, "    #{}", replica.object)?;
    write_contents(out, &replica.text, replica.fields.iter().map(|it| &it.field))?;
    writeln!(out, "  ({})", if replica.scanned { "black" } else { "grey" })
}

fn write_contents<'a>(
    out: &mut fmt::Formatter,
    text: &str,
    fields: impl Iterator<Item = &'a Field>,
) -> fmt::Result {
    if !text.is_empty() {
        write!(out, " {text}")?;
    }
    let fields: Vec<_> = fields.map(|field| format!("{}: {}", field.name, field.text)).collect();
    if fields.is_empty() { Ok(()) } else { write!(out, " {{{}}}", fields.join(", ")) }
}

fn write_object(out: &mut fmt::Formatter, object: &Object) -> fmt::Result {
    write!(out, "    {} #{}", object.class, object.id)?;
    write_contents(out, &object.text, object.fields.iter())?;
    write!(out, "  ({}, {} bytes", object.space, object.bytes)?;
    if let Some(line) = object.line {
        write!(out, ", line {line}")?;
    }
    writeln!(out, ")")
}
