//! Joining the paths that arrive at one operation.

use std::mem::{swap, take};

use cheney_layout::object::Header;

use super::Builder;
use super::state::{Fact, State};
use crate::Kinds;
use crate::ir::{BlockId, End, Headers, Op, Type, Value};

/// The block at which paths join, and what each of them passes to its phis.
struct Join {
    block: BlockId,
    args: Vec<Vec<Value>>,
    /// The phis that are objects, with the headers that each may have.
    objects: Vec<(Value, Headers)>,
}

impl Builder<'_> {
    /// Makes the current state the one that holds after any of the paths.
    pub fn merge(&mut self, mut paths: Vec<State>) {
        if let [only] = &mut paths[..] {
            self.state = take(only);
            return;
        }
        self.unbox_numbers(&mut paths);
        while self.materialise_conflict(&mut paths) {}
        let block = self.graph.add_block();
        let mut join = Join { block, args: vec![Vec::new(); paths.len()], objects: Vec::new() };
        let mut merged = paths[0].clone();
        for (slot, held) in merged.slots.iter_mut().enumerate() {
            let values: Option<Vec<Value>> = paths.iter().map(|path| path.slots[slot]).collect();
            *held = values.map(|values| self.join_values(&values, &paths, &mut join));
        }
        for (index, object) in merged.virtuals.iter_mut().enumerate() {
            for (slot, held) in object.slots.iter_mut().enumerate() {
                let values = paths.iter().map(|path| path.virtuals[index].slots[slot]);
                *held = self.join_values(&values.collect::<Vec<_>>(), &paths, &mut join);
            }
        }
        let mut held_values: Vec<Value> = merged.slots.iter().flatten().copied().collect();
        held_values.sort_unstable();
        held_values.dedup();
        merged.facts.retain(|fact| paths.iter().all(|path| path.facts.contains(fact)));
        merged.owed = paths.iter().map(|path| path.owed).min().unwrap_or(0);
        let agrees = |path: &State| (path.snapshot, path.owed) == (merged.snapshot, merged.owed);
        merged.snapshot = merged.snapshot.filter(|_| paths.iter().all(agrees));
        for (path, args) in paths.iter().zip(join.args) {
            self.graph[path.block].end =
                End::Jump { to: block, args, paid: path.owed - merged.owed };
        }
        self.graph[block].is_cold = paths.iter().all(|path| self.graph[path.block].is_cold);
        self.state = State { block, ..merged };
        for (phi, headers) in join.objects {
            self.record_fact(phi, Some(headers));
        }
        for value in held_values {
            self.keep_headers(value, &paths);
        }
    }

    /// If each of `paths` has checked the header of an object in its own way, as the cases of a
    /// polymorphic site do, records that the object has one of all their headers.
    fn keep_headers(&mut self, value: Value, paths: &[State]) {
        if self.fact_in(&self.state, value).is_none()
            && let Some(headers) =
                self.any_header_of(paths.iter().map(|path| self.fact_in(path, value)).collect())
        {
            let object = self.emit(Op::AssumeObject, Type::Object, &[value]);
            self.record_fact(object, Some(headers));
        }
    }

    /// The union of the headers in some facts, if each has any.
    fn any_header_of(&mut self, facts: Vec<Option<Fact>>) -> Option<Headers> {
        let sets: Vec<Headers> =
            facts.into_iter().map(|fact| fact?.headers).collect::<Option<_>>()?;
        let mut headers: Vec<Header> =
            sets.iter().flat_map(|&set| &self.graph[set]).copied().collect();
        headers.sort_unstable();
        headers.dedup();
        Some(self.header_set(&headers))
    }

    /// If some paths have a slot's number unboxed, and the slot has held only numbers here, guards
    /// that the other paths have a number too. Otherwise the phi would box them all.
    fn unbox_numbers(&mut self, paths: &mut [State]) {
        let (seen, base) = (self.feedback().clone(), self.frame().base as usize);
        let of_numbers =
            (base..).zip(&seen.slots).filter(|(_, kinds)| kinds.is_only(Kinds::NUMBER));
        for (slot, &kinds) in of_numbers.filter(|_| !seen.avoids_exits) {
            let values: Option<Vec<Value>> = paths.iter().map(|path| path.slots[slot]).collect();
            let Some(values) = values else { continue };
            let of_type = |value: Value| self.graph[value].of_type;
            let is_computed = |&value: &Value| {
                of_type(value).is_number() && self.graph.as_constant(value).is_none()
            };
            if !values.iter().any(is_computed) {
                continue;
            }
            for (path, value) in paths.iter_mut().zip(values) {
                swap(&mut self.state, path);
                if self.graph[value].of_type == Type::Word {
                    if self.state.snapshot.is_none() {
                        self.take_snapshot(self.frame().at);
                    }
                    self.number(value, kinds);
                }
                swap(&mut self.state, path);
            }
        }
    }

    /// Materialises one virtual object that the paths don't all hold in the same place, and returns
    /// whether there was one. When there is none, the paths list the same objects in the same
    /// order.
    fn materialise_conflict(&mut self, paths: &mut [State]) -> bool {
        if paths.iter().all(|path| path.virtuals.is_empty()) {
            return false;
        }
        for path in paths.iter_mut() {
            path.virtuals = self.reachable_virtuals(path);
        }
        let Some(conflict) = self.first_conflict(paths) else { return false };
        for (path, value) in paths.iter_mut().zip(conflict) {
            swap(&mut self.state, path);
            value.map(|value| self.materialise(value));
            swap(&mut self.state, path);
        }
        true
    }

    /// What each path has in the first place where they differ over a virtual object.
    fn first_conflict(&self, paths: &[State]) -> Option<Vec<Option<Value>>> {
        let is_conflict = |values: &Vec<Option<Value>>| {
            values.iter().any(|&value| value != values[0])
                && values.iter().flatten().any(|&value| self.is_virtual(value))
        };
        let in_slot = |slot: usize| paths.iter().map(|path| path.slots[slot]).collect();
        (0..paths[0].slots.len()).map(in_slot).find(is_conflict).or_else(|| {
            // An object comes after those that it refers to, so this visits outer objects first.
            paths[0].virtuals.iter().rev().find_map(|object| {
                let versions = paths.iter().map(|path| path.virtual_named(object.name));
                if versions.clone().any(|version| version.header != object.header) {
                    return Some(vec![Some(object.name); paths.len()]);
                }
                let inside = |slot: usize| {
                    versions.clone().map(|version| Some(version.slots[slot])).collect()
                };
                (0..object.slots.len()).map(inside).find(is_conflict)
            })
        })
    }

    /// Merges one value from each path. A phi gets the narrowest representation that fits them all.
    fn join_values(&mut self, values: &[Value], paths: &[State], join: &mut Join) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let facts: Vec<_> =
            values.iter().zip(paths).map(|(&value, on)| self.fact_in(on, value)).collect();
        let refined =
            facts.iter().zip(values).map(|(fact, &value)| fact.map_or(value, |f| f.refined));
        let refined: Vec<Value> = refined.collect();
        let types = refined.iter().map(|&value| self.graph[value].of_type);
        let of_type = types.reduce(|a, b| match (a, b) {
            _ if a.is_number() && b.is_number() => Type::Float,
            _ if a == b => a,
            _ => Type::Word,
        });
        let of_type = of_type.expect("there are several paths");
        let phi = self.graph.add(Op::Phi, of_type, &[], self.site());
        self.graph[join.block].phis.push(phi);
        let given = if of_type == Type::Word { values } else { &refined };
        join.args.iter_mut().zip(given).for_each(|(args, &value)| args.push(value));
        join.objects.extend(self.any_header_of(facts).map(|headers| (phi, headers)));
        phi
    }
}
