//! List patterns.
//!
//! After `var`, a `[` can only start a pattern. In an expression it is read as a list, which becomes
//! a pattern if an `=` follows.

use super::Parser;
use super::lists::PATTERN;
use crate::kind::NodeKind;
use crate::lexer::TokenKind;
use crate::tree::NodeId;

const NO_NAME: &str = "Expect variable name.";

impl Parser<'_> {
    /// What `var` declares: a name, or a pattern of them.
    pub(super) fn new_target(&mut self) {
        if self.at(TokenKind::LeftBracket) && self.peek(1).kind != TokenKind::RightBracket {
            self.descend();
            self.declared_pattern();
            self.nesting -= 1;
        } else {
            self.new_name(NO_NAME);
        }
    }

    fn declared_pattern(&mut self) {
        if self.gave_up {
            self.placeholder(NodeKind::Missing);
        } else {
            self.list(&PATTERN);
        }
    }

    pub(super) fn declared_item(&mut self) {
        if self.at(TokenKind::Ellipsis) {
            self.rest(|parser| parser.new_name(NO_NAME));
        } else {
            self.new_target();
        }
    }

    pub(super) fn list_item(&mut self) {
        if self.at(TokenKind::Ellipsis) {
            self.rest(Self::nested_expression);
        } else {
            self.nested_expression();
        }
    }

    fn rest(&mut self, target: fn(&mut Self)) {
        let mark = self.open();
        target(self);
        self.close(mark, NodeKind::Rest);
        if !self.muted {
            self.rests.push(self.builder.latest_id());
        }
    }

    /// The distance to the token after the name or the pattern that is `distance` tokens ahead.
    pub(super) fn after_target(&self, mut distance: usize) -> usize {
        use TokenKind::*;
        let mut depth = 0_usize;
        loop {
            match self.peek(distance).kind {
                LeftBracket => depth += 1,
                RightBracket => depth = depth.saturating_sub(1),
                Identifier | Comma | Ellipsis => {}
                _ => depth = 0,
            }
            distance += 1;
            if depth == 0 {
                return distance;
            }
        }
    }

    /// Checks that the latest node can be assigned by the next token, and makes patterns of its lists.
    pub(super) fn check_target(&mut self) {
        let mut unchecked = Vec::new();
        let mut next = Some(self.builder.latest_id());
        while let Some(target) = next {
            if !self.accept_target(target, &mut unchecked) {
                self.report(self.here(), "Invalid assignment target.");
                return;
            }
            next = unchecked.pop();
        }
    }

    /// Returns whether `target` is one, if the parts that this adds to `unchecked` are.
    fn accept_target(&mut self, target: NodeId, unchecked: &mut Vec<NodeId>) -> bool {
        let mut parts = self.builder.children(target).peekable();
        match self.builder.node(target).kind {
            NodeKind::Variable | NodeKind::Property | NodeKind::Index => true,
            // After an error in the list, which has been reported.
            NodeKind::Missing | NodeKind::Error => self.muted,
            NodeKind::Rest => {
                let are_plain = parts.all(|part| self.builder.node(part).kind != NodeKind::List);
                unchecked.extend(self.builder.children(target));
                are_plain
            }
            NodeKind::List if self.at(TokenKind::Equal) && parts.peek().is_some() => {
                unchecked.extend(parts);
                self.builder.change_kind(target, NodeKind::Pattern);
                true
            }
            _ => false,
        }
    }

    /// Reports each `...` that has not turned out to be the end of a pattern.
    pub(super) fn check_rests(&mut self) {
        self.muted = false;
        for rest in std::mem::take(&mut self.rests) {
            let rest = self.builder.node(rest);
            let parent = rest.parent.map(|parent| self.builder.node(parent).kind);
            if parent != Some(NodeKind::Pattern) || rest.next_sibling.is_some() {
                self.report(rest.token, "Can't use '...' except at the end of a pattern.");
            }
        }
    }
}
