//! V8's `.heapsnapshot` format: nodes and edges as flat arrays of numbers, and a table of strings.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use cheney_vm::inspect::{Census, Group, Kind, Label};
use serde::Serialize;
use serde_json::json;

use crate::wording;

const NODE_FIELDS: [&str; 6] = ["type", "name", "id", "self_size", "edge_count", "trace_node_id"];
const NODE_TYPES: [&str; 14] = [
    "hidden",
    "array",
    "string",
    "object",
    "code",
    "closure",
    "regexp",
    "number",
    "native",
    "synthetic",
    "concatenated string",
    "sliced string",
    "symbol",
    "bigint",
];
const EDGE_FIELDS: [&str; 3] = ["type", "name_or_index", "to_node"];
const EDGE_TYPES: [&str; 7] =
    ["context", "element", "property", "internal", "hidden", "shortcut", "weak"];

/// The nodes between the root and the objects. Those that are not synthetic are the user's roots,
/// from which DevTools measures distances. It knows them by a `shortcut` edge.
const GROUPS: [(Group, &str, &str); 5] = [
    (Group::Global, "object", "(globals)"),
    (Group::Local, "object", "(locals)"),
    (Group::Host, "object", "(host)"),
    (Group::Temporary, "synthetic", "(temporaries)"),
    (Group::Vm, "synthetic", "(GC roots)"),
];
const FIRST_OBJECT: usize = 1 + GROUPS.len();

/// DevTools reads the members in this order.
#[derive(Default, Serialize)]
struct Snapshot {
    snapshot: serde_json::Value,
    nodes: Vec<usize>,
    edges: Vec<usize>,
    trace_function_infos: [usize; 0],
    trace_tree: [usize; 0],
    samples: [usize; 0],
    locations: [usize; 0],
    strings: Vec<String>,
    #[serde(skip)]
    indexes: HashMap<String, usize>,
}

pub(super) fn write(census: &Census, out: impl Write) -> io::Result<()> {
    let mut snapshot = Snapshot::default();
    snapshot.add_roots(census);
    (0..census.objects.len()).for_each(|object| snapshot.add_object(census, object));
    snapshot.snapshot = snapshot.header();
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, &snapshot)?;
    out.flush()
}

fn position(types: &[&str], name: &str) -> usize {
    types.iter().position(|&it| it == name).expect("only the listed types are used")
}

impl Snapshot {
    fn add_roots(&mut self, census: &Census) {
        self.add_node("synthetic", "", 0);
        for (node, (_, kind, name)) in (1..).zip(GROUPS) {
            let (kind, name) = match kind {
                "synthetic" => ("element", node),
                _ => ("shortcut", self.string(name)),
            };
            self.add_edge(kind, name, node);
        }
        for (group, kind, name) in GROUPS {
            self.add_node(kind, name, 0);
            for root in census.roots.iter().filter(|root| root.group == group) {
                let Some(target) = root.value.object() else { continue };
                let name = match &root.frame {
                    Some(frame) => self.string(&format!("{} in {frame}", root.name)),
                    None => self.string(&root.name),
                };
                self.add_edge("property", name, FIRST_OBJECT + target);
            }
        }
    }

    fn add_object(&mut self, census: &Census, index: usize) {
        let (object, class) = (&census.objects[index], census.class_of(index));
        match object.kind {
            Kind::Data => self.add_node("object", class, object.bytes),
            Kind::Text | Kind::Constant => self.add_node("string", &object.text, object.bytes),
            Kind::Code => self.add_node("closure", &object.text, object.bytes),
            Kind::Part => self.add_node("array", &format!("({class})"), object.bytes),
        }
        for field in object.fields.clone() {
            let Some(target) = census.fields[field].value.object() else { continue };
            let (kind, name) = match census.fields[field].label {
                Label::Index(index) => ("element", index as usize),
                _ => ("property", self.string(&wording::field(census, field))),
            };
            self.add_edge(kind, name, FIRST_OBJECT + target);
        }
        if let Ok(found) = census.weak.binary_search_by_key(&index, |&(weak, _)| weak) {
            let name = self.string("target");
            self.add_edge("weak", name, FIRST_OBJECT + census.weak[found].1);
        }
    }

    fn add_node(&mut self, kind: &str, name: &str, bytes: usize) {
        // V8 gives its heap objects odd ids.
        let id = self.nodes.len() / NODE_FIELDS.len() * 2 + 1;
        let node = [position(&NODE_TYPES, kind), self.string(name), id, bytes, 0, 0];
        self.nodes.extend(node);
    }

    /// Adds an edge from the latest node.
    fn add_edge(&mut self, kind: &str, name_or_index: usize, node: usize) {
        self.edges.extend([position(&EDGE_TYPES, kind), name_or_index, node * NODE_FIELDS.len()]);
        let latest = self.nodes.len() - NODE_FIELDS.len();
        self.nodes[latest + position(&NODE_FIELDS, "edge_count")] += 1;
    }

    fn string(&mut self, text: &str) -> usize {
        self.indexes.get(text).copied().unwrap_or_else(|| {
            self.indexes.insert(text.into(), self.strings.len());
            self.strings.push(text.into());
            self.strings.len() - 1
        })
    }

    fn header(&self) -> serde_json::Value {
        json!({
            "meta": {
                "node_fields": NODE_FIELDS,
                "node_types": [NODE_TYPES, "string", "number", "number", "number", "number"],
                "edge_fields": EDGE_FIELDS,
                "edge_types": [EDGE_TYPES, "string_or_number", "node"],
                "trace_function_info_fields":
                    ["function_id", "name", "script_name", "script_id", "line", "column"],
                "trace_node_fields": ["id", "function_info_index", "count", "size", "children"],
                "sample_fields": ["timestamp_us", "last_assigned_id"],
                "location_fields": ["object_index", "script_id", "line", "column"],
            },
            "node_count": self.nodes.len() / NODE_FIELDS.len(),
            "edge_count": self.edges.len() / EDGE_FIELDS.len(),
            "trace_function_count": 0,
        })
    }
}
