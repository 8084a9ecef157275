//! The algorithm as a textbook has it, on a trace's picture of the heap. It shares no code with the
//! collector or the recorder.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// An act, its object, and then `scan` and `free`.
pub type Step = (String, Option<u64>, usize, usize);

pub struct Graph {
    pub roots: Vec<u64>,
    pub edges: HashMap<u64, Vec<u64>>,
    /// What a minor collection takes to be alive.
    pub exempt: HashSet<u64>,
    pub large: HashSet<u64>,
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

impl Graph {
    pub fn of(collection: &Value) -> Graph {
        let targets = |slots| items(slots).iter().filter_map(|it| it["target"].as_u64()).collect();
        let objects = items(&collection["objects"]);
        let id = |object: &Value| object["id"].as_u64().unwrap();
        let is_exempt = |it: &&Value| collection["kind"] == "minor" && it["space"] != "nursery";
        Graph {
            roots: targets(&collection["roots"]),
            edges: objects.iter().map(|it| (id(it), targets(&it["fields"]))).collect(),
            exempt: objects.iter().filter(is_exempt).map(id).collect(),
            large: objects.iter().filter(|it| it["space"] == "large").map(id).collect(),
        }
    }

    /// The steps of a collection that has no large objects.
    pub fn collect(&self, depth_first: bool) -> Vec<Step> {
        let mut run =
            Run { graph: self, depth_first, to_space: Vec::new(), scan: 0, steps: vec![] };
        run.say("flip", None);
        self.roots.iter().for_each(|&root| run.forward("root", root));
        while run.scan < run.to_space.len() {
            run.blacken(run.to_space[run.scan]);
        }
        run.say("finish", None);
        run.steps
    }
}

struct Run<'a> {
    graph: &'a Graph,
    depth_first: bool,
    to_space: Vec<u64>,
    scan: usize,
    steps: Vec<Step>,
}

impl Run<'_> {
    fn say(&mut self, act: &str, object: Option<u64>) {
        self.steps.push((act.into(), object, self.scan, self.to_space.len()));
    }

    fn forward(&mut self, slot: &str, object: u64) {
        if self.graph.exempt.contains(&object) {
            return;
        }
        self.say(slot, Some(object));
        if self.to_space.contains(&object) {
            return self.say("follow", Some(object));
        }
        self.to_space.push(object);
        self.say("copy", Some(object));
        self.say("heart", Some(object));
        if self.depth_first {
            self.say("push", Some(object));
            self.blacken(object);
        }
    }

    fn blacken(&mut self, object: u64) {
        self.graph.edges[&object].iter().for_each(|&target| self.forward("field", target));
        self.scan += 1;
        self.say("advance", Some(object));
    }
}
