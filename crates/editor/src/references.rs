//! Finds the places that name the same thing as the cursor's name does.

use cheney_analysis::{
    ClassId, DeclarationKind, DeclaredId, Site, Target, Type, VariableId, is_field_test,
};
use cheney_syntax::{NodeKind, TokenKind, View};
use foldhash::HashSet;

use crate::cursor::Cursor;
use crate::document::Location;

/// What is being looked for.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Variable(VariableId),
    Declared(DeclaredId),
    /// A field or a method of a family of classes, or of whatever has one of that name.
    Member(Option<ClassId>),
}

/// The places of a name, by whether they are sure to mean the subject.
#[derive(Default)]
pub(crate) struct Occurrences<'a> {
    pub sure: Vec<Site<'a>>,
    pub possible: Vec<Site<'a>>,
}

enum Match {
    Sure,
    Possible,
    No,
}

impl<'a> Cursor<'a> {
    /// The places that mean, or may mean, what the name at the cursor does.
    pub fn references(&self, with_definitions: bool) -> Vec<Location> {
        let Some((site, subject)) = self.subject() else { return Vec::new() };
        let Occurrences { sure, possible } = self.occurrences(self.word(site), subject);
        let is_wanted = |site: &Site| match site.node.kind() {
            NodeKind::Name => with_definitions,
            kind => kind != NodeKind::Literal,
        };
        let sites = sure.into_iter().chain(possible).filter(is_wanted);
        let mut locations: Vec<_> = sites.map(|site| self.locate(site)).collect();
        locations.sort();
        locations
    }

