//! The help, and the completion scripts.

use crate::sandbox::Sandbox;

fn output(arguments: &str) -> String {
    Sandbox::new().vm(arguments).output()
}

#[test]
fn each_script_offers_the_documented_options_and_no_hidden_one() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = output(&format!("completions {shell}"));
        for word in ["gc-stress", "copy-order", "error-format", "version"] {
            assert!(script.contains(word), "no {word} for {shell}");
        }
        assert!(!script.contains("no-fusion"), "{shell}");
    }
}

#[test]
fn zsh_takes_the_first_word_for_a_subcommand_or_else_a_file() {
    let script = output("completions zsh");
    let (top_level, subcommands) = script.split_once("case $line[1] in").unwrap();
    let is_positional = |line: &&str| line.starts_with("':") || line.starts_with("\":");
    let positionals: Vec<&str> = top_level.lines().filter(is_positional).collect();
    assert_eq!(positionals, ["\":: :{_vm_commands; _files}\" \\"]);
    assert!(subcommands.starts_with("\n(^(run|compile|"), "{subcommands}");
    assert!(subcommands.contains("--watch[") && !script.contains("$line[2]"));
    // With two colons, zsh would complete no option after `vm run FILE`.
    assert!(subcommands.contains("'*:arguments") && !subcommands.contains("'*::"));
}

#[test]
fn help_offers_only_what_the_subcommand_takes() {
    let run = output("run --help");
    let (general, _) = run.split_once("Run options:").unwrap();
    assert!(general.contains("--watch") && general.contains("--save"), "{run}");
    let test = output("test --help");
    for refused in ["--gc-stats", "--gc-log", "--jit-stats", "--jit-log", "--jit-dump", "perf"] {
        assert!(run.contains(refused) && !test.contains(refused), "{refused}");
    }
    for (name, takes_state) in [("run", true), ("heap", true), ("trace", false), ("profile", false)]
    {
        assert_eq!(
            output(&format!("{name} --help")).contains("saved state"),
            takes_state,
            "{name}"
        );
    }
}
