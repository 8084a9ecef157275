//! Counting objects and bytes.

use std::collections::BTreeMap;

use cheney_vm::inspect::{Census, Kind};

/// What the objects of one class, or from one line, take.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The class or the line.
    pub name: String,
    /// How many there are.
    pub objects: usize,
    /// Their size together.
    pub bytes: usize,
}

impl Usage {
    pub(super) fn total(rows: &[Usage]) -> Usage {
        Usage {
            name: String::new(),
            objects: rows.iter().map(|row| row.objects).sum(),
            bytes: rows.iter().map(|row| row.bytes).sum(),
        }
    }
}

pub(super) fn by_class(census: &Census) -> Vec<Usage> {
    let mut classes: Vec<u32> = census.objects.iter().map(|object| object.class).collect();
    // A part that several objects share goes to one of them.
    for holder in census.objects.iter().filter(|object| object.kind != Kind::Part) {
        let targets =
            census.fields[holder.fields.clone()].iter().filter_map(|it| it.value.object());
        for part in targets.filter(|&target| census.objects[target].kind == Kind::Part) {
            classes[part] = holder.class;
        }
    }
    tally(census, |object| classes[object], |class| census.names[class as usize].to_string())
}

/// When a list grows, its new storage counts towards the line that made it grow.
pub(super) fn by_line(census: &Census) -> Vec<Usage> {
    let name = |line: Option<u32>| match line.map(|line| &census.lines[line as usize]) {
        Some(line) => format!("{}:{}", line.file, line.number),
        None => "(no line: constants, the VM or the host)".into(),
    };
    tally(census, |object| census.objects[object].line, name)
}

fn tally<K: Ord>(
    census: &Census,
    key: impl Fn(usize) -> K,
    name: impl Fn(K) -> String,
) -> Vec<Usage> {
    let mut groups: BTreeMap<K, Usage> = BTreeMap::new();
    for (index, object) in census.objects.iter().enumerate() {
        let usage = groups.entry(key(index)).or_default();
        usage.objects += usize::from(object.kind != Kind::Part);
        usage.bytes += object.bytes;
    }
    let mut rows: Vec<Usage> =
        groups.into_iter().map(|(key, usage)| Usage { name: name(key), ..usage }).collect();
    rows.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
    rows
}
