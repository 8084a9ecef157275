//! The `vm` command. Its source is in `crates/cli`.

fn main() -> std::process::ExitCode {
    cheney_cli::main()
}
