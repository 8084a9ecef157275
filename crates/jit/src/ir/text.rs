//! The text form of a graph.
//!
//! ```text
//! b1(v4: Int):
//!   v7: Int 1..=2147483647 = Arithmetic(Add) v4, 1 @s1
//!   jump b1(v7)
//! s1: 21:4 | 0=v0 1=v4 | owes 0
//! ```
//!
//! A guard names its snapshot, which lists its frames as `function:operation`, and then its slots.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use cheney_layout::object::Header;

use super::{BlockId, Constant, End, Graph, Op, Snapshot, Type, Value};

fn numbers(headers: &[Header]) -> Vec<u32> {
    headers.iter().map(|header| header.0).collect()
}

impl Graph {
    fn name(&self, value: Value) -> String {
        match self.as_constant(value) {
            None => format!("v{}", value.0),
            Some(Constant::Word(bits)) => format!("{bits:#x}"),
            Some(Constant::Float(bits)) => format!("{:?}", f64::from_bits(bits)),
            Some(Constant::Int(number)) => number.to_string(),
            Some(Constant::Bool(truth)) => truth.to_string(),
            Some(Constant::Char(code)) => format!("{:?}", char::from(code)),
            Some(Constant::Handle(handle)) => format!("handle{handle}"),
        }
    }

    fn list(&self, values: &[Value], show: fn(&Graph, Value) -> String) -> String {
        values.iter().map(|&value| show(self, value)).collect::<Vec<_>>().join(", ")
    }

    fn declared(&self, value: Value) -> String {
        let (name, of_type) = (self.name(value), self[value].of_type);
        match self[value].interval.filter(|_| of_type == Type::Int) {
            Some(interval) => format!("{name}: {of_type:?} {}..={}", interval.low, interval.high),
            None => format!("{name}: {of_type:?}"),
        }
    }

    fn write_instruction(&self, value: Value, out: &mut Formatter) -> fmt::Result {
        let instruction = &self[value];
        out.write_str("  ")?;
        if instruction.of_type != Type::None {
            write!(out, "{} = ", self.declared(value))?;
        }
        match instruction.op {
            Op::Check(set) => write!(out, "Check{:x?}", numbers(&self[set]))?,
            Op::IsIn(set) => write!(out, "IsIn{:x?}", numbers(&self[set]))?,
            Op::New(header) => write!(out, "New({:x})", header.0)?,
            Op::Load(word, area) => write!(out, "Load({}, {area:?})", word.0)?,
            Op::Store(word, area) => write!(out, "Store({}, {area:?})", word.0)?,
            Op::Item(word, area) => write!(out, "Item({}, {area:?})", word.0)?,
            Op::SetItem(word, area) => write!(out, "SetItem({}, {area:?})", word.0)?,
            Op::Byte(word, area) => write!(out, "Byte({}, {area:?})", word.0)?,
            Op::SetByte(word) => write!(out, "SetByte({})", word.0)?,
            Op::Number { allows_nan: false } => out.write_str("Number")?,
            Op::Call { base, .. } => write!(out, "Call({base})")?,
            Op::RuntimeCall { .. } => out.write_str("RuntimeCall")?,
            Op::Poll { .. } => out.write_str("Poll")?,
            Op::Routine { first, .. } => write!(out, "Routine({first})")?,
            op => write!(out, "{op:?}")?,
        }
        if !instruction.args.is_empty() {
            write!(out, " {}", self.list(&instruction.args, Graph::name))?;
        }
        if let Some(reservation) = self.reservations.get(&value) {
            let writes = if reservation.writes { ", writes" } else { "" };
            write!(out, " [{} fuel, {} bytes{writes}]", reservation.fuel, reservation.bytes)?;
        }
        match instruction.snapshot.filter(|_| self.snapshot_used_by(value).is_some()) {
            Some(snapshot) => writeln!(out, " @s{}", snapshot.0),
            None => writeln!(out),
        }
    }

    fn write_end(&self, end: &End, out: &mut Formatter) -> fmt::Result {
        let paying = |paid: u32| if paid > 0 { format!(" paying {paid}") } else { String::new() };
        match end {
            End::Jump { to, args, paid } => {
                writeln!(out, "  jump b{}({}){}", to.0, self.list(args, Graph::name), paying(*paid))
            }
            End::Branch { condition, yes, no } => {
                writeln!(out, "  branch {} ? b{} : b{}", self.name(*condition), yes.0, no.0)
            }
            End::Return { value, paid } => {
                writeln!(out, "  return {}{}", self.name(*value), paying(*paid))
            }
            End::Exit => Ok(()),
        }
    }

    fn write_snapshot(&self, snapshot: &Snapshot, out: &mut Formatter) -> fmt::Result {
        for frame in &snapshot.frames {
            write!(out, " {}:{}", frame.site.function.0, frame.site.index.0)?;
        }
        out.write_str(" |")?;
        for &(slot, value) in &snapshot.slots {
            write!(out, " {slot}={}", self.name(value))?;
        }
        for object in &snapshot.virtuals {
            let slots = self.list(&object.slots, Graph::name);
            write!(out, " | {} is {:x}({slots})", self.name(object.name), object.header.0)?;
        }
        writeln!(out, " | owes {}", snapshot.owed)
    }
}

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut snapshots = BTreeSet::new();
        for &id in self.flow().order() {
            let block = &self[BlockId(id)];
            let cold = if block.is_cold { " cold" } else { "" };
            writeln!(out, "b{id}({}):{cold}", self.list(&block.phis, Graph::declared))?;
            for &value in &block.body {
                self.write_instruction(value, out)?;
                let used = self.snapshot_used_by(value).and(self[value].snapshot);
                snapshots.extend(used.map(|snapshot| snapshot.0));
            }
            self.write_end(&block.end, out)?;
        }
        snapshots.into_iter().try_for_each(|id| {
            write!(out, "s{id}:")?;
            self.write_snapshot(&self.snapshots[id as usize], out)
        })
    }
}
