//! A unit of code in static single assignment form.

use std::ops::{Index, IndexMut};

use cheney_layout::object::Header;
use cheney_slots::Arithmetic;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Constant, Headers, Interval, Op, Type};
use crate::{Flow, Reservation, Site};

/// An instruction, and so its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SnapshotId(pub u32);

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub args: Values,
    pub of_type: Type,
    /// The range of an integer. For a double, the range that feedback predicts, if it predicts
    /// integers.
    pub interval: Option<Interval>,
    /// Whether feedback shows a negative operand. If not, the code may guard against one.
    pub expects_negative: bool,
    /// The operation that the instruction was built for.
    pub site: Site,
    /// The state at which the interpreter resumes if the instruction deoptimises.
    pub snapshot: Option<SnapshotId>,
    pub hoisting: Hoisting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hoisting {
    Allowed,
    Refused,
    Done,
}

/// The interpreter's state before some operation. No side effect lies between that operation and an
/// instruction that has the snapshot, so the interpreter can repeat the work between them. That
/// lets many guards share one snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The unit's own frame, and then those that are inlined in it.
    pub frames: SmallVec<[Frame; 2]>,
    /// The live slots, counted from the base of the first frame.
    pub slots: Vec<(u32, Value)>,
    /// The virtual objects that the slots lead to. An object comes after those that it refers to.
    pub virtuals: Vec<Virtual>,
    /// The fuel that has been used, but not yet subtracted from the fuel register.
    pub owed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub site: Site,
    pub base: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Virtual {
    pub name: Value,
    pub header: Header,
    pub slots: Values,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Value>,
    pub body: Vec<Value>,
    pub end: End,
    pub is_cold: bool,
}

/// A block's terminator. `paid` is subtracted from the fuel.
#[derive(Clone, Debug, Default)]
pub enum End {
    Jump {
        to: BlockId,
        args: Vec<Value>,
        paid: u32,
    },
    /// Neither successor has another predecessor.
    Branch {
        condition: Value,
        yes: BlockId,
        no: BlockId,
    },
    Return {
        value: Value,
        paid: u32,
    },
    /// The block's last instruction is an unconditional side exit, a `yield` or a `throw`.
    #[default]
    Exit,
}

impl End {
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            End::Jump { to, .. } => [to].into_iter().collect(),
            End::Branch { yes, no, .. } => [yes, no].into(),
            End::Return { .. } | End::Exit => SmallVec::new(),
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            End::Jump { args, .. } => args,
            End::Branch { condition: one, .. } | End::Return { value: one, .. } => {
                std::slice::from_ref(one)
            }
            End::Exit => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            End::Jump { args, .. } => args,
            End::Branch { condition: one, .. } | End::Return { value: one, .. } => {
                std::slice::from_mut(one)
            }
            End::Exit => &mut [],
        }
    }
}

impl Snapshot {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let inside = self.virtuals.iter().flat_map(|object| &object.slots);
        self.slots.iter().map(|(_, value)| value).chain(inside).copied()
    }
}

/// Block 0 is the entry. Each loop is entered from one block, which ends in [`Op::BeforeLoop`].
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Whether the program could notice a missing allocation, even of an object that nothing uses.
    pub allocations_are_visible: bool,
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub snapshots: Vec<Snapshot>,
    sets: Vec<Vec<Header>>,
    constants: HashMap<Constant, Value>,
    /// What each safepoint and each call must reserve.
    pub reservations: HashMap<Value, Reservation>,
    /// How many slots the frames take together.
    pub extent: u32,
    /// How many return addresses the frames push.
    pub depth: u32,
}

impl Graph {
    /// Makes an instruction that is in no block yet.
    pub fn add(&mut self, op: Op, of_type: Type, args: &[Value], site: Site) -> Value {
        self.instructions.push(Instruction {
            op,
            args: Values::from_slice(args),
            of_type,
            interval: None,
            expects_negative: true,
            site,
            snapshot: None,
            hoisting: Hoisting::Allowed,
        });
        Value(self.instructions.len() as u32 - 1)
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Interns a constant.
    pub fn constant(&mut self, constant: Constant) -> Value {
        if let Some(&value) = self.constants.get(&constant) {
            return value;
        }
        let value = self.add(Op::Constant(constant), constant.of_type(), &[], Site::NOWHERE);
        self[value].interval = match constant {
            Constant::Int(number) => Some(Interval::of(number)),
            Constant::Float(bits) => Interval::of_number(f64::from_bits(bits)),
            _ => None,
        };
        self.constants.insert(constant, value);
        value
    }

    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        if let Op::Constant(constant) = self[value].op { Some(constant) } else { None }
    }

    pub fn as_number(&self, value: Value) -> Option<f64> {
        match self.as_constant(value)? {
            Constant::Float(bits) => Some(f64::from_bits(bits)),
            Constant::Int(number) => Some(number as f64),
            _ => None,
        }
    }

    /// The range of an integer.
    pub fn interval(&self, value: Value) -> Interval {
        self[value].interval.unwrap_or(Interval::EXACT)
    }

    /// Interns a set of headers.
    pub fn set(&mut self, headers: &[Header], may_change: bool) -> Headers {
        let mut headers = SmallVec::<[Header; 8]>::from_slice(headers);
        headers.sort_unstable();
        let index = self.sets.iter().position(|set| set[..] == headers[..]).unwrap_or_else(|| {
            self.sets.push(headers.into_vec());
            self.sets.len() - 1
        });
        Headers { index: index as u32, may_change }
    }

