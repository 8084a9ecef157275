//! Finding tokens, comments and nodes.

use cheney_syntax::{CommentKind, Event, NodeKind, View, parse};

#[test]
fn an_offset_leads_to_its_token_and_node() {
    let tree = parse("f(é,  `a${b}c`)");
    let tokens = tree.tokens();
    let text = |token: Option<_>| token.map(|token| tokens.text(&tokens[token]));
    assert_eq!(text(tokens.at(3)), Some("é"));
    assert_eq!(text(tokens.at(5)), None);
    assert_eq!(text(tokens.at(13)), Some("}c`"));
    assert_eq!(text(tokens.before(0)), None);
    assert_eq!(text(tokens.before(7)), Some(","));
    assert_eq!(text(tokens.before(99)), Some(")"));

    let owner = tree.owner(tokens.at(4).unwrap());
    let kinds: Vec<_> = owner.ancestors().map(|node| node.kind()).collect();
    use NodeKind::*;
    assert_eq!(kinds, [Arguments, Call, ExpressionStatement, File]);
    assert_eq!(owner.range(), 1..16);
}

#[test]
fn comments_are_kept_beside_the_tokens() {
    let tree = parse("#!vm\r\na; // one\r\n/* two */ b;");
    let tokens = tree.tokens();
    let comments = |statement: cheney_syntax::Node| -> Vec<_> {
        let comments = tokens.comments_before(statement.start()).iter();
        comments.map(|comment| (comment.kind, &tokens.source[comment.bytes()])).collect()
    };
    let found: Vec<_> = tree.root().parts().map(comments).collect();
    assert_eq!(found[0], [(CommentKind::Line, "#!vm")]);
    assert_eq!(found[1], [(CommentKind::Line, "// one"), (CommentKind::Block, "/* two */")]);
}

#[test]
fn a_view_tells_optional_parts_apart() {
    let tree = parse("for (; a; ) b; for (var v in m) c; class A {}");
    let views: Vec<_> = tree.root().parts().map(|node| node.view()).collect();
    assert!(matches!(
        views[0],
        View::For { initializer: None, test: Some(_), increment: None, .. }
    ));
    assert!(
        matches!(views[1], View::ForIn { second: None, sequence, .. } if sequence.text() == "m")
    );
    assert!(
        matches!(views[2], View::Class { superclass: None, methods, .. } if methods.text() == "{}")
    );
}

#[test]
fn a_walk_can_pass_over_a_node() {
    let tree = parse("a; fun f() { b; } c;");
    let mut walk = tree.root().walk();
    let mut names = Vec::new();
    while let Some(event) = walk.next() {
        match event {
            Event::Enter(node) if node.kind() == NodeKind::Function => walk.skip_children(node),
            Event::Enter(node) if node.kind() == NodeKind::Variable => names.push(node.text()),
            _ => {}
        }
    }
    assert_eq!(names, ["a", "c"]);
}
