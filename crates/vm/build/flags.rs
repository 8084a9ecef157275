//! What `RUSTFLAGS` asks of the compiler. It comes after the profile's settings, and so wins.

/// The `-C` and `-Z` options in order, each with its value if it has one.
pub struct Flags(Vec<(String, String)>);

impl Flags {
    /// Reads the value of `CARGO_ENCODED_RUSTFLAGS`.
    pub fn new(encoded: &str) -> Flags {
        let (mut words, mut options) = (encoded.split('\x1f'), Vec::new());
        while let Some(word) = words.next() {
            let option = match word {
                "-O" => Some("opt-level=3"),
                "-C" | "-Z" | "--codegen" => words.next(),
                _ => ["-C", "-Z", "--codegen="].iter().find_map(|start| word.strip_prefix(start)),
            };
            let Some(option) = option else { continue };
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            options.push((name.replace('_', "-"), value.to_owned()));
        }
        Flags(options)
    }

    /// The last value that an option is given.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(option, _)| option == name).map(|(_, value)| value.as_str())
    }

    /// Whether an option whose name starts with this is left on.
    pub fn turns_on(&self, start: &str) -> bool {
        let is_on = |name| !matches!(self.value(name), Some("n" | "no" | "off" | "false"));
        self.0.iter().any(|(name, _)| name.starts_with(start) && is_on(name))
    }
}

#[cfg(test)]
mod tests {
    use super::Flags;

    fn flags(line: &str) -> Flags {
        Flags::new(&line.replace(' ', "\x1f"))
    }

    #[test]
    fn the_last_level_counts_however_it_is_spelt() {
        for (line, level) in [
            ("", None),
            ("-L /opt-level=1 --cfg opt-level", None),
            ("-C opt-level=3", Some("3")),
            ("-Copt-level=0 -C target-cpu=native --codegen opt_level=2", Some("2")),
            ("-O --codegen=opt-level=s", Some("s")),
            ("-Copt-level=1 -O", Some("3")),
        ] {
            assert_eq!(flags(line).value("opt-level"), level, "{line}");
        }
    }

    #[test]
    fn an_option_is_on_only_if_it_is_given_and_left_on() {
        for (line, is_on) in [
            ("-C instrument-coverage", true),
            ("-Cinstrument-coverage=no -Zinstrument-mcount=yes", true),
            ("-Cinstrument-coverage -Cinstrument-coverage=off", false),
            ("-L /opt/instruments -C link-arg=-linstrument", false),
        ] {
            assert_eq!(flags(line).turns_on("instrument"), is_on, "{line}");
        }
    }
}
