//! Sizes in bytes, as people write and read them.

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// Reads `4096`, `64K`, `16MiB` or `1.5g`. Every unit is a power of 1024.
pub fn parse(text: &str) -> Result<usize, String> {
    let malformed = || "expected a size such as 4096, 64K, 16MiB or 1g".to_owned();
    let unit_start = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let power = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err(malformed()),
    };
    let bytes = number.parse::<f64>().map_err(|_| malformed())? * 1024_f64.powi(power);
    if bytes < 1.0 {
        Err("the size must be at least one byte".to_owned())
    } else if bytes >= isize::MAX as f64 {
        Err("the size is more than this machine can address".to_owned())
    } else {
        Ok(bytes as usize)
    }
}

/// Formats a size in the largest unit of which it has at least one.
pub fn show(bytes: u64) -> String {
    match (bytes.checked_ilog(1024).unwrap_or(0) as usize).min(UNITS.len() - 1) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}", bytes as f64 / 1024_f64.powi(power as i32), UNITS[power]),
    }
}

/// Formats a size so that [`parse`] gives it back.
pub fn exact(bytes: usize) -> String {
    let units = [("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10)];
    let suits = |&(_, size): &(&str, usize)| bytes >= size && bytes.is_multiple_of(size / 4);
    let unit = units.into_iter().find(suits);
    unit.map_or(bytes.to_string(), |(letter, size)| {
        format!("{}{letter}", bytes as f64 / size as f64)
    })
}

#[cfg(test)]
mod tests {
    use super::{exact, parse, show};

    #[test]
    fn units_are_powers_of_1024_in_any_case() {
        let sizes = ["4096", "64K", "16MiB", "1g", "1.5 kb"].map(|text| parse(text).unwrap());
        assert_eq!(sizes, [4096, 64 << 10, 16 << 20, 1 << 30, 1536]);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "K", "0", "-1", "1e3", "1.2.3", "12 parsecs", "99999999999T", "٣"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_exact_size_reads_back() {
        for text in ["1001", "68K", "1088K", "4.25M", "512M", "1.5G"] {
            assert_eq!(exact(parse(text).unwrap()), text);
        }
    }

    #[test]
    fn sizes_are_shown_in_the_unit_they_fill() {
        assert_eq!([0, 1023, 1536, 5 << 30].map(show), ["0 B", "1023 B", "1.5 KiB", "5.0 GiB"]);
    }
}
