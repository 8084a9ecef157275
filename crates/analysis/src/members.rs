//! What the name after a dot may stand for.

use crate::environment::DeclaredId;
use crate::program::{ClassId, FileId, FunctionId, Program, Site, VariableId};
use crate::value::Type;

/// Something that a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// A variable, which may be a member of a module.
    Variable(VariableId),
    /// A method of one of the program's classes.
    Method(FunctionId),
    /// A field, by the target of one assignment to it.
    Field(Site<'a>),
    /// Something of the library's or the host's.
    Declared(DeclaredId),
}

impl<'a> Program<'a> {
    /// The global that a file's importers get by this name.
    pub fn export(&self, file: FileId, name: &str) -> Option<VariableId> {
        self.global(file, name).filter(|_| !name.starts_with('_'))
    }

    /// The name of a target, without its owner's.
    pub fn name_of(&self, target: Target<'a>) -> &'a str {
        match target {
            Target::Variable(variable) => self[variable].name,
            Target::Method(method) => self[method].parts.name.map_or("", |name| name.text()),
            Target::Field(Site { file, node }) => self[file].word(node.token()),
            Target::Declared(declared) => &self.environment[declared].name,
        }
    }

    /// The members of a type, or `None` if the type doesn't tell. A name may come more than once,
    /// and then the first is the nearest.
    pub fn members(&self, receiver: Type) -> Option<Vec<Target<'a>>> {
        match receiver {
            Type::Module(file) => {
                let exports = self[file].globals.keys().filter_map(|name| self.export(file, name));
                Some(exports.map(Target::Variable).collect())
            }
            Type::Object(owner) | Type::Declared(owner) => Some(
                self.environment[owner].members.values().copied().map(Target::Declared).collect(),
            ),
            Type::Instance(class) | Type::Descendant(class) => {
                Some(self.instance_members(class).collect())
            }
            Type::Function(_) | Type::Class(_) => Some(Vec::new()),
            Type::Unknown | Type::Mixed | Type::Nil | Type::Position => None,
        }
    }

    /// The fields and methods that a class has or inherits.
    pub(crate) fn instance_members(&self, class: ClassId) -> impl Iterator<Item = Target<'a>> {
        let own = self.lineage(class).flat_map(|class| {
            let fields = self[class].stores.iter().copied().map(Target::Field);
            self[class].methods.values().copied().map(Target::Method).chain(fields)
        });
        own.chain(self.members(self.base_type(class)).unwrap_or_default())
    }

    /// The members of every class and type, for a receiver that may be anything.
    pub fn all_members(&self) -> impl Iterator<Item = Target<'a>> {
        let methods = self.member_names.methods.values().flatten().copied().map(Target::Method);
        let fields = self.member_names.stores.values().map(|stores| Target::Field(stores[0]));
        methods.chain(fields).chain(self.environment.members_of_types().map(Target::Declared))
    }

    /// What a member of this name may be. If the receiver's type doesn't tell, it may be any member
    /// that has the name.
    pub fn look_up(&self, receiver: Type, name: &str) -> Vec<Target<'a>> {
        let stores = self.member_names.stores.get(name).into_iter().flatten().copied();
        let mut found: Vec<_> = match receiver {
            Type::Module(file) => {
                self.export(file, name).map(Target::Variable).into_iter().collect()
            }
            Type::Object(_) | Type::Declared(_) => {
                self.environment.member(receiver, name).map(Target::Declared).into_iter().collect()
            }
            Type::Instance(class) | Type::Descendant(class) => {
                let is_related = |&store: &Site| {
                    let other = self.receiver(store).of.instance_class();
                    other.is_none_or(|other| self.are_in_line(class, other))
                };
                let methods = self.methods(receiver, name).map(Target::Method);
                let inherited = self.environment.member(self.base_type(class), name);
                let fields = stores.filter(is_related).map(Target::Field);
                methods.chain(fields).chain(inherited.map(Target::Declared)).collect()
            }
            Type::Function(_) | Type::Class(_) => Vec::new(),
            Type::Unknown | Type::Mixed | Type::Nil | Type::Position => {
                let methods = self.member_names.methods.get(name).into_iter().flatten();
                let declared = self.environment.members_named(name).iter();
                let declared = declared.filter(|&&it| self.is_member_of_type(it));
                let own = methods.copied().map(Target::Method).chain(stores.map(Target::Field));
                own.chain(declared.copied().map(Target::Declared)).collect()
            }
        };
        // A field is best known by its store in `init`.
        found.sort_by_key(
            |target| matches!(target, Target::Field(store) if !self.is_in_initializer(*store)),
        );
        found
    }

    fn is_member_of_type(&self, member: DeclaredId) -> bool {
        self.environment[member].owner.is_some_and(|owner| self.environment[owner].is_type)
    }

    /// Whether one class is the other, or descends from it, or the reverse.
    fn are_in_line(&self, one: ClassId, other: ClassId) -> bool {
        self.lineage(one).any(|class| class == other)
            || self.lineage(other).any(|class| class == one)
    }

    /// Whether a node is directly in a class's `init`.
    pub fn is_in_initializer(&self, Site { file, node }: Site) -> bool {
        self[file].function(node).is_some_and(|function| self[function].is_initializer())
    }

    /// Whether a member of an unknown receiver may be a field, a module's global, or the host's.
    pub(crate) fn may_be_field(&self, name: &str) -> bool {
        self.environment.has_host
            || self.member_names.stores.contains_key(name)
            || self.member_names.globals.contains(name)
    }
}
