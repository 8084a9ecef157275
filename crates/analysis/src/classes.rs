//! Classes, their ancestors, and the methods that a call may reach.

use cheney_syntax::View;
use foldhash::HashMap;

use crate::declarations::{Arity, DeclarationKind};
use crate::environment::DeclaredId;
use crate::program::{ClassId, FunctionId, Program, Site};
use crate::value::Type;

/// The most ancestors that are followed. Beyond that, a superclass counts as unknown.
const MAX_ANCESTORS: usize = 64;

/// What lies above the highest of a class's ancestors that the program declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    Nothing,
    /// A class of the library, such as `Error`.
    Declared(DeclaredId),
    /// It may be any class, with any members.
    Unknown,
}

/// A class of the program.
pub struct Class<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its declaration.
    pub site: Site<'a>,
    /// Its highest ancestor in the program, or itself. Classes that share one are a *family*.
    pub family: ClassId,
    pub(crate) superclass: Option<ClassId>,
    pub(crate) base: Base,
    pub(crate) methods: HashMap<&'a str, FunctionId>,
    /// The methods of all its descendants.
    pub(crate) methods_below: HashMap<&'a str, Vec<FunctionId>>,
    /// The targets of the assignments to fields of what is, or is likely to be, an instance of it.
    pub(crate) stores: Vec<Site<'a>>,
}

impl<'a> Class<'a> {
    pub(crate) fn new(id: ClassId, name: &'a str, site: Site<'a>) -> Class<'a> {
        Class {
            name,
            site,
            family: id,
            superclass: None,
            base: Base::Unknown,
            methods: HashMap::default(),
            methods_below: HashMap::default(),
            stores: Vec::new(),
        }
    }

    /// Whether one of its superclasses could not be found, so that it may descend from any class.
    pub fn has_unknown_base(&self) -> bool {
        self.base == Base::Unknown
    }
}

impl<'a> Program<'a> {
    /// Ties each class to its ancestors, once the values of variables are known.
    pub(crate) fn link_classes(&mut self) {
        let ids = (0..self.classes.len()).map(ClassId::new);
        let written: Vec<_> = ids.clone().map(|id| self.written_superclass(id)).collect();
        let superclass_of = |id: &ClassId| match written[id.index()] {
            Some(Type::Class(superclass)) => Some(superclass),
            _ => None,
        };
        for id in ids.clone() {
            // A class in a cycle has too many ancestors as well.
            if std::iter::successors(Some(id), superclass_of).nth(MAX_ANCESTORS).is_none() {
                self[id].superclass = superclass_of(&id);
            }
        }
        for id in ids {
            let lineage: Vec<_> = self.lineage(id).collect();
            let family = lineage[lineage.len() - 1];
            self[id].family = family;
            self[id].base = match written[family.index()] {
                None => Base::Nothing,
                Some(Type::Declared(base))
                    if self.environment[base].declaration.kind == DeclarationKind::Class =>
                {
                    Base::Declared(base)
                }
                Some(_) => Base::Unknown,
            };
            for (name, method) in self[id].methods.clone() {
                for &ancestor in &lineage[1..] {
                    self[ancestor].methods_below.entry(name).or_default().push(method);
                }
                if self[id].base == Base::Unknown {
                    self.stray_methods.insert(name);
                }
            }
        }
    }

    /// The type of what follows a class's `<`, if anything does.
    pub(crate) fn written_superclass(&self, class: ClassId) -> Option<Type> {
        let Site { file, node } = self[class].site;
        let View::Class { superclass, .. } = node.view() else { return None };
        superclass.map(|superclass| self[file].value(superclass).sure_type())
    }

    /// A class, then its superclass, and so on.
    pub(crate) fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// The method that a class declares or inherits.
    pub fn method(&self, class: ClassId, name: &str) -> Option<FunctionId> {
        self.lineage(class).find_map(|class| self[class].methods.get(name).copied())
    }

    /// Each method of this name that an instance may have.
    pub(crate) fn methods(&self, instance: Type, name: &str) -> impl Iterator<Item = FunctionId> {
        let below = match instance {
            Type::Descendant(class) => self[class].methods_below.get(name),
            _ => None,
        };
        let own = instance.instance_class().and_then(|class| self.method(class, name));
        own.into_iter().chain(below.into_iter().flatten().copied())
    }

    /// The type of the instances of the library's class that a class descends from.
    pub(crate) fn base_type(&self, class: ClassId) -> Type {
        match self[class].base {
            Base::Declared(base) => self.environment[base].gives.of,
            Base::Nothing | Base::Unknown => Type::Unknown,
        }
    }

    /// What takes the arguments when a class is called: its `init`, or a class of the library.
    pub fn initializer(&self, class: ClassId) -> Option<Type> {
        match (self.method(class, "init"), self[class].base) {
            (Some(init), _) => Some(Type::Function(init)),
            (None, Base::Declared(base)) => Some(Type::Declared(base)),
            (None, Base::Unknown) => Some(Type::Unknown),
            (None, Base::Nothing) => None,
        }
    }

    /// How many arguments a function or a class takes.
    pub(crate) fn arity(&self, callee: Type) -> Option<Arity> {
        match callee {
            Type::Function(function) => Some(self[function].arity()),
            Type::Declared(declared) => self.environment[declared].arity,
            Type::Class(class) => match self.initializer(class) {
                Some(initializer) => self.arity(initializer),
                None => Some(Arity { least: 0, most: Some(0) }),
            },
            _ => None,
        }
    }
}
