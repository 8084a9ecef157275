//! A program's files, variables, functions and classes, with what is known of each.

use std::ops::{Index, IndexMut, Range};

use cheney_syntax::{FunctionView, Node, NodeKind, SyntaxTree, TokenId, View};
use foldhash::{HashMap, HashSet};

use crate::classes::Class;
use crate::declarations::Arity;
use crate::environment::{DeclaredId, Environment};
use crate::infer::{Summary, infer};
use crate::resolve::resolve;
use crate::value::Value;

/// Declares the numbers by which a [`Program`] is indexed.
macro_rules! ids {
    ($($id:ident => $list:ident: $item:ident,)*) => {$(
        #[doc = concat!("A [`", stringify!($item), "`]'s place in its [`Program`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            /// The id of the item at `index`.
            pub fn new(index: usize) -> $id {
                $id(index as u32)
            }

            /// Its index in a list of the program's items of this kind.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<'a> Index<$id> for Program<'a> {
            type Output = $item<'a>;

            fn index(&self, id: $id) -> &$item<'a> {
                &self.$list[id.index()]
            }
        }

        impl<'a> IndexMut<$id> for Program<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item<'a> {
                &mut self.$list[id.index()]
            }
        }
    )*};
}

ids! {
    FileId => files: File,
    VariableId => variables: Variable,
    FunctionId => functions: Function,
    ClassId => classes: Class,
}

/// A file to be analysed.
pub struct Source<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Its syntax, which may have errors.
    pub tree: &'a SyntaxTree<'a>,
    /// For each `import` of its top level, the file if that was found. Files should come after
    /// those that they import.
    pub imports: Vec<Option<FileId>>,
    /// Whether it is run, and not imported.
    pub is_entry: bool,
}

/// What is known of one node.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    /// What an expression gives, or what a declaration gives its name.
    pub value: Value,
    /// For a name, its variable.
    pub variable: Option<VariableId>,
    /// The innermost function that has the node, or is the node.
    pub function: Option<FunctionId>,
}

/// A source, and what is known of its nodes.
pub struct File<'a> {
    /// What was given.
    pub source: Source<'a>,
    /// Every name that the file uses or defines as a global.
    pub(crate) globals: HashMap<&'a str, VariableId>,
    /// The ids of all its variables.
    pub(crate) variables: Range<usize>,
    pub(crate) facts: Vec<Facts>,
    /// Whether no code that is unseen can use it: it is an entry that does more than declare, and
    /// there is no host. Otherwise its functions may be given objects of classes that are unseen.
    pub(crate) is_closed: bool,
}

impl<'a> File<'a> {
    /// What an expression gives. For a name that is being declared, it is the first value.
    pub fn value(&self, node: Node) -> Value {
        self.facts[node.id().index()].value
    }

    /// The variable that a node names, if it names one.
    pub fn variable(&self, node: Node) -> Option<VariableId> {
        self.facts[node.id().index()].variable
    }

    /// The innermost function that has a node, or is that node.
    pub fn function(&self, node: Node) -> Option<FunctionId> {
        self.facts[node.id().index()].function
    }

    /// The spelling of a name, or the contents of a string.
    pub fn word(&self, token: TokenId) -> &'a str {
        let tokens = self.source.tree.tokens();
        tokens.symbols.text(tokens[token].symbol)
    }
}

/// A node, and the file that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site<'a> {
    /// The file.
    pub file: FileId,
    /// The node.
    pub node: Node<'a>,
}

/// A local, or a name that one file uses as a global.
pub struct Variable<'a> {
    /// Its name.
    pub name: &'a str,
    /// The file that has it.
    pub file: FileId,
    /// The name in each of its declarations. A local has one, and a global any number.
    pub definitions: Vec<Node<'a>>,
    /// For a local, the tokens at which its name can mean it.
    pub scope: Option<Range<TokenId>>,
    /// For a global, what the name means until the file has defined it.
    pub outer: Option<DeclaredId>,
    pub(crate) is_assigned: bool,
    pub(crate) is_read: bool,
    pub(crate) is_parameter: bool,
}