    pub(crate) fn word(&self, Site { file, node }: Site) -> &'a str {
        self.program[file].word(node.token())
    }

    /// The name at the cursor, and what it means.
    pub(crate) fn subject(&self) -> Option<(Site<'a>, Subject)> {
        let site = self.site()?;
        let targets = self.targets(site);
        let subject = match targets[..] {
            [] => return None,
            [Target::Variable(variable)] => Subject::Variable(variable),
            [Target::Declared(declared)] => Subject::Declared(declared),
            _ => {
                let families: HashSet<_> =
                    targets.iter().filter_map(|&it| self.family_of(it)).collect();
                let only = families.iter().next().copied().filter(|_| families.len() == 1);
                Subject::Member(self.family_at(site).or(only))
            }
        };
        Some((site, subject))
    }

    /// The family of classes that is sure to have a method or a field.
    pub(crate) fn family_of(&self, target: Target<'a>) -> Option<ClassId> {
        self.family_at(*self.defining_sites(target).first()?)
    }

    /// The family of the class that declares a method, or that a property's receiver surely has.
    fn family_at(&self, site: Site<'a>) -> Option<ClassId> {
        let program = self.program;
        let class = match site.node.kind() {
            NodeKind::Property | NodeKind::Super => {
                program.receiver(site).sure_type().instance_class()
            }
            _ if program[site.file].variable(site.node).is_some() => None,
            _ => program[program[site.file].function(site.node)?].class,
        };
        class.map(|class| program[class].family)
    }

    /// Every name in the project that is spelt `word`, and every such string in a call of `hasField`.
    pub(crate) fn sites_of(&self, word: &str) -> Vec<Site<'a>> {
        let mut sites = Vec::new();
        for file in self.program.files() {
            let tree = self.project.document(file).tree();
            let Some(symbol) = tree.tokens().symbols.find(word) else { continue };
            for node in tree.nodes().filter(|node| tree.tokens()[node.token()].symbol == symbol) {
                let is_name = match node.view() {
                    View::Name | View::Variable | View::Property { .. } | View::Super { .. } => {
                        true
                    }
                    View::Literal(TokenKind::String) => is_field_test(node),
                    _ => false,
                };
                sites.extend(is_name.then_some(Site { file, node }));
            }
        }
        sites
    }

    pub(crate) fn occurrences(&self, word: &str, subject: Subject) -> Occurrences<'a> {
        let loose_modules = self.loose_modules();
        let is_unique = match subject {
            Subject::Member(family) => self.is_unique(word, family, &loose_modules),
            _ => false,
        };
        let mut found = Occurrences::default();
        for site in self.sites_of(word) {
            let answer = match subject {
                Subject::Variable(variable) => self.means_variable(site, variable, &loose_modules),
                Subject::Declared(declared) => self.means_declared(site, declared),
                Subject::Member(family) => self.means_member(site, family, is_unique),
            };
            match answer {
                Match::Sure => found.sure.push(site),
                Match::Possible => found.possible.push(site),
                Match::No => {}
            }
        }
        found
    }

    fn means_variable(&self, site: Site<'a>, id: VariableId, loose_modules: &[Type]) -> Match {
        let (program, variable) = (self.program, &self.program[id]);
        if site.node.kind() == NodeKind::Property
            && program.export(variable.file, variable.name) == Some(id)
        {
            return match program.receiver(site).sure_type() {
                Type::Module(module) if module == variable.file => Match::Sure,
                Type::Unknown if loose_modules.contains(&Type::Module(variable.file)) => {
                    Match::Possible
                }
                _ => Match::No,
            };
        }
        let is_builtin = variable.outer.is_some() && self.is_before_definition(site);
        if program[site.file].variable(site.node) == Some(id) && !is_builtin {
            Match::Sure
        } else {
            Match::No
        }
    }

    fn means_declared(&self, site: Site<'a>, id: DeclaredId) -> Match {
        let program = self.program;
        let owner = program.environment[id].owner;
        if !matches!(site.node.kind(), NodeKind::Property | NodeKind::Super) {
            return if self.targets(site) == [Target::Declared(id)] {
                Match::Sure
            } else {
                Match::No
            };
        }
        match program.receiver(site).of {
            Type::Object(receiver) | Type::Declared(receiver) if Some(receiver) == owner => {
                Match::Sure
            }
            Type::Unknown | Type::Mixed
                if owner.is_some_and(|it| program.environment[it].is_type) =>
            {
                Match::Possible
            }
            _ => Match::No,
        }
    }

    /// `is_unique` says that a receiver of unknown type can have no other member of the name.
    fn means_member(&self, site: Site<'a>, family: Option<ClassId>, is_unique: bool) -> Match {
        let program = self.program;
        if site.node.kind() == NodeKind::Literal {
            return Match::Possible;
        }
        if program[site.file].variable(site.node).is_some() {
            return Match::No;
        }
        match (self.family_at(site), family) {
            (Some(found), Some(family)) if found == family => Match::Sure,
            (None, _) if program.receiver(site).sure_type() != Type::Unknown => Match::No,
            // A class whose superclass is unknown may belong to any family.
            (Some(found), Some(family))
                if !program[found].has_unknown_base() && !program[family].has_unknown_base() =>
            {
                Match::No
            }
            _ if is_unique => Match::Sure,
            _ => Match::Possible,
        }
    }

    /// Whether nothing outside a family can have a member of this name.
    fn is_unique(&self, word: &str, family: Option<ClassId>, loose_modules: &[Type]) -> bool {
        let program = self.program;
        let is_own = |target| match target {
            Target::Declared(_) => false,
            _ => self.family_of(target).is_none_or(|found| Some(found) == family),
        };
        !program.environment.has_host
            && loose_modules.iter().all(|&module| program.look_up(module, word).is_empty())
            && program.look_up(Type::Unknown, word).into_iter().all(is_own)
    }

    /// The modules that are used as values, and so may be any receiver whose type is unknown.
    fn loose_modules(&self) -> Vec<Type> {
        let is_module = |of| match of {
            Type::Declared(id) => {
                self.program.environment[id].declaration.kind == DeclarationKind::Module
            }
            _ => matches!(of, Type::Module(_)),
        };
        let mut modules = Vec::new();
        for file in self.program.files() {
            for node in self.project.document(file).tree().nodes() {
                let of = self.program[file].value(node).of;
                if is_module(of)
                    && node.kind() != NodeKind::Name
                    && node.parent().is_some_and(|parent| parent.kind() != NodeKind::Property)
                    && !modules.contains(&of)
                {
                    modules.push(of);
                }
            }
        }
        modules
    }
}
