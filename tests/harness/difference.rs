//! Says where a stream differs from what it should be.

/// Describes the first line at which `actual` departs from `expected`, if there is one.
pub fn first_difference(stream: &str, expected: &[String], actual: &str) -> Option<String> {
    // `lines` would hide a stray carriage return.
    let actual: Vec<&str> = actual.split_terminator('\n').collect();
    let show = |line: Option<&str>| match line {
        Some(line) => format!("{:?}", line.chars().take(400).collect::<String>()),
        None => "nothing more".to_string(),
    };
    (0..expected.len().max(actual.len())).find_map(|index| {
        let wanted = expected.get(index).map(String::as_str);
        let got = actual.get(index).copied();
        (wanted != got).then(|| {
            format!(
                "line {} of {stream}:\n  expected {}\n       got {}",
                index + 1,
                show(wanted),
                show(got)
            )
        })
    })
}
