//! The heap as plain data.

use std::ops::Range;
use std::sync::Arc;

/// All the objects and roots at one moment. Its addresses are only names.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Alive or dead: the old, the young and then the large, each in the order of its space.
    pub objects: Vec<Object>,
    /// The fields of all the objects.
    pub fields: Vec<Field>,
    /// Each weak reference that has a target, and that target, as indexes into the objects, in order.
    pub weak: Vec<(usize, usize)>,
    /// In the order in which a major collection starts on them.
    pub roots: Vec<Root>,
    /// The names of classes and fields.
    pub names: Vec<Arc<str>>,
    /// The lines that have allocated.
    pub lines: Vec<Line>,
    /// The addresses of the slots in the remembered set.
    pub remembered: Vec<usize>,
}

impl Census {
    /// The fields of an object.
    pub fn fields_of(&self, object: usize) -> &[Field] {
        &self.fields[self.objects[object].fields.clone()]
    }

    /// The class of an instance, or the type of any other object.
    pub fn class_of(&self, object: usize) -> &str {
        &self.names[self.objects[object].class as usize]
    }
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// The file's name.
    pub file: Arc<str>,
    /// From 1.
    pub number: u32,
}

/// Where a program is.
#[derive(Clone, Debug)]
pub struct Running {
    /// The line that it is on.
    pub line: Line,
    /// The function's name, which may be empty, or `None` at the top level.
    pub function: Option<Arc<str>>,
    /// The whole text of the line's file, if the program has kept it.
    pub source: Option<Arc<str>>,
}

/// An object.
#[derive(Clone, Debug)]
pub struct Object {
    /// Where it starts.
    pub address: usize,
    /// Its size.
    pub bytes: usize,
    /// An index into the names.
    pub class: u32,
    /// An index into the lines.
    pub line: Option<u32>,
    /// What it is to the program.
    pub kind: Kind,
    /// Where it lives.
    pub space: Space,
    /// What its fields don't tell: the start of a string, a function's name, a list's length.
    pub text: Box<str>,
    /// Every reference that it holds is among these, but only the first few other values.
    pub fields: Range<usize>,
    /// How many of those other values were left out.
    pub omitted: u32,
}

/// What an object is to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An instance, a list, a map, or other data.
    Data,
    /// A string made while the program ran.
    Text,
    /// A string that the VM keeps: a literal, or a single character.
    Constant,
    /// A function, class or module.
    Code,
    /// The storage of another object, such as the items of a list.
    Part,
}

/// Where an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// In the nursery.
    Nursery,
    /// In the half that is in use.
    Half,
    /// Outside both, where it never moves.
    Large,
}

/// A slot of an object.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// What it is called.
    pub label: Label,
    /// Its distance from the start of the object, in words.
    pub word: u32,
    /// What it holds.
    pub value: Value,
}

/// What a field is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// An index into the names.
    Name(u32),
    /// A position.
    Index(u32),
    /// The key of a map's entry.
    Key,
    /// The value of a map's entry, whose key is the field before.
    Entry,
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(f64),
    /// An index into the objects.
    Object(usize),
}

impl Value {
    /// The object that it refers to, if any.
    pub fn object(self) -> Option<usize> {
        match self {
            Value::Object(object) => Some(object),
            _ => None,
        }
    }
}

/// A slot outside the heap.
#[derive(Clone, Debug)]
pub struct Root {
    /// The variable, or else what the slot is for.
    pub name: Arc<str>,
    /// What holds it.
    pub group: Group,
    /// The function of a stack slot, or the file of an imported module's global.
    pub frame: Option<Arc<str>>,
    /// Where it is.
    pub address: usize,
    /// What it holds.
    pub value: Value,
}

/// What holds a root, from the best explanation of an object's survival to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// A global variable.
    Global,
    /// A named slot of the operand stack.
    Local,
    /// The host.
    Host,
    /// A slot of the operand stack that has no name.
    Temporary,
    /// The VM's own tables.
    Vm,
}
