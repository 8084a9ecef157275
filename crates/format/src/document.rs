//! Text with the places where its lines may break.
//!
//! Each such place belongs to a *group*, and all the places of one group break together. A group is
//! *flat* if they don't. The document is one list, so nothing has to recurse over it.

/// An index into a document's groups.
#[derive(Clone, Copy)]
pub struct GroupId(pub usize);

/// An index into a document's elements.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(pub usize);

#[derive(Clone, Copy)]
pub enum Element<'a> {
    Text(&'a str),
    /// A comment that ends its line. It doesn't count towards the line's width.
    Remark(&'a str),
    /// Neighbouring white space of any kind merges into the widest.
    Space,
    Newline,
    BlankLine,
    /// A newline, or a space if the group is flat.
    Line(GroupId),
    /// A newline, or nothing if the group is flat.
    SoftLine(GroupId),
    /// A comma, or nothing if the group is flat.
    TrailingComma(GroupId),
    Begin(GroupId),
    /// Indents the lines as far as the matching `Dedent`, unless the group is flat.
    Indent(GroupId),
    Dedent(GroupId),
}

/// What a group does when it is too long for its line, or holds a `Newline`.
#[derive(Clone, Copy)]
pub enum Overflow {
    Break,
    /// It stays flat if it fits as far as this place, and leaves the breaking to the groups after
    /// that. So a call's parentheses can hug a function that spans lines.
    Hug(Place),
    /// Like `Hug`, but it breaks if all of it then fits on the next line.
    MoveDownOrHug(Place),
}

pub struct Group {
    pub end: Place,
    pub overflow: Overflow,
}

#[derive(Default)]
pub struct Document<'a> {
    pub elements: Vec<Element<'a>>,
    pub groups: Vec<Group>,
}

impl<'a> Document<'a> {
    pub fn push(&mut self, element: Element<'a>) {
        self.elements.push(element);
    }

    /// The place of the next element.
    pub fn here(&self) -> Place {
        Place(self.elements.len())
    }

    pub fn begin(&mut self) -> GroupId {
        let group = GroupId(self.groups.len());
        self.groups.push(Group { end: self.here(), overflow: Overflow::Break });
        self.push(Element::Begin(group));
        group
    }

    pub fn end(&mut self, group: GroupId, overflow: Overflow) {
        self.groups[group.0] = Group { end: self.here(), overflow };
    }

    /// Takes away the places to break from `start` on, so that all of it stays on one line.
    pub fn flatten_since(&mut self, start: Place) {
        for element in &mut self.elements[start.0..] {
            *element = match *element {
                Element::Line(_) => Element::Space,
                Element::SoftLine(_) | Element::TrailingComma(_) => Element::Text(""),
                other => other,
            };
        }
    }
}
