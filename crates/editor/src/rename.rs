//! Renames what is sure to be one thing, unless the new name would change what any name means.

use cheney_analysis::{ClassId, Site, Target, Type, Variable, VariableId};
use cheney_syntax::{KEYWORDS, NodeKind, TokenKind, lex};

use crate::cursor::Cursor;
use crate::document::{Location, Span};
use crate::references::{Occurrences, Subject};
use crate::workspace::Refusal;

/// The methods that the language itself calls.
const SPECIAL_METHODS: [&str; 3] = ["init", "iterator", "toString"];

/// The edits that rename something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming {
    /// The name that it had.
    pub old_name: String,
    /// The places to write the new name.
    pub changed: Vec<Location>,
    /// The places that have the old name, and may or may not mean the same thing.
    pub left: Vec<Location>,
}

fn refuse<T>(message: String) -> Result<T, Refusal> {
    Err(Refusal(message))
}

impl<'a> Cursor<'a> {
    /// The name at the cursor, if it can be renamed.
    pub fn renameable(&self) -> Result<Span, Refusal> {
        Ok(self.locate(self.own_subject()?.0).span)
    }

    /// Renames what the cursor is at, in every file of the project.
    pub fn rename(&self, new_name: &str) -> Result<Renaming, Refusal> {
        let (site, subject) = self.own_subject()?;
        let old_name = self.word(site);
        if !is_name(new_name) {
            return refuse(format!("'{new_name}' can't be a name."));
        }
        let Occurrences { sure, possible } = self.occurrences(old_name, subject);
        if !sure.contains(&site) {
            return refuse(format!(
                "Can't tell whose '{old_name}' this is. Rename it where it is defined."
            ));
        }
        match subject {
            _ if new_name == old_name => {}
            Subject::Variable(variable) => self.check_variable(variable, new_name, &sure)?,
            Subject::Member(family) => self.check_member(family, new_name)?,
            Subject::Declared(_) => {}
        }
        let locate = |sites: Vec<Site>| sites.into_iter().map(|site| self.locate(site)).collect();
        Ok(Renaming {
            old_name: old_name.to_owned(),
            changed: locate(sure),
            left: locate(possible),
        })
    }

    /// The name at the cursor and its meaning, if the program is free to choose that name.
    fn own_subject(&self) -> Result<(Site<'a>, Subject), Refusal> {
        let Some((site, subject)) = self.subject() else {
            return refuse("There is no name here that the program defines.".to_owned());
        };
        let name = self.word(site);
        match subject {
            Subject::Variable(_) => Ok((site, subject)),
            Subject::Member(_) if SPECIAL_METHODS.contains(&name) => {
                refuse(format!("The language calls '{name}' by its name."))
            }
            Subject::Member(family) if !self.inherits(family, name) => Ok((site, subject)),
            _ => refuse(format!("'{name}' belongs to the library or the host.")),
        }
    }

    /// Whether a family has a member from a class of the library.
    fn inherits(&self, family: Option<ClassId>, name: &str) -> bool {
        let members = family.map(|family| self.program.look_up(Type::Instance(family), name));
        members.into_iter().flatten().any(|member| matches!(member, Target::Declared(_)))
    }

    fn check_variable(
        &self,
        id: VariableId,
        new_name: &str,
        uses: &[Site<'a>],
    ) -> Result<(), Refusal> {
        let variable = &self.program[id];
        if new_name.starts_with('_')
            && uses.iter().any(|site| site.node.kind() == NodeKind::Property)
        {
            return refuse(format!(
                "'{new_name}' would be private, but another file uses '{}'.",
                variable.name
            ));
        }
        let in_file =
            |site: &&Site| site.file == variable.file && site.node.kind() != NodeKind::Property;
        let mut own_tokens: Vec<_> =
            uses.iter().filter(in_file).map(|site| site.node.token()).collect();
        own_tokens.sort();
        for site in self.sites_of(new_name).iter().filter(in_file) {
            let Some(other) = self.program[site.file].variable(site.node) else { continue };
            let Variable { scope: other_scope, .. } = &self.program[other];
            let clashes = match (&variable.scope, other_scope) {
                (None, None) => true,
                (Some(own), Some(other)) if own.end == other.end => true,
                // The other would hide it at one of its uses.
                (own, Some(other)) if own.as_ref().is_none_or(|own| own.start < other.start) => {
                    let next_use =
                        own_tokens.get(own_tokens.partition_point(|&it| it < other.start));
                    next_use.is_some_and(|token| other.contains(token))
                }
                // It would hide the other here.
                (own, _) => own.as_ref().is_some_and(|own| own.contains(&site.node.token())),
            };
            if clashes {
                return self.refuse_clash(*site);
            }
        }
        Ok(())
    }

    fn check_member(&self, family: Option<ClassId>, new_name: &str) -> Result<(), Refusal> {
        if SPECIAL_METHODS.contains(&new_name) || self.inherits(family, new_name) {
            return refuse(format!("'{new_name}' already has a meaning for this class."));
        }
        let members = self.program.look_up(Type::Unknown, new_name).into_iter();
        let may_share = |&member: &Target<'a>| {
            family.is_none() || self.family_of(member).is_none_or(|it| Some(it) == family)
        };
        match members.filter(may_share).flat_map(|member| self.defining_sites(member)).next() {
            Some(site) => self.refuse_clash(site),
            None => Ok(()),
        }
    }

    fn refuse_clash(&self, site: Site<'a>) -> Result<(), Refusal> {
        let (file, line) =
            (self.project.document(site.file).short_name(), self.locate(site).span.start.line + 1);
        refuse(format!("That would clash with the '{}' on line {line} of {file}.", self.word(site)))
    }
}

fn is_name(text: &str) -> bool {
    let (tokens, problems) = lex(text);
    let first = tokens.list[0];
    problems.is_empty()
        && first.kind == TokenKind::Identifier
        && tokens.text(&first) == text
        && !KEYWORDS.contains(&text)
}
