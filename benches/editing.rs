//! How soon after an edit `vm lsp` gives diagnostics and completions, in a file of 10,000 lines.
//!
//! The times are a client's: from writing the edit to the server's pipe, until the last byte of the
//! answers is read. So they don't depend on how this client was built, and `CHENEY_VM` can name the
//! `vm` to measure.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const LINES: usize = 10_000;
const EDITS: usize = 100;
const URI: &str = "untitled:large.lox";
const APPLICATIONS: [&str; 6] = [
    include_str!("../programs/apps/hamt.lox"),
    include_str!("../programs/apps/markdown.lox"),
    include_str!("../programs/apps/query.lox"),
    include_str!("../programs/apps/sheet.lox"),
    include_str!("../programs/apps/simulation.lox"),
    include_str!("../programs/apps/typeinfer.lox"),
];

/// Copies of the applications, each with its own names for its globals.
fn large_program() -> String {
    let mut program = String::new();
    for (copy, source) in APPLICATIONS.iter().cycle().enumerate() {
        if program.lines().count() >= LINES {
            break;
        }
        let tree = cheney_syntax::parse(source);
        let names = tree.root().parts().filter_map(|statement| statement.parts().next());
        let globals: Vec<_> = names
            .filter(|it| it.kind() == cheney_syntax::NodeKind::Name)
            .map(|it| it.text())
            .collect();
        let mut copied = 0;
        for node in tree
            .nodes()
            .filter(|node| node.children().next().is_none() && globals.contains(&node.text()))
        {
            if node.parent().is_some_and(|parent| parent.kind() != cheney_syntax::NodeKind::Method)
            {
                program += &format!("{}_{copy}", &source[copied..node.range().end]);
                copied = node.range().end;
            }
        }
        program += &source[copied..];
    }
    program
}

fn encode(messages: &[Message]) -> Vec<u8> {
    let mut bytes = Vec::new();
    messages.iter().for_each(|message| message.write(&mut bytes).unwrap());
    bytes
}

/// The body of the next message, unparsed.
fn receive(output: &mut impl BufRead) -> Vec<u8> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        assert!(output.read_line(&mut header).unwrap() > 0, "the server has ended");
    }
    let length = header.trim_start_matches("Content-Length:").trim().parse().unwrap();
    let mut body = vec![0; length];
    output.read_exact(&mut body).unwrap();
    body
}

fn main() {
    let mut command =
        Command::new(env::var_os("CHENEY_VM").unwrap_or(env!("CARGO_BIN_EXE_vm").into()));
    let mut server =
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let mut send = |bytes: Vec<u8>| input.write_all(&bytes).unwrap();
    let notification =
        |method: &str, parameters: Value| Notification::new(method.into(), parameters).into();
    let request =
        |method: &str, parameters: Value| Request::new(1.into(), method.into(), parameters).into();

    let program = large_program();
    let line = program.lines().count();
    let document = json!({ "uri": URI, "languageId": "lox", "version": 0, "text": program });
    send(encode(&[
        request("initialize", json!({ "capabilities": {} })),
        notification("initialized", json!({})),
    ]));
    receive(&mut output);
    send(encode(&[notification("textDocument/didOpen", json!({ "textDocument": document }))]));
    receive(&mut output);
    println!("{line} lines, {} bytes. Milliseconds until both have come:", program.len());
    println!("{:<24} {:>8} {:>8}", "Last line", "median", "worst");

    // The first compiles, so it takes the code generator's time too.
    for (typed, column) in [("print str(1);", 7), ("fun f(it) { it. }", 15)] {
        let mut times = Vec::new();
        for version in 1..=EDITS {
            let change = json!({
                "textDocument": { "uri": URI, "version": version },
                "contentChanges": [{ "text": format!("{program}{typed}{}", " ".repeat(version)) }],
            });
            let place = json!({ "textDocument": { "uri": URI }, "position": { "line": line, "character": column } });
            let messages = encode(&[
                notification("textDocument/didChange", change),
                request("textDocument/completion", place),
            ]);
            let start = Instant::now();
            send(messages);
            let answers = [receive(&mut output), receive(&mut output)];
            times.push(start.elapsed().as_secs_f64() * 1000.0);
            let answers = answers.map(|body| serde_json::from_slice::<Value>(&body).unwrap());
            assert!(answers.iter().any(|answer| answer["result"][0]["label"].is_string()));
            assert!(answers.iter().any(|answer| answer["params"]["version"] == version));
        }
        times.sort_by(f64::total_cmp);
        println!("{typed:<24} {:>8.1} {:>8.1}", times[EDITS / 2], times[EDITS - 1]);
    }
    send(encode(&[request("shutdown", Value::Null), notification("exit", Value::Null)]));
    assert!(server.wait().unwrap().success());
}
