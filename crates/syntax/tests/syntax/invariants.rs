//! What holds of the tree of any text at all.

use cheney_syntax::{NodeKind, SyntaxTree, TokenId, lex, parse};

const PROGRAM: &str = r#"#!vm
import "a.lox" as a; // Imports.
class Point < a.Shape {
  init(x, y,) { super.init(); this.x = -x; /* and y */ }
}
fun f(g, h = [g]) {
  var [i, [j], ...k] = [g.a, [h], ...h] = h;
  for (var [i], [j] in g) try {} catch (e: a.B) {} catch {}
  for (var i = 0; i < 0xf; i += 1.5) if (i) continue; else if (!g) break; else { return; }
  for (var k, v in #{if: 1, -2: [nil, true], ["é"]: `a${g(`${k}`)}\n${v[0]}`}) print k ? v : (k or v);
  try { throw fun (e) => e; } catch (e) { while (e) e = fun () {}; } finally {}
}
"#;

fn check(source: &str) {
    let tree = parse(source);
    check_text_is_covered(&tree);
    let mut has_errors = false;
    for node in tree.nodes() {
        node.view();
        has_errors |= matches!(node.kind(), NodeKind::Missing | NodeKind::Error);
        let is_empty = matches!(node.kind(), NodeKind::Missing | NodeKind::Empty);
        assert!(node.tokens().is_empty() == is_empty || node == tree.root(), "{node:?}: {source}");
        let mut offset = node.range().start;
        for child in node.children() {
            assert_eq!(child.parent(), Some(node));
            assert!(offset <= child.range().start, "{child:?} in {node:?}: {source}");
            offset = child.range().end;
        }
        assert!(offset <= node.range().end, "{node:?}: {source}");
    }
    assert_eq!(tree.root().descendants().count(), tree.nodes().len(), "{source}");
    assert!(!has_errors || !tree.problems().is_empty(), "{source}");
    for token in (0..tree.tokens().list.len() - 1).map(TokenId::new) {
        let covers = |node: cheney_syntax::Node| (node.start()..node.end()).contains(&token);
        let owner = tree.owner(token);
        assert!(covers(owner) && !owner.children().any(covers), "{owner:?}: {source}");
    }
}

fn check_text_is_covered(tree: &SyntaxTree) {
    let tokens = tree.tokens();
    let mut pieces: Vec<_> = tokens.list.iter().map(|token| token.bytes()).collect();
    pieces.extend(tokens.comments.iter().map(|comment| comment.bytes()));
    pieces.sort_by_key(|piece| piece.start);
    let mut offset = 0;
    for piece in pieces {
        assert_eq!(tokens.source[offset..piece.start].trim_ascii(), "", "{}", tokens.source);
        offset = piece.end;
    }
    assert_eq!(offset, tokens.source.len());
}

#[test]
fn every_prefix_and_suffix_has_a_sound_tree() {
    assert_eq!(parse(PROGRAM).problems(), []);
    for (offset, _) in PROGRAM.char_indices() {
        check(&PROGRAM[..offset]);
        check(&PROGRAM[offset..]);
    }
}

#[test]
fn any_run_of_tokens_has_a_sound_tree() {
    let (tokens, _) = lex(PROGRAM);
    let mut pieces: Vec<&str> = tokens.list.iter().map(|token| tokens.text(token)).collect();
    pieces.extend(["\n", "\n", "\n", "\n", "\n", "\n", "@", "`\\q`"]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut source = String::new();
        for _ in 0..random.usize(1..8) {
            let start = random.usize(..pieces.len());
            let end = pieces.len().min(start + random.usize(1..6));
            source += &pieces[start..end].join(" ");
            source.push(' ');
        }
        check(&source);
    }
}

#[test]
fn text_that_is_given_up_on_is_still_covered() {
    for source in
        ["(".repeat(2000), "if (a) ".repeat(300), "@ a ".repeat(200), "a; // b\n\0 c".into()]
    {
        assert_ne!(parse(&source).problems(), []);
        check(&source);
    }
}
