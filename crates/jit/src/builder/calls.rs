//! Calls: inlined where that pays, and otherwise made from one unit to another.

use cheney_layout::object::{Descriptor, Header};
use cheney_layout::value::NIL;
use cheney_layout::{bound, kind};
use cheney_slots::{Call, Operand, OperationIndex, Slot};

use super::Builder;
use super::dispatch::Cases;
use super::state::State;
use crate::abi::Entry;
use crate::ir::{Area, Constant, Interval, Op, Preserved, Type, Value, Values};
use crate::{Builtin, Callee, Construction, Function, Kinds, Member, Site, Stored, Target};

/// The sizes here count operations that have run. A callee this small costs less inlined than called.
const TINY: usize = 14;
/// The largest callee to inline at a polymorphic site, or if it has a loop.
const SMALL: usize = 32;
/// The most operations that a function may have run, and still be inlined.
pub const MAX_INLINED: usize = 80;
/// A unit of this size inlines only tiny callees.
const FULL: usize = 60;
/// The same, for a call in a loop.
const FULL_FOR_LOOPS: usize = 180;
/// The same, for a call with a newly allocated argument, or of a very small function in a loop.
const FULL_FOR_BEST: usize = 300;
/// The same, for a fiber. A switch costs far more than a call.
const FULL_FOR_FIBERS: usize = 400;
/// What comes before a loop does not count against its budget, up to this size.
const MAX_BEFORE_LOOP: usize = 400;
/// A site that has called this many functions is likely to call more, as the one in `map` does.
const MANY_CLOSURES: usize = 3;
const MAX_DEPTH: usize = 7;
/// How often a function may be inlined within itself, if it is small and the unit still is.
const MAX_UNROLLED: usize = 1;

