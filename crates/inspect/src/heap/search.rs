//! The shortest way from a root to each object.

use std::collections::VecDeque;

use cheney_vm::inspect::{Census, Group, Kind};

/// How the search first came to an object.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Root(usize),
    Field { holder: usize, field: usize },
}

pub(super) struct Search {
    sources: Vec<Option<Source>>,
    /// The objects that were reached, nearest first. Each comes after its holder.
    pub order: Vec<usize>,
}

impl Search {
    /// Searches from the variables first, so that a path from a named root is preferred.
    pub fn new(census: &Census) -> Search {
        let mut search = Search { sources: vec![None; census.objects.len()], order: Vec::new() };
        search.spread(census, &[Group::Global, Group::Local]);
        search.spread(census, &[Group::Host, Group::Temporary]);
        search.spread(census, &[Group::Vm]);
        search
    }

    /// How `object` was reached. It must be in [`Search::order`].
    pub fn source(&self, object: usize) -> Source {
        self.sources[object].expect("the search came this way")
    }

    /// Searches breadth-first from the roots in `groups`. A part, such as a list's storage, is no
    /// further away than its holder.
    fn spread(&mut self, census: &Census, groups: &[Group]) {
        let mut queue = VecDeque::new();
        let mut reach = |queue: &mut VecDeque<usize>, object: Option<usize>, source| {
            let Some(object) = object.filter(|&it| self.sources[it].is_none()) else { return };
            self.sources[object] = Some(source);
            match census.objects[object].kind {
                Kind::Part => queue.push_front(object),
                _ => queue.push_back(object),
            }
        };
        for &group in groups {
            for (index, root) in census.roots.iter().enumerate().filter(|it| it.1.group == group) {
                reach(&mut queue, root.value.object(), Source::Root(index));
            }
        }
        while let Some(holder) = queue.pop_front() {
            self.order.push(holder);
            for field in census.objects[holder].fields.clone() {
                let target = census.fields[field].value.object();
                reach(&mut queue, target, Source::Field { holder, field });
            }
        }
    }
}
