//! The parameters of the call that the cursor is in.

use cheney_analysis::{Site, Type};
use cheney_syntax::{Node, NodeKind, TokenId, TokenKind};

use crate::cursor::{Cursor, MOST_ITEMS};
use crate::item::{Item, Kind};

/// Something that a call may be calling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// It has parameters.
    pub item: Item,
    /// The index of the parameter whose argument the cursor is in. It may be beyond the last.
    pub active: usize,
}

impl<'a> Cursor<'a> {
    /// What the innermost call around the cursor may be calling.
    pub fn signatures(&self) -> Vec<Signature> {
        let Some(token) = self.tokens().before(self.offset) else { return Vec::new() };
        let Some(arguments) = self.open_arguments(token) else { return Vec::new() };
        let Some(callee) = arguments.parent().and_then(|call| call.parts().next()) else {
            return Vec::new();
        };
        let is_passed = |argument: &Node| {
            argument.end() <= token && self.tokens()[argument.end()].kind == TokenKind::Comma
        };
        let position = arguments.parts().filter(is_passed).count();
        let signatures = self.callees(callee).into_iter().filter_map(|item| {
            let parameters = item.parameters.as_ref()?;
            let takes_rest =
                parameters.last().is_some_and(|last| item.label[last.clone()].starts_with("..."));
            let active = if takes_rest { position.min(parameters.len() - 1) } else { position };
            Some(Signature { item, active })
        });
        signatures.collect()
    }

    /// The innermost arguments that have a token and aren't closed by it. The body of a function
    /// that is an argument doesn't count.
    fn open_arguments(&self, token: TokenId) -> Option<Node<'a>> {
        let owner = self.owner(token);
        let ends_owner =
            matches!(self.tokens()[token].kind, TokenKind::RightParen | TokenKind::RightBrace);
        let around = owner.ancestors().skip(usize::from(ends_owner));
        let mut around = around.take_while(|node| node.kind() != NodeKind::Block);
        around.find(|node| node.kind() == NodeKind::Arguments)
    }

    fn callees(&self, callee: Node<'a>) -> Vec<Item> {
        let site = Site { file: self.project.main, node: callee };
        let targets = self.targets(site).into_iter().take(MOST_ITEMS);
        let mut items: Vec<_> = targets.map(|target| self.item(target)).collect();
        let value = self.program[site.file].value(callee);
        if items.is_empty() && value.of != Type::Unknown {
            let mut item = Item::new("", Kind::Function, "fun ".to_owned(), String::new());
            self.add_value(&mut item, value);
            items.push(item);
        }
        items.dedup();
        items
    }
}