/// A function, a method or a lambda.
pub struct Function<'a> {
    /// The whole of it.
    pub site: Site<'a>,
    /// Its parts.
    pub parts: FunctionView<'a>,
    /// The class of `this` in it.
    pub class: Option<ClassId>,
}

impl<'a> Function<'a> {
    /// Whether it is a class's `init`.
    pub fn is_initializer(&self) -> bool {
        self.site.node.kind() == NodeKind::Method
            && self.parts.name.is_some_and(|name| name.text() == "init")
    }

    /// How many arguments it takes.
    pub(crate) fn arity(&self) -> Arity {
        let count = self.parts.parameters.parts().count();
        let has_default = |it: &Node| matches!(it.view(), View::Parameter { default: Some(_), .. });
        let defaults = self.parts.parameters.parts().filter(has_default).count();
        Arity { least: count - defaults, most: Some(count) }
    }

    /// The name of each parameter.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.parts.parameters.parts().map(|parameter| match parameter.view() {
            View::Parameter { name, .. } => name,
            _ => parameter,
        })
    }
}

/// The names that the program's own code uses for members, whatever their receivers are.
#[derive(Default)]
pub(crate) struct MemberNames<'a> {
    /// The target of each assignment to a field.
    pub stores: HashMap<&'a str, Vec<Site<'a>>>,
    pub methods: HashMap<&'a str, Vec<FunctionId>>,
    pub reads: HashSet<&'a str>,
    /// The globals, which are members of their modules.
    pub globals: HashSet<&'a str>,
    /// The names that are given to `hasField`.
    pub tested: HashSet<&'a str>,
}

/// Some files, and all that is known of them.
pub struct Program<'a> {
    /// The names that the files need not define.
    pub environment: &'a Environment,
    pub(crate) files: Vec<File<'a>>,
    pub(crate) variables: Vec<Variable<'a>>,
    pub(crate) functions: Vec<Function<'a>>,
    pub(crate) classes: Vec<Class<'a>>,
    pub(crate) member_names: MemberNames<'a>,
    /// The methods of classes whose ancestors are unknown, and so may be any class.
    pub(crate) stray_methods: HashSet<&'a str>,
    /// Whether all the code that can touch its objects is in its files.
    pub(crate) is_closed: bool,
    pub(crate) summary: Summary<'a>,
}

impl<'a> Program<'a> {
    /// Analyses some sources. The id of each file is its index among them.
    pub fn new(sources: Vec<Source<'a>>, environment: &'a Environment) -> Program<'a> {
        let mut program = Program {
            environment,
            files: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            classes: Vec::new(),
            member_names: MemberNames::default(),
            stray_methods: HashSet::default(),
            is_closed: false,
            summary: Summary::default(),
        };
        for source in sources {
            resolve(&mut program, source);
        }
        program.is_closed = program.files.iter().any(|file| file.is_closed);
        infer(&mut program);
        program
    }

    /// The files, in the order in which they were given.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = FileId> + use<> {
        (0..self.files.len()).map(FileId::new)
    }

    /// The variables that a file declares, and that can be named at a token.
    pub fn visible(&self, file: FileId, token: TokenId) -> impl Iterator<Item = VariableId> {
        self[file].variables.clone().map(VariableId::new).filter(move |&id| {
            let Variable { definitions, scope, .. } = &self[id];
            !definitions.is_empty() && scope.as_ref().is_none_or(|scope| scope.contains(&token))
        })
    }

    /// The global of this name that a file defines.
    pub fn global(&self, file: FileId, name: &str) -> Option<VariableId> {
        self[file].globals.get(name).copied().filter(|&id| !self[id].definitions.is_empty())
    }

    /// What a function's calls give.
    pub fn result_of(&self, function: FunctionId) -> Value {
        self.summary.result(function)
    }
}
