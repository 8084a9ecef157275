//! The command line that resumes a saved job.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

/// Rewrites this run's command line to resume and save `state`. It repeats the options, since a
/// state holds none of them, not even the sandbox.
pub fn command_to_resume(state: &Path) -> String {
    let is_like_option = state.as_os_str().as_encoded_bytes().starts_with(b"-");
    let state = if is_like_option { Path::new(".").join(state) } else { state.to_owned() };
    let start = ["vm".into(), "run".into(), state.clone().into(), "--save".into(), state.into()];
    let words: Vec<String> = start.into_iter().chain(other_options()).map(quoted).collect();
    words.join(" ")
}

/// The options on the command line with their values, except `--save`, and `--rest-of-input`, which
/// is true only of this run's input.
fn other_options() -> Vec<OsString> {
    let mut parser = crate::Cli::command();
    parser.build();
    let run = parser.find_subcommand("run").expect("there is such a command");
    let takes_value = |name: &str| {
        run.get_arguments().any(|it| it.get_long() == Some(name) && it.get_action().takes_values())
    };
    let mut words = env::args_os().skip(1).take_while(|word| word != "--");
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let Some(name) = text.strip_prefix("--") else { continue };
        let value = if takes_value(name) { words.next() } else { None };
        if !matches!(name, "save" | "rest-of-input") && !name.starts_with("save=") {
            options.push(word);
            options.extend(value);
        }
    }
    options
}

/// Quotes `word` for a shell, if it needs that.
fn quoted(word: OsString) -> String {
    let word = word.to_string_lossy();
    let is_safe = |character: char| {
        character.is_alphanumeric()
            || "-_./:=+,@".contains(character)
            || (cfg!(windows) && character == '\\')
    };
    if !word.is_empty() && word.chars().all(is_safe) {
        word.into_owned()
    } else if cfg!(windows) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