impl Builder<'_> {
    pub fn call(&mut self, call: Call, callee: Operand) -> Option<()> {
        let callee = self.operand(callee)?;
        let operands: Values = [callee].into_iter().chain(self.row(call.arguments())).collect();
        if let Some(result) = self.overloaded(&operands) {
            self.produce(call.target, result);
            return Some(());
        }
        let cases =
            self.cases(callee, |builder, header| builder.program.callee(header, call.count));
        let headers = self.feedback().headers;
        let meets_closures = headers.iter().any(|&header| self.program.is_closure(header));
        self.call_by_header(call, callee, cases, meets_closures);
        Some(())
    }

    /// Calls what a field or a module's member holds.
    fn call_member(&mut self, call: Call, callee: Value) {
        let seen = self.feedback().closures;
        let cases = self.cases_among(callee, &seen, false, |builder, header| {
            builder.program.callee(header, call.count)
        });
        let is_known = self.known_headers(callee).is_some();
        self.call_by_header(call, callee, cases, !is_known);
    }

    fn call_by_header(
        &mut self,
        call: Call,
        callee: Value,
        mut cases: Cases<Callee>,
        meets_closures: bool,
    ) {
        if meets_closures && cases.len() >= MANY_CLOSURES {
            cases.open();
        }
        let is_monomorphic = cases.len() == 1;
        let known = |builder: &mut Self, object, case| {
            builder.call_known(call, object, case, is_monomorphic)
        };
        let seen = self.feedback();
        let meets_bound =
            [&seen.headers, &seen.closures].iter().any(|seen| seen.contains(&kind::BOUND));
        let mut other = |builder: &mut Self, closure, header| {
            if meets_bound {
                let set = builder.header_set(&[kind::BOUND]);
                let is_bound = builder.emit(Op::IsIn(set), Type::Bool, &[header]);
                let _ = builder.when(is_bound, true, |builder| {
                    let bound = builder.emit(Op::AssumeObject, Type::Object, &[closure]);
                    builder.call_bound(call, bound, false);
                });
            }
            let function = builder.emit_int(Op::Descriptor, Interval::NATURAL, &[header]);
            builder.call_if_listed(call, closure, function, false);
        };
        self.dispatch(callee, cases, known, meets_closures.then_some(&mut other));
    }

    /// Calls any function or method whose entry says that it takes the call's arguments.
    fn call_if_listed(&mut self, call: Call, first: Value, function: Value, is_method: bool) {
        let takes =
            self.emit(Op::Takes(Entry::signature(call.count, is_method)), Type::Bool, &[function]);
        if self.when(takes, false, Builder::call_runtime).is_some() {
            self.call_unit(call, first, function, None);
        }
    }

    /// Calls a bound method. If it was bound in this unit, the method is known, and may be inlined.
    fn call_bound(&mut self, call: Call, bound: Value, is_monomorphic: bool) {
        let [receiver, function, owner] = [bound::RECEIVER, bound::FUNCTION, bound::OWNER]
            .map(|word| self.load(bound, word, Area::Fixed));
        if let [Some(Constant::Word(function)), Some(Constant::Word(owner))] =
            [function, owner].map(|part| self.graph.as_constant(part))
            && owner != NIL
            && let [function, owner] = [function, owner].map(|count| Descriptor(count as u32))
            && let Some(target) = self.program.bound(function, owner, call.count)
        {
            return self.call_script(call, receiver, target, is_monomorphic);
        }
        let has_class = self.truth(owner);
        if self.when(has_class, false, Builder::call_runtime).is_some() {
            let function = self.emit_int(Op::AssumeIndex, Interval::NATURAL, &[function]);
            self.call_if_listed(call, receiver, function, true);
        }
    }

    pub fn invoke(&mut self, call: Call, receiver: Operand) -> Option<()> {
        let (receiver, site) = (self.operand(receiver)?, self.site());
        if self.expects(&[receiver], Kinds::NUMBER) {
            let method = self.program.number_method(site)?;
            let number = self.number(receiver, self.kinds(receiver, 0));
            self.call_builtin(call, number, method);
            return Some(());
        }
        let cases = self.cases(receiver, |builder, header| {
            let member = builder.program.member(site, header)?;
            // An intrinsic's code depends on the receiver's kind, so each header is its own case.
            let is_intrinsic = matches!(
                member,
                Member::Method(Callee::Builtin(Builtin { intrinsic: Some(_), .. }))
            );
            Some((member, is_intrinsic.then_some(header)))
        });
        let is_monomorphic = cases.len() == 1;
        let known = |builder: &mut Self, object, (member, _)| match member {
            Member::Method(callee) => builder.call_known(call, object, callee, is_monomorphic),
            Member::Field(field) => {
                let callee = builder.read_field(object, field);
                builder.call_member(call, callee);
            }
            Member::Global(global) => {
                let callee = builder.read_global(global);
                builder.call_member(call, callee);
            }
            Member::Unbound { .. } | Member::Accessor(_) => {
                unreachable!("only a property has these")
            }
        };
        let mut other =
            |builder: &mut Self, object, header| builder.call_looked_up(call, object, header);
        self.dispatch(receiver, cases, known, self.meets_instances().then_some(&mut other));
        Some(())
    }

    /// Calls the method that the lookup cache has for a header.
    pub fn call_looked_up(&mut self, call: Call, object: Value, header: Value) {
        if let Some(found) = self.look_up(header) {
            let [function, handle] = [false, true].map(|is_high| self.half(found, is_high));
            let class = self.emit(Op::Handle, Type::Word, &[handle]);
            self.call_unit(call, object, function, Some(class));
        }
    }

    pub fn invoke_super(&mut self, call: Call, owner: Slot) {
        let (class, site) = (self.get(owner), self.site());
        let cases =
            self.cases(class, |builder, header| match builder.program.member(site, header)? {
                Member::Method(callee) => Some(callee),
                _ => None,
            });
        let is_monomorphic = cases.len() == 1;
        let known = |this: &mut Self, _, callee| {
            this.call_known(call, this.get(Slot(0)), callee, is_monomorphic)
        };
        self.dispatch(class, cases, known, None);
    }

    /// Calls something with `first` in slot 0 of its frame.
    fn call_known(&mut self, call: Call, first: Value, callee: Callee, is_monomorphic: bool) {
        match callee {
            Callee::Script(target) => self.call_script(call, first, target, is_monomorphic),
            Callee::Class(Construction::Call(header, init)) => {
                let instance = self.instance(header, Values::new());
                self.call_script(call, instance, init, is_monomorphic);
            }
            Callee::Class(Construction::Store(header, fields)) => {
                let fields = fields.into_iter().map(|field| match field {
                    Stored::Argument(slot) => self.get(call.base + slot),
                    Stored::Constant(known) => self.known(known),
                });
                let fields = fields.collect();
                let instance = self.instance(header, fields);
                self.count_call();
                self.produce(call.target, instance);
            }
            Callee::Builtin(builtin) => self.call_builtin(call, first, builtin),
            Callee::Bound => self.call_bound(call, first, is_monomorphic),
        }
    }

    fn instance(&mut self, header: Header, mut fields: Values) -> Value {
        fields.resize(header.short_slots(), self.nil());
        self.allocate(header, &fields)
    }

    /// A call costs a unit of fuel and counts towards the depth, however it is made.
    fn count_call(&mut self) {
        self.state.owed += 1;
        self.graph.depth = self.graph.depth.max(self.frame_count());
    }

    pub fn call_script(&mut self, call: Call, first: Value, target: Target, is_monomorphic: bool) {
        let class = target.class.map(|class| self.known(class));
        let function = self.program.function(target.function);
        let Some(function) = function
            .filter(|callee| self.should_inline(call, target.function, callee, is_monomorphic))
        else {
            let function = self.int(target.function.0);
            return self.call_unit(call, first, function, class);
        };
        self.start_frame(call, first, class);
        let start = Site { function: target.function, index: OperationIndex(0) };
        let base = self.frame().base + call.base.0;
        self.activate(start, function, base);
        let results = self.run();
        self.return_to(call, results);
    }

    /// Ends each path after the current operation, a call, with that path's result.
    pub fn return_to(&mut self, call: Call, results: Vec<(State, Value)>) {
        for (path, result) in results {
            self.state = path;
            self.state.slots.truncate((self.frame().base + call.base.0) as usize);
            self.produce(call.target, result);
        }
    }

    /// Those of a function's operations that have run.
    pub fn operations_run(
        &self,
        id: Descriptor,
        function: &Function,
    ) -> impl Iterator<Item = OperationIndex> {
        let indexes = function.code.iter().map(|(index, _)| index);
        indexes.filter(move |&index| self.program.feedback(Site { function: id, index }).runs > 0)
    }

    /// Whether to inline a fiber of `depth` frames and `size` operations.
    pub fn has_room_for_fiber(&self, depth: usize, size: usize) -> bool {
        self.activations.len() + depth <= MAX_DEPTH
            && self.size.operations + size <= FULL_FOR_FIBERS
    }

    /// If the current operation is in a loop of any activation, the size of the unit before the
    /// innermost loop of the outermost such activation.
    fn operations_before_loop(&self) -> Option<usize> {
        self.activations.iter().find_map(|frame| {
            let head = OperationIndex(frame.function.flow.loops_around(frame.at.0).next()?);
            Some(frame.loops.get(&head).map_or(0, |open| open.operations_before))
        })
    }

    fn should_inline(
        &self,
        call: Call,
        id: Descriptor,
        function: &Function,
        is_monomorphic: bool,
    ) -> bool {
        if function.code.operations().len() > 4 * MAX_INLINED || self.activations.len() >= MAX_DEPTH
        {
            return false;
        }
        let run = || self.operations_run(id, function);
        let size = run().count();
        let has_loop = run().any(|index| function.flow.is_head(index.0));
        let nested = self.activations.iter().filter(|frame| frame.id == id).count();
        // A newly allocated argument may stay virtual, or be a closure that can be inlined too.
        let has_new_argument = self.row(call.arguments()).iter().any(|&argument| {
            self.is_virtual(argument) || matches!(self.graph[argument].op, Op::New(_))
        });
        // Inlining one polymorphic site into another would multiply their cases.
        let has_cases = run().any(|index| {
            let headers = &self.program.feedback(Site { function: id, index }).headers;
            function.code.operation(index).call().is_some() && headers.len() > 1
        });
        let before_loop = self.operations_before_loop();
        // Each loop has its own budget, or the first would leave calls in all the others.
        let spent = self.size.operations - before_loop.unwrap_or(0).min(MAX_BEFORE_LOOP);
        let full = match before_loop.is_some() {
            _ if has_new_argument => FULL_FOR_BEST,
            true if size <= 2 * TINY => FULL_FOR_BEST,
            true => FULL_FOR_LOOPS,
            false => FULL,
        };
        let largest = match nested {
            _ if has_cases && !is_monomorphic => 0,
            _ if self.feedback().is_rare() || spent + size > full => TINY,
            0 if is_monomorphic && (has_new_argument || !has_loop) => MAX_INLINED,
            0 => SMALL,
            _ if self.size.operations <= 2 * SMALL && !has_loop => SMALL / 2,
            _ => 0,
        };
        (1..=largest).contains(&size) && nested <= MAX_UNROLLED
    }

    /// Fills the slots of a new frame, other than its arguments.
    fn start_frame(&mut self, call: Call, first: Value, class: Option<Value>) {
        let end = call.base + 1 + u32::from(call.count);
        self.state.slots.truncate((self.frame().base + end.0) as usize);
        self.set(call.base, first);
        class.into_iter().for_each(|class| self.set(end, class));
        self.count_call();
    }

    /// Calls the function whose descriptor is `function`, through the table of entries.
    fn call_unit(&mut self, call: Call, first: Value, function: Value, class: Option<Value>) {
        self.note_real_call();
        self.start_frame(call, first, class);
        self.materialise_all();
        self.take_snapshot(self.frame().at);
        let (next, frame) = (self.ahead(1).to, self.frame().base);
        let first = self.first_to_die(&[next]).map_or(call.base, |slot| slot.min(call.base));
        let preserved = Preserved { below: frame + first.0, target: Some(frame + call.target.0) };
        let result =
            self.emit(Op::Call { base: frame + call.base.0, preserved }, Type::Word, &[function]);
        self.after_call(preserved);
        self.reload_slots(next, |slot| slot >= first && slot != call.target);
        self.produce(call.target, result);
    }
}
