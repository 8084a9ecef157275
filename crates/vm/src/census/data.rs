//! The heap as plain data.

use std::ops::Range;
use std::sync::Arc;

/// All the objects and roots at one moment. Its addresses only identify objects, and must not be
/// followed.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Every object, alive or dead: the old, the young and then the large, each in the order of its
    /// space.
    pub objects: Vec<Object>,
    /// The fields of all the objects.
    pub fields: Vec<Field>,
    /// Each weak reference that has a target, and that target, as indexes into the objects, in order.
    pub weak: Vec<(usize, usize)>,
    /// The roots, in the order in which a major collection visits them.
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
    /// The line's number, from 1.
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
    /// Its address in the heap.
    pub address: usize,
    /// Its size in bytes.
    pub bytes: usize,
    /// The name of its class or type, as an index into [`Census::names`].
    pub class: u32,
    /// The line that allocated it, as an index into [`Census::lines`].
    pub line: Option<u32>,
    /// What it is to the program.
    pub kind: Kind,
    /// Where it lives.
    pub space: Space,
    /// A short summary, such as the start of a string, a function's name or a list's length.
    pub text: Box<str>,
    /// Its range of [`Census::fields`]. That has every reference, but only the first few other
    /// values.
    pub fields: Range<usize>,
    /// How many values that are not references were left out of `fields`.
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
    /// In the semispace that is in use.
    Half,
    /// In the large-object space, where it never moves.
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
    /// A name, as an index into [`Census::names`].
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
    /// A reference, as an index into [`Census::objects`].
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
    /// The variable's name, or else the purpose of the slot.
    pub name: Arc<str>,
    /// What holds it.
    pub group: Group,
    /// The function of a stack slot, or the file of an imported module's global.
    pub frame: Option<Arc<str>>,
    /// The address of the slot.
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
