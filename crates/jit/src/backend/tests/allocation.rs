//! Random functions must do the same after allocation as before, for either processor.

use fastrand::Rng;

use super::simulator::{self, ARGUMENTS};
use crate::backend::Relation::Less;
use crate::backend::target::Target;
use crate::backend::*;

const CLASSES: [Class; 2] = [Class::General, Class::Float];

struct Generator {
    out: Writer,
    rng: Rng,
    frame: Register,
    /// The values that the code here may read.
    values: Vec<Register>,
    guards: u32,
}

impl Generator {
    fn register(&mut self, class: Class) -> Register {
        let of_class = self.values.iter().copied().filter(|value| value.class() == class);
        self.rng.choice(of_class.collect::<Vec<_>>()).unwrap()
    }

    fn operand(&mut self, class: Class) -> Operand {
        if self.rng.u8(..8) == 0 { self.rng.i64(..).into() } else { self.register(class).into() }
    }

    fn operands(&mut self, classes: &[Class]) -> Vec<Operand> {
        classes.iter().map(|&class| self.operand(class)).collect()
    }

    fn classes(&mut self, most: usize) -> Vec<Class> {
        (0..self.rng.usize(..=most)).map(|_| CLASSES[self.rng.usize(..2)]).collect()
    }

    fn condition(&mut self) -> Condition {
        Less.of(self.operand(Class::General), self.operand(Class::General)).is(self.rng.bool())
    }

    fn address(&mut self) -> Address {
        let [base, index] = [0xF0, 3].map(|mask| {
            let any = self.register(Class::General);
            self.out.integer(IntegerOp::And, any, mask)
        });
        Address { index: Some(index), shift: 3, ..base.at(1000) }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..12) {
            match self.rng.u8(..if depth == 0 { 12 } else { 15 }) {
                0..=8 => {
                    let value = self.expression();
                    self.values.push(value);
                }
                9 => {
                    let (address, value) = (self.address(), self.operand(Class::Float));
                    self.out.store(address, value);
                }
                10 => {
                    let (value, address) = (self.rng.choice(self.values.clone()), self.address());
                    self.out.assign(value.unwrap(), Op::MOVE, &[address.into()]);
                }
                11 => {
                    let classes = self.classes(20);
                    let (any, saved) = (self.register(Class::General), self.operands(&classes));
                    self.guards += 1;
                    self.out.guard(Less.of(any, i64::MAX / 64 * 63), self.guards, &saved);
                }
                12 | 13 => self.choice(depth - 1),
                _ => self.repetition(depth - 1),
            }
        }
    }

    fn expression(&mut self) -> Register {
        use IntegerOp::*;
        let [x, y] = [Class::General; 2].map(|class| self.operand(class));
        let [a, b] = [Class::Float; 2].map(|class| self.operand(class));
        match self.rng.u8(..12) {
            0..=3 => {
                let op = self.rng.choice([Add, Subtract, Remainder, ShiftLeft, MultiplyHigh]);
                self.out.integer(op.unwrap(), x, y)
            }
            4..=6 => self.out.float(FloatOp::Subtract, a, b),
            7 => self.out.unary(UnaryOp::ToFloat, x),
            8 => self.out.in_register(Class::General, a),
            9 => {
                let condition = self.condition();
                self.out.select(condition, x, y)
            }
            10 => {
                let address = self.address();
                self.out.load(address)
            }
            _ => {
                let mut operands = vec![x];
                operands.extend(ARGUMENTS.map(|class| Operand::from(self.register(class))));
                let convention = self.rng.choice([Convention::System, Convention::Unit]);
                self.out.call(convention.unwrap(), &operands, &[Class::General]).unwrap()
            }
        }
    }

    fn block(&mut self) -> Label {
        self.out.block_with(self.rng.u8(..4) == 0)
    }

    fn enter_with(&mut self, label: Label, classes: &[Class]) {
        self.out.enter(label);
        self.values.extend(classes.iter().map(|&class| self.out.param(label, class)));
    }

    fn choice(&mut self, depth: u32) {
        let (classes, condition) = (self.classes(14), self.condition());
        let [yes, no, done] = [(); 3].map(|()| self.block());
        // With no parameters, the branch may go straight to where the paths meet.
        let arms = if classes.is_empty() { vec![yes] } else { vec![yes, no] };
        self.out.branch(condition, yes, if classes.is_empty() { done } else { no });
        for arm in arms {
            let outer = self.values.len();
            self.out.enter(arm);
            self.statements(depth);
            let args = self.operands(&classes);
            self.out.jump(done, &args);
            self.values.truncate(outer);
        }
        self.enter_with(done, &classes);
    }

    fn repetition(&mut self, depth: u32) {
        let classes = self.classes(14);
        let [head, again, done] = [(); 3].map(|()| self.block());
        let args = [self.operands(&classes), vec![0.into()]].concat();
        self.out.jump(head, &args);
        self.enter_with(head, &classes);
        let count = self.out.param(head, Class::General);
        self.statements(depth);
        self.out.branch(Less.of(count, 2), again, done);
        self.out.enter(again);
        let args = [self.operands(&classes), vec![self.out.add(count, 1).into()]].concat();
        self.out.jump(head, &args);
        self.out.enter(done);
    }

    fn function(mut self) -> Code {
        let (start, block) = (self.out.block(), self.out.cold_block());
        self.out.enter(start);
        self.values = CLASSES.map(|class| self.out.copy(class, self.rng.i64(..))).into();
        self.statements(3);
        for (index, value) in (0..).zip(self.values.clone()).filter(|_| self.rng.bool()) {
            self.out.store(self.frame.at(2000 + 8 * index), value);
        }
        let result = self.operand(Class::General);
        self.out.return_with(&[result]);
        self.out.enter(block);
        self.out.return_with(&[0.into()]);
        self.out.finish(Some(SideExit { block, number: self.frame.at(0), saved: self.frame.at(8) }))
    }
}

