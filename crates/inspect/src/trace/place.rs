//! Where the program was when a collection began.

use cheney_vm::inspect::Running;

use super::data::Place;
use crate::names;

pub(super) fn describe(running: Running) -> Place {
    let number = running.line.number;
    let index = (number as usize).saturating_sub(1);
    let text = running.source.as_deref().and_then(|source| source.lines().nth(index));
    Place {
        file: names::file(&running.line.file),
        line: number,
        frame: match running.function.as_deref() {
            None => "script".into(),
            Some("") => "<fn>()".into(),
            Some(name) => format!("{}()", names::shown(name)),
        },
        source: text.map(|text| names::shown(text.trim())),
    }
}
