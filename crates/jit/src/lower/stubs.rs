//! Stubs: the small pieces of machine code that all units share. Each preserves every register.

use cheney_layout::object::WORD;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

use super::calls::{CONVENTION, signature_of};
use super::values::{TRUSTED, offset};
use crate::Abi;
use crate::abi::STUB_ARGUMENTS;
use crate::helpers::Helper;

// An entry of the collector's write log is `object: u64, first: u32, count: u32`.
const LOG_ENTRY_FIRST: i32 = 8;
const LOG_ENTRY_COUNT: i32 = 12;
const LOG_ENTRY_BYTES: i32 = 16;

/// The addresses of the stubs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stubs {
    pub preserving: usize,
    pub remember: usize,
    pub log: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Stub {
    /// Calls its first argument, a helper, with the machine and the other arguments.
    Preserving,
    /// `(slot)`: the rest of the generational barrier, for an old slot and a young value.
    Remember,
    /// `(object, word)`: logs a write to an object that has a replica.
    Log,
}

impl Stub {
    /// A stub's one parameter is the machine, which holds the other arguments.
    pub fn signature() -> Signature {
        signature_of(CallConv::PreserveAll, [I64], &[])
    }

    /// Fills a function that has the stub's signature. `preserving` is the address of the first stub.
    pub fn build(self, out: &mut FunctionBuilder, abi: &Abi, preserving: usize) {
        let start = out.create_block();
        let done = out.create_block();
        let fields = &abi.machine;
        out.append_block_params_for_function_params(start);
        out.switch_to_block(start);
        let machine = out.block_params(start)[0];
        let count = match self {
            Stub::Preserving => STUB_ARGUMENTS,
            Stub::Remember => 1,
            Stub::Log => 2,
        };
        let argument = |index| load(out, machine, fields.stub_arguments + offset(index));
        let args: Vec<clif::Value> = (0..count as u32).map(argument).collect();
        let body = Body { abi, preserving, machine, args: &args, done };
        match self {
            Stub::Preserving => {
                let helper =
                    out.import_signature(signature_of(CONVENTION, [I64; STUB_ARGUMENTS], &[]));
                out.ins().call_indirect(helper, args[0], &[&[machine], &args[1..]].concat());
            }
            Stub::Remember => {
                // A slot that holds a young reference is in the set already.
                let before = load(out, args[0], 0);
                let first = load(out, machine, fields.young_first);
                let distance = out.ins().isub(before, first);
                let bytes = load(out, machine, fields.young_bytes);
                let is_known = out.ins().icmp(IntCC::UnsignedLessThan, distance, bytes);
                let unknown = out.create_block();
                out.ins().brif(is_known, done, &[], unknown, &[]);
                out.switch_to_block(unknown);
                let buffer = (fields.remembered_next, fields.remembered_end, WORD as i32);
                let entry = body.push(out, buffer, abi.helpers.remember);
                out.ins().store(TRUSTED, args[0], entry, 0);
            }
            Stub::Log => {
                let buffer = (fields.log_next, fields.log_end, LOG_ENTRY_BYTES);
                let entry = body.push(out, buffer, abi.helpers.log);
                let count = out.ins().iconst(I32, 1);
                out.ins().store(TRUSTED, args[0], entry, 0);
                out.ins().istore32(TRUSTED, args[1], entry, LOG_ENTRY_FIRST);
                out.ins().store(TRUSTED, count, entry, LOG_ENTRY_COUNT);
            }
        }
        out.ins().jump(done, &[]);
        out.switch_to_block(done);
        out.ins().return_(&[]);
        out.seal_all_blocks();
    }
}

/// Puts a stub's arguments in the machine.
pub fn store_arguments(
    out: &mut FunctionBuilder,
    abi: &Abi,
    machine: clif::Value,
    args: &[clif::Value],
) {
    assert!(args.len() <= STUB_ARGUMENTS);
    for (index, &arg) in (0..).zip(args) {
        out.ins().store(TRUSTED, arg, machine, abi.machine.stub_arguments + offset(index));
    }
}

fn load(out: &mut FunctionBuilder, address: clif::Value, offset: i32) -> clif::Value {
    out.ins().load(I64, TRUSTED, address, offset)
}

/// The inputs and the return block of the stub that is being built.
#[derive(Clone, Copy)]
struct Body<'a> {
    abi: &'a Abi,
    /// The address of [`Stub::Preserving`].
    preserving: usize,
    machine: clif::Value,
    args: &'a [clif::Value],
    /// The block that returns.
    done: clif::Block,
}

impl Body<'_> {
    /// Claims the next entry of a buffer. If that is nearly full, calls `helper` and returns instead.
    fn push(
        self,
        out: &mut FunctionBuilder,
        (next, end, bytes): (i32, i32, i32),
        helper: Helper,
    ) -> clif::Value {
        let Body { abi, preserving, machine, args, done } = self;
        let roomy = out.create_block();
        let full = out.create_block();
        let (entry, end) = (load(out, machine, next), load(out, machine, end));
        let has_room = out.ins().icmp(IntCC::UnsignedLessThan, entry, end);
        out.ins().brif(has_room, roomy, &[], full, &[]);

        out.switch_to_block(full);
        out.set_cold_block(full);
        let [helper, preserving] =
            [helper.address, preserving].map(|address| out.ins().iconst(I64, address as i64));
        store_arguments(out, abi, machine, &[&[helper], args].concat());
        let signature = out.import_signature(Stub::signature());
        out.ins().call_indirect(signature, preserving, &[machine]);
        out.ins().jump(done, &[]);

        out.switch_to_block(roomy);
        let after = out.ins().iadd_imm_s(entry, i64::from(bytes));
        out.ins().store(TRUSTED, after, machine, next);
        entry
    }
}
