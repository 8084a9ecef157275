//! `vm lsp` with clients that misbehave. `editors/check` drives it with a real one.

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox};

fn request(method: &str, parameters: Value) -> Message {
    Request::new(1.into(), method.into(), parameters).into()
}

fn notification(method: &str, parameters: Value) -> Message {
    Notification::new(method.into(), parameters).into()
}

fn open(text: &str) -> Message {
    let document = json!({ "uri": "untitled:a", "languageId": "lox", "version": 1, "text": text });
    notification("textDocument/didOpen", json!({ "textDocument": document }))
}

fn hover(uri: &str, character: u32) -> Message {
    let position = json!({ "line": 0, "character": character });
    request("textDocument/hover", json!({ "textDocument": { "uri": uri }, "position": position }))
}

fn serve(sandbox: &Sandbox, arguments: &str, messages: Vec<Message>, is_polite: bool) -> Outcome {
    let start = [
        request("initialize", json!({ "capabilities": {} })),
        notification("initialized", json!({})),
    ];
    let end = [request("shutdown", Value::Null), notification("exit", Value::Null)];
    let mut input = Vec::new();
    for message in start.into_iter().chain(messages).chain(end.into_iter().filter(|_| is_polite)) {
        message.write(&mut input).unwrap();
    }
    sandbox.input(input).vm(arguments)
}

/// The result or the error code of each request between the first and the last.
fn answers(output: &str) -> Vec<Value> {
    let mut bytes = output.as_bytes();
    let all =
        std::iter::from_fn(|| Message::read(&mut bytes).unwrap()).filter_map(
            |message| match message {
                Message::Response(response) => {
                    Some(response.response_result.unwrap_or_else(|it| it.code.into()))
                }
                _ => None,
            },
        );
    let all: Vec<_> = all.collect();
    all[1..all.len() - 1].to_vec()
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let messages = vec![
        request("no/such", Value::Null),
        request("textDocument/hover", json!({ "position": -1 })),
        notification("textDocument/didOpen", json!(3)),
        hover("untitled:never-opened", 0),
        open("str"),
        hover("untitled:a", u32::MAX),
    ];
    let answers = answers(&serve(&Sandbox::new(), "lsp --stdio", messages, true).output());
    assert_eq!(answers[..3], [-32601, -32602, -32803]);
    assert!(answers[3]["contents"]["value"].as_str().unwrap().contains("fun str(value)"));
}

#[test]
fn a_client_that_leaves_or_sends_nonsense_ends_the_server() {
    let sandbox = Sandbox::new();
    serve(&sandbox, "lsp", vec![], false).ends(74, &["shutdown"]);
    serve(&sandbox, "lsp", vec![notification("exit", Value::Null)], false).ends(74, &["shutdown"]);
    sandbox.input("print 1;\n").vm("lsp").ends(74, &["malformed header"]);
}

#[test]
fn a_hosts_help_is_shown_as_text_and_a_bad_file_is_reported_once() {
    let sandbox = Sandbox::new();
    let session =
        || vec![open("nearest(1).hit(2);"), hover("untitled:a", 12), hover("untitled:a", 12)];
    sandbox.write("host.json", crate::declarations::of_game());
    let output = serve(&sandbox, "lsp --declarations host.json", session(), true).output();
    let expected = "```lox\nMonster.hit(points)\n```\nTakes away \\<health\\> \\& \"more\".";
    assert_eq!(answers(&output)[0]["contents"]["value"], expected);
    sandbox.write("host.json", "{");
    let output = serve(&sandbox, "lsp --declarations host.json", session(), true).output();
    assert_eq!(output.matches("can't use host.json").count(), 1, "{output}");
}
