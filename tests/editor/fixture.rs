//! Files in memory, of which one has the cursor.

use std::rc::Rc;

use cheney_editor::{Cursor, Environment, Location, NoImports, Position, Span, Workspace};
use cheney_vm::Checker;

pub fn library() -> Rc<Environment> {
    thread_local!(static LIBRARY: Rc<Environment> = Checker::new().environment().into());
    LIBRARY.with(Rc::clone)
}

const CURSOR: char = '‸';

pub struct Fixture {
    pub workspace: Workspace,
    pub files: Vec<(String, String)>,
    /// The file that has the cursor.
    pub main: String,
    position: Position,
}

impl Fixture {
    /// The text starts `main.lox`. A line `--- NAME` starts another file, and `‸` is the cursor.
    pub fn new(text: &str) -> Fixture {
        let (mut main, mut position) = ("main.lox".to_owned(), Position { line: 0, column: 0 });
        let mut workspace = Workspace::new(NoImports);
        let mut files = Vec::new();
        for part in format!("main.lox\n{text}").split("\n--- ") {
            let (name, source) = part.split_once('\n').unwrap();
            if let Some((before, _)) = source.split_once(CURSOR) {
                (main, position) = (name.to_owned(), end_of(before));
            }
            files.push((name.to_owned(), source.replace(CURSOR, "")));
            workspace.open(name, &source.replace(CURSOR, ""));
        }
        Fixture { workspace, files, main, position }
    }

    pub fn ask<T>(&mut self, question: impl FnOnce(&Cursor) -> T) -> T {
        let names: Vec<_> = self.files.iter().map(|(name, _)| name.clone()).collect();
        let project = self.workspace.project(&self.main, &names, &library()).unwrap();
        question(&project.cursor(self.position))
    }

    /// The text of all the files, with each location replaced by what `edit` makes of its text.
    pub fn edited(&self, locations: &[Location], edit: impl Fn(&str) -> String) -> String {
        let files = self.files.iter().map(|(name, source)| {
            let mut spans: Vec<Span> =
                locations.iter().filter(|it| it.file == *name).map(|it| it.span).collect();
            spans.sort();
            let mut text = source.clone();
            for span in spans.into_iter().rev() {
                let bytes = offset_of(source, span.start)..offset_of(source, span.end);
                text.replace_range(bytes.clone(), &edit(&source[bytes]));
            }
            format!("{name}\n{text}")
        });
        files.collect::<Vec<_>>().join("\n--- ")["main.lox\n".len()..].to_owned()
    }

    /// The text of all the files, with each location between `«` and `»`.
    pub fn marked(&self, locations: &[Location]) -> String {
        self.edited(locations, |text| format!("«{text}»"))
    }
}

/// The position just after a text.
pub fn end_of(text: &str) -> Position {
    let last_line = text.rsplit('\n').next().unwrap();
    Position {
        line: text.matches('\n').count() as u32,
        column: last_line.encode_utf16().count() as u32,
    }
}

fn offset_of(text: &str, position: Position) -> usize {
    let mut offsets = (0..=text.len()).filter(|&offset| text.is_char_boundary(offset));
    offsets.find(|&offset| end_of(&text[..offset]) == position).unwrap()
}

/// Checks that a question gives the places that the text has between `«` and `»`.
#[track_caller]
pub fn finds(text: &str, question: impl FnOnce(&Cursor) -> Vec<Location>) {
    let mut fixture = Fixture::new(&text.replace(['«', '»'], ""));
    let locations = fixture.ask(question);
    assert_eq!(fixture.marked(&locations), text.replace(CURSOR, ""));
}
