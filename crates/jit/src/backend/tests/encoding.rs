//! The forms that are easiest to get wrong. GNU's disassembler gave the text beside each.

use crate::backend::Relation::*;
use crate::backend::target::Target;
use crate::backend::*;

fn r(number: u32) -> Register {
    Register::new(Class::General, number)
}

fn f(number: u32) -> Register {
    Register::new(Class::Float, number)
}

/// The bytes of what `write` adds to a function, in hexadecimal.
fn encoded(target: &Target, write: impl FnOnce(&mut Writer)) -> String {
    let emit = |write: Box<dyn FnOnce(&mut Writer) + '_>| {
        let mut out = Writer::new(Convention::Unit);
        let start = out.block();
        out.enter(start);
        write(&mut out);
        out.return_with(&[]);
        (target.emit)(&out.finish(None)).unwrap()
    };
    let (empty, code) = (emit(Box::new(|_| {})), emit(Box::new(write)));
    let (prologue, epilogue) = if target.link.is_some() { (8, 12) } else { (4, 5) };
    let end = &empty[prologue..prologue + epilogue];
    let length = code.windows(epilogue).rposition(|bytes| bytes == end).unwrap();
    code[prologue..length].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn loading(target: &Target, to: Register, from: impl Into<Operand>) -> String {
    encoded(target, |out| out.assign(to, Op::MOVE, &[from.into()]))
}

fn computing(target: &Target, op: IntegerOp, to: Register, operands: [Operand; 2]) -> String {
    encoded(target, |out| out.assign(to, Op::Integer(op, Width::Word), &operands))
}

fn indexed(base: u32, index: u32, offset: i32) -> Address {
    Address { index: Some(r(index)), shift: 3, ..r(base).at(offset) }
}

#[test]
fn x86_64_addresses_that_need_more_bytes() {
    let x86 = &x86_64::TARGET;
    assert_eq!(loading(x86, r(6), r(12).at(0)), "498b3424"); // mov rsi, [r12]
    assert_eq!(loading(x86, r(6), r(13).at(0)), "498b7500"); // mov rsi, [r13+0]
    assert_eq!(loading(x86, r(9), indexed(5, 12, 128)), "4e8b8ce580000000"); // mov r9, [rbp+r12*8+128]
    let byte = encoded(x86, |out| out.store_of(Width::Byte, r(1).at(-128), r(6).into()));
    assert_eq!(byte, "40887180"); // mov [rcx-128], sil
}

#[test]
fn x86_64_keeps_a_right_operand_that_is_in_the_results_register() {
    let code = computing(&x86_64::TARGET, IntegerOp::Subtract, r(6), [r(7).into(), r(6).into()]);
    assert_eq!(code, "488bc7482bc6488bf0"); // mov rax, rdi; sub rax, rsi; mov rsi, rax
}

#[test]
fn x86_64_jumps_are_short_only_when_they_reach() {
    for (bytes, jump) in [(117, "7c75"), (126, "0f8c7e000000")] {
        let code = encoded(&x86_64::TARGET, |out| {
            let done = out.block();
            out.continue_if(!Less.of(r(6), r(7)), done);
            (0..bytes / 3).for_each(|_| out.assign(f(0), Op::MOVE, &[f(1).into()]));
            out.jump(done, &[]);
            out.enter(done);
        });
        assert!(code.starts_with(&format!("483bf7{jump}")), "{code}");
    }
}

#[test]
fn aarch64_constants_take_only_the_parts_that_they_need() {
    let arm = &aarch64::TARGET;
    assert_eq!(loading(arm, r(1), 0x7FFF_i64 << 48), "e1ffefd2"); // mov x1, #0x7fff000000000000
    assert_eq!(loading(arm, r(1), -4), "61008092"); // mov x1, #-4
    assert_eq!(loading(arm, r(1), -0x1_0002), "21008092c1ffbff2"); // mov x1, #-2; movk x1, #0xfffe, lsl 16
}

#[test]
fn aarch64_offsets_of_each_size() {
    let arm = &aarch64::TARGET;
    assert_eq!(loading(arm, r(1), r(2).at(32_760)), "41fc7ff9"); // ldr x1, [x2, #32760]
    assert_eq!(loading(arm, f(1), r(2).at(-8)), "41805ffc"); // ldur d1, [x2, #-8]
    // mov x16, #32768; add x16, x16, x3, lsl 3; ldr x1, [x2, x16]
    assert_eq!(loading(arm, r(1), indexed(2, 3, 32_768)), "100090d2100e038b416870f8");
}

#[test]
fn a_large_frame_touches_each_page() {
    let mut out = Writer::new(Convention::Unit);
    let start = out.block();
    out.enter(start);
    (0..1200).for_each(|_| _ = out.frame_word());
    out.return_with(&[]);
    let code = (x86_64::TARGET.emit)(&out.finish(None)).unwrap();
    // sub rsp, 2048; mov qword [rsp], 0
    let step = [0x48, 0x81, 0xEC, 0, 8, 0, 0, 0x48, 0xC7, 0x04, 0x24, 0, 0, 0, 0];
    assert!(code.starts_with(&step.repeat(4)));
}
