//! Class declarations.

use super::recovery::Until;
use super::{Expected, Parser};
use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};

impl Parser<'_> {
    pub(super) fn class_declaration(&mut self) {
        let mark = self.open();
        self.new_name("Expect class name.");
        if self.take(TokenKind::Less) {
            self.class_path("Expect superclass name.");
        }
        if self.find_brace("Expect '{' before class body.") {
            self.methods(mark.token);
        }
        self.close_after_braces(mark, NodeKind::Class);
    }

    /// A name, or a module's member such as `shapes.Shape`.
    pub(super) fn class_path(&mut self, message: &'static str) {
        if !self.at(TokenKind::Identifier) {
            return self.missing(Expected::Other, message);
        }
        self.leaf(NodeKind::Variable);
        while self.at(TokenKind::Dot) {
            self.property();
        }
    }

    fn methods(&mut self, keyword: TokenId) {
        let mark = self.open();
        self.open_braces += 1;
        self.muted = false;
        while !self.at(TokenKind::RightBrace) && !self.at(TokenKind::End) {
            if self.at(TokenKind::Identifier) {
                self.method();
            } else {
                self.fail(Expected::MethodName, "Expect method name.");
                if self.at_statement_outside(keyword) {
                    break;
                }
                self.skip(Until::Method);
            }
        }
        self.open_braces -= 1;
        self.expect(TokenKind::RightBrace, "Expect '}' after class body.");
        self.close(mark, NodeKind::Methods);
    }

    fn method(&mut self) {
        let mark = self.mark();
        self.leaf(NodeKind::Name);
        self.parameters();
        self.function_body();
        // After an error, the class may lack its `}`, and then what follows it isn't methods. So
        // stay muted until something has the shape of one.
        self.muted = self.builder.latest().kind == NodeKind::Missing;
        self.close(mark, NodeKind::Method);
    }
}
