//! Grouping the objects of a class by the way in which they are held.
//!
//! A route is a path with the detail taken out. All the items of a collection are one step, and a
//! path that repeats itself, as down a linked list or a tree, stays on the route that it was on.

use std::cmp::Reverse;
use std::collections::HashMap;

use cheney_vm::inspect::{Census, Kind, Label};

use super::search::{Search, Source};
use crate::wording;

/// A list or a map with at most this many references is a record, whose items are told apart.
const RECORD_FIELDS: usize = 16;

/// The most steps after which a route is seen to repeat itself.
const LONGEST_CYCLE: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Access {
    /// A root's description, or an item of a record.
    Text(String),
    Field(u32),
    AnyItem,
    AnyKey,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Step {
    /// The route that it extends, unless it starts at a root.
    after: Option<usize>,
    access: Access,
    class: u32,
}

#[derive(Default)]
struct Routes {
    /// The last step of each.
    steps: Vec<Step>,
    known: HashMap<Step, usize>,
}

/// For each route that leads to objects of a class: how many, and the nearest. The largest is first.
pub(super) fn group(census: &Census, search: &Search, class: &str) -> Vec<(usize, usize)> {
    let (mut routes, mut route_of) = (Routes::default(), vec![0; census.objects.len()]);
    let (mut groups, mut group_of) = (Vec::new(), HashMap::new());
    for &object in &search.order {
        let is_wanted = census.class_of(object) == class;
        let (after, access) = match search.source(object) {
            Source::Root(root) => {
                (None, Access::Text(super::path::describe_root(&census.roots[root])))
            }
            // Whether a field is inside its instance is nothing to the program.
            Source::Field { holder, .. } if census.class_of(object) == "more fields" => {
                route_of[object] = route_of[holder];
                continue;
            }
            Source::Field { holder, field } => {
                (Some(route_of[holder]), access(census, holder, field, is_wanted))
            }
        };
        let step = Step { after, access, class: census.objects[object].class };
        route_of[object] = routes.follow(step, census.objects[object].kind);
        if is_wanted {
            let group = *group_of.entry(route_of[object]).or_insert(groups.len());
            groups.extend((group == groups.len()).then_some((0, object)));
            groups[group].0 += 1;
        }
    }
    groups.sort_by_key(|&(count, _)| Reverse(count));
    groups
}

fn access(census: &Census, holder: usize, field: usize, is_wanted: bool) -> Access {
    match census.fields[field].label {
        Label::Name(name) => Access::Field(name),
        Label::Key => Access::AnyKey,
        _ if is_wanted || census.objects[holder].fields.len() > RECORD_FIELDS => Access::AnyItem,
        _ => Access::Text(wording::field(census, field)),
    }
}

impl Routes {
    /// The route of an object that is reached by a step.
    fn follow(&mut self, step: Step, kind: Kind) -> usize {
        if let Some(&route) = self.known.get(&step) {
            return route;
        }
        // Every list has its items in the same way, so a part is no sign of repetition.
        let repeated = self.repeated_by(&step).filter(|_| kind != Kind::Part);
        let route = repeated.unwrap_or_else(|| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        });
        self.known.insert(step, route);
        route
    }

    /// The earlier route that a step only repeats: one that ends in the same step, or in an
    /// instance of the same class that holds this one itself.
    fn repeated_by(&self, step: &Step) -> Option<usize> {
        let earlier = std::iter::successors(step.after, |&route| self.steps[route].after);
        earlier.take(LONGEST_CYCLE).find(|&route| {
            let other = &self.steps[route];
            other.class == step.class && (other.access == step.access || step.after == Some(route))
        })
    }
}