    /// Strips any conversions from a value. The value and its origin box to equal words.
    pub fn origin(&self, mut value: Value) -> Value {
        while self[value].op.is_conversion() {
            value = self[value].args[0];
        }
        value
    }

    /// The snapshot of an instruction that may deoptimise, or that flushes its frames.
    pub fn snapshot_used_by(&self, value: Value) -> Option<&Snapshot> {
        let instruction = &self[value];
        let is_used = match instruction.op {
            Op::Arithmetic(_) | Op::Negate => {
                instruction.of_type == Type::Int && !self.is_exact(value)
            }
            Op::Quotient => instruction.of_type == Type::Int,
            Op::SetHeader | Op::Store(..) | Op::SetItem(..) => false,
            Op::SetByte(_) | Op::SetGlobal(_) | Op::Keep => false,
            op => op.is_required(),
        };
        is_used.then(|| &self[instruction.snapshot.expect("a guard comes before any effect")])
    }

    /// Whether integer arithmetic needs no guard, by the intervals of its operands.
    fn is_exact(&self, value: Value) -> bool {
        let left = self.interval(self[value].args[0]);
        let Op::Arithmetic(operator) = self[value].op else {
            return !left.contains(Interval::of(0));
        };
        let right = self.interval(self[value].args[1]);
        let fits = self.interval(value).contains(left.apply(operator, right));
        match operator {
            Arithmetic::Modulo => right.low > 0 && (left.low >= 0 || self[value].expects_negative),
            Arithmetic::Multiply => fits && !left.may_make_negative_zero(right),
            _ => fits,
        }
    }

    /// Whether a write needs the generational barrier.
    pub fn may_be_reference(&self, value: Value) -> bool {
        match self[value].op {
            Op::Raw | Op::ReturnAddress(_) | Op::Constant(Constant::Word(_)) => false,
            _ => matches!(self[value].of_type, Type::Word | Type::Object | Type::Char),
        }
    }

    pub fn flow(&self) -> Flow {
        let successors = |block: &Block| block.end.successors().iter().map(|to| to.0).collect();
        Flow::new(&self.blocks.iter().map(successors).collect::<Vec<_>>())
    }

    /// The predecessors of each block.
    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (from, block) in (0..).zip(&self.blocks) {
            for to in block.end.successors() {
                predecessors[to.0 as usize].push(BlockId(from));
            }
        }
        predecessors
    }

    /// The inputs of each phi, indexed by value.
    pub fn phi_inputs(&self) -> Vec<Values> {
        let mut inputs = vec![Values::new(); self.instructions.len()];
        for block in &self.blocks {
            if let End::Jump { to, args, .. } = &block.end {
                for (phi, &arg) in self[*to].phis.iter().zip(args) {
                    inputs[phi.0 as usize].push(arg);
                }
            }
        }
        inputs
    }

    /// Removes from their blocks the instructions and phis for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(Value) -> bool) {
        for from in 0..self.blocks.len() {
            let mut end = std::mem::take(&mut self.blocks[from].end);
            if let End::Jump { to, args, .. } = &mut end {
                let mut phis = self[*to].phis.iter();
                args.retain(|_| phis.next().is_some_and(|&phi| keep(phi)));
            }
            self.blocks[from].end = end;
        }
        for block in &mut self.blocks {
            block.phis.retain(|&value| keep(value));
            block.body.retain(|&value| keep(value));
        }
    }

    /// Removes the replaced values, and redirects their uses.
    pub fn replace(&mut self, replacements: &Replacements) {
        self.retain(|value| replacements.of(value) == value);
        let args = self.instructions.iter_mut().flat_map(|instruction| &mut instruction.args);
        let ends = self.blocks.iter_mut().flat_map(|block| block.end.args_mut());
        let saved = self.snapshots.iter_mut().flat_map(|snapshot| {
            let inside = snapshot.virtuals.iter_mut().flat_map(|object| &mut object.slots);
            snapshot.slots.iter_mut().map(|(_, value)| value).chain(inside)
        });
        args.chain(ends).chain(saved).for_each(|value| *value = replacements.of(*value));
    }
}

/// A map from values to their replacements.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn add(&mut self, value: Value, by: Value) {
        self.0.resize(self.0.len().max(value.0 as usize + 1), None);
        self.0[value.0 as usize] = Some(by);
    }

    pub fn of(&self, mut value: Value) -> Value {
        while let Some(&Some(by)) = self.0.get(value.0 as usize) {
            value = by;
        }
        value
    }
}

macro_rules! indexed_by {
    ($($index:ty => $field:ident: $output:ty;)+) => {$(
        impl Index<$index> for Graph {
            type Output = $output;

            fn index(&self, index: $index) -> &$output {
                &self.$field[index.0 as usize]
            }
        }

        impl IndexMut<$index> for Graph {
            fn index_mut(&mut self, index: $index) -> &mut $output {
                &mut self.$field[index.0 as usize]
            }
        }
    )+};
}

indexed_by! {
    Value => instructions: Instruction;
    BlockId => blocks: Block;
    SnapshotId => snapshots: Snapshot;
}

impl Index<Headers> for Graph {
    type Output = [Header];

    fn index(&self, set: Headers) -> &[Header] {
        &self.sets[set.index as usize]
    }
}
