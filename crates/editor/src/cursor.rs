//! A place in an analysed project, and what the name there stands for.

use cheney_analysis::{Certainty, FileId, Program, Site, Target, Type};
use cheney_syntax::{Node, NodeKind, TokenId, TokenKind, Tokens};

use crate::document::{Document, Location, Span};
use crate::item::Item;
use crate::project::Project;

/// The most meanings that are described for one name.
pub(crate) const MOST_ITEMS: usize = 5;

/// A place in a project's main file.
pub struct Cursor<'a> {
    pub(crate) project: &'a Project,
    pub(crate) program: &'a Program<'a>,
    pub(crate) offset: usize,
}

/// What to show for a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// The name.
    pub span: Span,
    /// What it stands for. There are several if it is a member of a value whose type is unknown.
    pub items: Vec<Item>,
}

impl<'a> Cursor<'a> {
    /// Describes the name at the cursor.
    pub fn hover(&self) -> Option<Hover> {
        let site = self.site()?;
        let targets = match self.class_of_this(site) {
            Some(class) => self.targets(class),
            None => self.targets(site),
        };
        let mut items: Vec<_> =
            targets.into_iter().map(|target| self.item(target)).take(MOST_ITEMS).collect();
        items.dedup_by(|later, first| later.kind == first.kind && later.label == first.label);
        (!items.is_empty()).then(|| Hover { span: self.locate(site).span, items })
    }

    /// Where the name at the cursor is defined. For an import, that is the start of its file.
    pub fn definitions(&self) -> Vec<Location> {
        let Some(site) = self.site() else { return Vec::new() };
        if let Some(file) = self.imported_at(site) {
            let document = self.project.document(file);
            return vec![document.location(document.span(0..0))];
        }
        let targets = self.targets(self.class_of_this(site).unwrap_or(site));
        // A field that `init` stores is defined there, and only changed elsewhere.
        let is_initial = |target: &Target| matches!(*target, Target::Field(it) if self.program.is_in_initializer(it));
        let has_initial = targets.iter().any(is_initial);
        let defining = targets
            .iter()
            .filter(|it| !matches!(it, Target::Field(_)) || is_initial(it) == has_initial);
        defining
            .flat_map(|&target| self.defining_sites(target))
            .map(|site| self.locate(site))
            .collect()
    }

    pub(crate) fn defining_sites(&self, target: Target<'a>) -> Vec<Site<'a>> {
        match target {
            Target::Variable(variable) => {
                let variable = &self.program[variable];
                variable
                    .definitions
                    .iter()
                    .map(|&node| Site { file: variable.file, node })
                    .collect()
            }
            Target::Method(method) => {
                let method = &self.program[method];
                method.parts.name.map(|node| Site { node, ..method.site }).into_iter().collect()
            }
            Target::Field(store) => vec![store],
            Target::Declared(_) => Vec::new(),
        }
    }

    /// The file that an import's path or name leads to.
    fn imported_at(&self, Site { file, node }: Site<'a>) -> Option<FileId> {
        let import = node.parent().filter(|parent| parent.kind() == NodeKind::Import)?;
        match self.program[file].value(import.parts().last()?).of {
            Type::Module(module) => Some(module),
            _ => None,
        }
    }

    /// For `this`, the name of its class.
    fn class_of_this(&self, Site { file, node }: Site<'a>) -> Option<Site<'a>> {
        let class = self.program[file].value(node).of.instance_class();
        let declaration = self.program[class.filter(|_| node.kind() == NodeKind::This)?].site;
        Some(Site { node: declaration.node.parts().next()?, ..declaration })
    }

    pub(crate) fn document(&self) -> &'a Document {
        self.project.document(self.project.main)
    }

    pub(crate) fn tokens(&self) -> &'a Tokens<'a> {
        self.document().tree().tokens()
    }

    pub(crate) fn owner(&self, token: TokenId) -> Node<'a> {
        self.document().tree().owner(token)
    }

    /// The node of the word or string that the cursor is in, or is at the end of.
    pub(crate) fn site(&self) -> Option<Site<'a>> {
        use TokenKind::{Identifier, String, This};
        let tokens = self.tokens();
        let mut touching =
            [self.offset, self.offset.saturating_sub(1)].into_iter().filter_map(|it| tokens.at(it));
        let token =
            touching.find(|&token| matches!(tokens[token].kind, Identifier | This | String))?;
        let node = self.owner(token);
        (node.token() == token).then_some(Site { file: self.project.main, node })
    }

    /// The place of a node's main token.
    pub(crate) fn locate(&self, Site { file, node }: Site) -> Location {
        let document = self.project.document(file);
        document.location(document.token_span(node.token()))
    }

    /// All that a name may stand for.
    pub(crate) fn targets(&self, site: Site<'a>) -> Vec<Target<'a>> {
        let (program, file, node) = (self.program, &self.program[site.file], site.node);
        if let Some(id) = file.variable(node) {
            return match program[id].outer {
                Some(outer) if self.is_before_definition(site) => vec![Target::Declared(outer)],
                _ if program[id].definitions.is_empty() => Vec::new(),
                _ => vec![Target::Variable(id)],
            };
        }
        match node.kind() {
            NodeKind::Name => file.function(node).map(Target::Method).into_iter().collect(),
            NodeKind::Property | NodeKind::Super => {
                let (receiver, name) = (program.receiver(site), file.word(node.token()));
                let found = program.look_up(receiver.of, name);
                let was_wrong_guess = found.is_empty() && receiver.certainty == Certainty::Likely;
                if was_wrong_guess { program.look_up(Type::Unknown, name) } else { found }
            }
            _ => Vec::new(),
        }
    }

    /// Whether a global is surely used before its file has defined it, if the file ever does.
    pub(crate) fn is_before_definition(&self, Site { file, node }: Site<'a>) -> bool {
        let Some(variable) = self.program[file].variable(node) else { return false };
        let Some(first) = self.program[variable].definitions.first().and_then(|name| name.holder())
        else {
            return true;
        };
        node.kind() == NodeKind::Variable
            && node.token() < first.end()
            && self.program[file].function(node).is_none()
    }
}