fn check(target: &Target) {
    for seed in 0..400 {
        let (out, rng) = (Writer::new(Convention::Unit), Rng::with_seed(seed));
        let code =
            Generator { out, rng, frame: target.frame, values: vec![], guards: 0 }.function();
        let allocated = allocated_for(target, code.clone()).unwrap();
        let expected = simulator::run(&code, target, false);
        assert!(
            simulator::run(&allocated, target, true) == expected,
            "{seed}\n{code}\n{allocated}"
        );
    }
}

#[test]
fn random_functions_keep_their_meaning_on_x86_64() {
    check(&x86_64::TARGET);
}

#[test]
fn random_functions_keep_their_meaning_on_aarch64() {
    check(&aarch64::TARGET);
}

#[test]
fn a_register_that_may_not_have_been_written_is_refused() {
    let mut out = Writer::new(Convention::Unit);
    let (start, unwritten) = (out.block(), out.register(Class::General));
    out.enter(start);
    out.return_with(&[unwritten.into()]);
    let refusal = allocated_for(HOST, out.finish(None)).unwrap_err();
    assert_eq!(refusal, "r32 is read before it is written");
}

#[test]
fn a_call_on_a_cold_path_costs_the_loop_around_it_nothing() {
    let mut out = Writer::new(Convention::Unit);
    let [start, head, on, done] = [(); 4].map(|()| out.block());
    let (rare, bound) = (out.cold_block(), out.param(start, Class::General));
    out.enter(start);
    out.jump(head, &[0.into()]);
    out.enter(head);
    let count = out.param(head, Class::General);
    out.branch(Less.of(count, 0), rare, on);
    out.enter(rare);
    out.call(Convention::Unit, &[64.into()], &[]);
    out.jump(on, &[]);
    out.enter(on);
    let next = out.add(count, 1);
    out.continue_if(Less.of(next, bound), done);
    out.jump(head, &[next.into()]);
    out.enter(done);
    out.return_with(&[next.into()]);
    let allocated = allocated_for(&x86_64::TARGET, out.finish(None)).unwrap().to_string();
    let hot = &allocated[allocated.find("b1").unwrap()..allocated.find("b4():").unwrap()];
    assert!(!hot.contains('['), "{allocated}");
}
