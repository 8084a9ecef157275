//! Reads the comments that say what a program is given and what it must do.

use crate::harness::Inputs;

/// What a program's comments ask for. `tests/README.md` lists them.
#[derive(Default)]
pub struct Expectations {
    pub inputs: Inputs,
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
    pub stderr_fragments: Vec<String>,
    pub rich_fragments: Vec<String>,
    pub compile_errors: Vec<String>,
    /// Follow-on compile errors, which may be reported or not.
    pub allowed_errors: Vec<String>,
    pub runtime_error: Option<RuntimeError>,
    exit: Option<i32>,
}

/// The error that ends a program.
pub struct RuntimeError {
    pub message: String,
    pub line: usize,
}

impl Expectations {
    /// Fails on a misspelt expectation, which would otherwise check nothing.
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut expectations = Self::default();
        for (text, line) in source.lines().zip(1..) {
            // The first `//` may be inside a string, or begin a remark before the directive.
            for (start, marker) in text.match_indices("// ") {
                let comment = &text[start + marker.len()..];
                let understood = expectations.read_compile_error(comment, line)
                    || expectations
                        .read_directive(comment, line)
                        .map_err(|problem| format!("line {line}: {problem}"))?;
                if understood {
                    break;
                }
            }
        }
        Ok(expectations)
    }

    /// The exit status that the program must end with.
    pub fn status(&self) -> i32 {
        match self.exit {
            Some(status) => status,
            None if !self.compile_errors.is_empty() => 65,
            None if self.runtime_error.is_some() => 70,
            None => 0,
        }
    }

    fn read_compile_error(&mut self, comment: &str, line: usize) -> bool {
        let follow_on =
            comment.strip_prefix("[c line ").or_else(|| comment.strip_prefix("[java line "));
        if let Some(rest) = follow_on {
            self.allowed_errors.push(format!("[line {rest}"));
        } else if comment.starts_with("[line ") && comment.contains("] Error") {
            self.compile_errors.push(comment.to_string());
        } else if comment.starts_with("Error at ") || comment.starts_with("Error: ") {
            self.compile_errors.push(format!("[line {line}] {comment}"));
        } else {
            return false;
        }
        true
    }

    fn read_directive(&mut self, comment: &str, line: usize) -> Result<bool, String> {
        let Some((name, text)) = comment.split_once(':') else {
            return Ok(false);
        };
        let text = text.strip_prefix(' ').unwrap_or(text);
        let words = text.split_whitespace().map(str::to_string);
        let not_a_number = |_| format!("`{name}` needs a whole number");
        match name {
            "expect" => self.stdout.push(text.into()),
            "expect runtime error" => {
                self.runtime_error = Some(RuntimeError { message: text.into(), line })
            }
            "expect exit" => self.exit = Some(text.parse().map_err(not_a_number)?),
            "expect stderr" => self.stderr.push(text.into()),
            "expect stderr contains" => self.stderr_fragments.push(text.into()),
            "expect rich" => self.rich_fragments.push(text.into()),
            "stdin" => self.inputs.stdin.extend([text, "\n"]),
            "args" => self.inputs.arguments.extend(words),
            "flags" => self.inputs.flags.extend(words),
            "stress interval" => {
                self.inputs.stress_interval = text.parse().map_err(not_a_number)?
            }
            _ if name.starts_with("expect") => return Err(format!("unknown expectation `{name}`")),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
