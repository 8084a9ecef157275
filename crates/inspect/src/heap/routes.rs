//! Grouping the objects of a class by the way in which they are held.
//!
//! A route is a path with the detail taken out. All the items of a collection are one hop, and a
//! path that repeats itself, as down a linked list or a tree, stays on the route that it was on.

use std::cmp::Reverse;
use std::collections::HashMap;

use cheney_vm::inspect::{Census, Kind, Label};

use super::search::{Search, Source};
use crate::wording;

/// A list or a map with at most this many references is a record, whose items are told apart.
const RECORD_FIELDS: usize = 16;

/// How many hops back to look for a repetition.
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
struct Hop {
    /// The route that it extends, unless it starts at a root.
    after: Option<usize>,
    access: Access,
    class: u32,
}

#[derive(Default)]
struct Routes {
    /// The last hop of each route. A route is an index into this.
    hops: Vec<Hop>,
    known: HashMap<Hop, usize>,
}

/// Groups the objects of `class` by route. Returns each group's size and its nearest object,
/// largest group first.
pub(super) fn group(census: &Census, search: &Search, class: &str) -> Vec<(usize, usize)> {
    let mut routes = Routes::default();
    let mut route_of = vec![0; census.objects.len()];
    let mut groups = Vec::new();
    let mut group_of = HashMap::new();
    for &object in &search.order {
        let is_wanted = census.class_of(object) == class;
        let (after, access) = match search.source(object) {
            Source::Root(root) => {
                (None, Access::Text(super::path::describe_root(&census.roots[root])))
            }
            // An instance's overflow array adds no hop, since a program can't tell where a field is
            // stored.
            Source::Field { holder, .. } if census.class_of(object) == "more fields" => {
                route_of[object] = route_of[holder];
                continue;
            }
            Source::Field { holder, field } => {
                (Some(route_of[holder]), access(census, holder, field, is_wanted))
            }
        };
        let hop = Hop { after, access, class: census.objects[object].class };
        route_of[object] = routes.follow(hop, census.objects[object].kind);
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
    /// The route of an object that is reached by a hop.
    fn follow(&mut self, hop: Hop, kind: Kind) -> usize {
        if let Some(&route) = self.known.get(&hop) {
            return route;
        }
        // Every list has its items in the same way, so a part is no sign of repetition.
        let repeated = self.repeated_by(&hop).filter(|_| kind != Kind::Part);
        let route = repeated.unwrap_or_else(|| {
            self.hops.push(hop.clone());
            self.hops.len() - 1
        });
        self.known.insert(hop, route);
        route
    }

    /// Finds an earlier route that `hop` only repeats. That route ends in the same access to the
    /// same class, or in an object of the same class that holds this one directly.
    fn repeated_by(&self, hop: &Hop) -> Option<usize> {
        let earlier = std::iter::successors(hop.after, |&route| self.hops[route].after);
        earlier.take(LONGEST_CYCLE).find(|&route| {
            let other = &self.hops[route];
            other.class == hop.class && (other.access == hop.access || hop.after == Some(route))
        })
    }
}
