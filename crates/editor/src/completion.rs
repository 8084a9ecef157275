//! The names that could be written at the cursor.

use cheney_analysis::{Site, Target};
use cheney_syntax::{CommentKind, KEYWORDS, NodeKind, TokenId, TokenKind};
use foldhash::HashSet;

use crate::cursor::Cursor;
use crate::item::{Item, Kind};

/// How near a name's definition is. Nearer names are more often wanted, and are listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A local variable.
    Local,
    /// A global or a member that the program defines.
    Own,
    /// A name of the library's or the host's.
    Declared,
    /// A word of the language.
    Keyword,
}

/// A name to offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The name, and what it stands for.
    pub item: Item,
    /// Where it goes in the list.
    pub rank: Rank,
}

impl<'a> Cursor<'a> {
    /// Every name that fits here, best first. The editor picks out those that match what has been
    /// typed.
    pub fn completions(&self) -> Vec<Completion> {
        let tokens = self.tokens();
        if self.is_in_text() {
            return Vec::new();
        }
        let last = tokens.before(self.offset);
        let word =
            last.filter(|&it| tokens[it].kind.is_word() && tokens[it].end as usize >= self.offset);
        let previous = word.map_or(last, |word| tokens.before(tokens[word].start as usize));
        let mut found = match previous.map(|token| (token, tokens[token].kind)) {
            Some((dot, TokenKind::Dot)) => self.offer(self.members_after(dot)),
            Some((_, TokenKind::Var | TokenKind::Fun | TokenKind::Class)) => Vec::new(),
            _ if word.is_some_and(|word| self.owner(word).kind() == NodeKind::Name) => Vec::new(),
            Some((token, _)) if self.is_in_declared_pattern(token) => Vec::new(),
            Some((colon, TokenKind::Colon)) if self.owner(colon).kind() == NodeKind::Catch => {
                let mut names = self.names_at(colon);
                names.retain(|it| {
                    matches!(it.item.kind, Kind::Class | Kind::Module | Kind::Variable)
                });
                names
            }
            // The scope that a `;` or a `}` ends is left behind.
            Some((end, TokenKind::Semicolon | TokenKind::RightBrace)) => self.names_at(end.next()),
            _ => self.names_at(word.or(previous).unwrap_or(TokenId::new(0))),
        };
        found.sort_by(|one, other| (one.rank, &one.item.name).cmp(&(other.rank, &other.item.name)));
        found
    }

    /// Whether the cursor is in a comment, a string or a number, or at the end of one that may go on.
    fn is_in_text(&self) -> bool {
        use TokenKind::*;
        let tokens = self.tokens();
        let begun =
            tokens.comments.partition_point(|comment| (comment.start as usize) < self.offset);
        let in_comment = tokens.comments[..begun].last().is_some_and(|comment| {
            self.offset < comment.end as usize + usize::from(comment.kind == CommentKind::Line)
        });
        in_comment
            || tokens.before(self.offset).map(|token| tokens[token]).is_some_and(
                |token| match token.kind {
                    TemplateStart | TemplateMiddle => self.offset < token.end as usize,
                    String | TemplateEnd | Decimal | Hexadecimal | Invalid => {
                        self.offset <= token.end as usize
                    }
                    _ => false,
                },
            )
    }

    /// Whether a token is the `[`, `,` or `...` before a name that a pattern declares.
    fn is_in_declared_pattern(&self, token: TokenId) -> bool {
        let owner = self.owner(token);
        matches!(owner.kind(), NodeKind::Pattern | NodeKind::Rest)
            && self.tokens()[token].kind != TokenKind::RightBracket
            && owner.holder().is_some_and(|holder| holder.kind() != NodeKind::Assign)
    }

    fn members_after(&self, dot: TokenId) -> Vec<Target<'a>> {
        let (program, node) = (self.program, self.owner(dot));
        // The dot after digits most likely starts a fraction.
        if self.tokens()[dot.previous()].kind == TokenKind::Decimal {
            return Vec::new();
        }
        let site = Site { file: self.project.main, node };
        let is_member = matches!(node.kind(), NodeKind::Property | NodeKind::Super);
        let known = is_member.then(|| program.members(program.receiver(site).of)).flatten();
        let mut members = known.unwrap_or_else(|| program.all_members().collect());
        members.retain(|&member| match node.kind() {
            NodeKind::Super => !matches!(member, Target::Field(_)),
            _ => program.name_of(member) != "init",
        });
        members
    }

    fn names_at(&self, token: TokenId) -> Vec<Completion> {
        let (program, file) = (self.program, self.project.main);
        // A later local hides an earlier one, and any local hides a global.
        let mut variables: Vec<_> = program.visible(file, token).collect();
        variables.sort_by_key(|&it| {
            std::cmp::Reverse(program[it].scope.as_ref().map(|scope| scope.start))
        });
        let declared =
            program.environment.names(program[file].source.is_entry).map(Target::Declared);
        let mut found = self.offer(variables.into_iter().map(Target::Variable).chain(declared));
        found.extend(KEYWORDS.iter().map(|keyword| Completion {
            item: Item::new(keyword, Kind::Keyword, String::new(), String::new()),
            rank: Rank::Keyword,
        }));
        found
    }

    /// Describes the first target of each name.
    fn offer(&self, targets: impl IntoIterator<Item = Target<'a>>) -> Vec<Completion> {
        let mut seen = HashSet::default();
        let first = targets.into_iter().filter(|&target| seen.insert(self.program.name_of(target)));
        let completions = first.map(|target| Completion {
            item: self.item(target),
            rank: match target {
                Target::Variable(variable) if self.program[variable].scope.is_some() => Rank::Local,
                Target::Declared(_) => Rank::Declared,
                _ => Rank::Own,
            },
        });
        completions.collect()
    }
}
