//! Stubs: the small pieces of machine code that all units share. Each preserves every register.

use cheney_layout::object::WORD;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

use super::calls::{CONVENTION, signature_of};
use super::values::TRUSTED;
use crate::Abi;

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
    /// Calls its sixth argument with the other five.
    Preserving,
    /// `(machine, slot)`: the rest of the generational barrier, for an old slot and a young value.
    Remember,
    /// `(machine, object, word)`: logs a write to an object that has a replica.
    Log,
}

impl Stub {
    pub const PRESERVING_PARAMETERS: usize = 6;

    pub fn signature(self) -> Signature {
        let count = match self {
            Stub::Preserving => Stub::PRESERVING_PARAMETERS,
            Stub::Remember => 2,
            Stub::Log => 3,
        };
        signature_of(CallConv::PreserveAll, vec![I64; count], &[])
    }

    /// Fills a function that has the stub's signature. `preserving` is the address of the first stub.
    pub fn build(self, out: &mut FunctionBuilder, abi: &Abi, preserving: usize) {
        let start = out.create_block();
        let done = out.create_block();
        let fields = &abi.machine;
        out.append_block_params_for_function_params(start);
        out.switch_to_block(start);
        let args = out.block_params(start).to_vec();
        let machine = args[0];
        match self {
            Stub::Preserving => {
                let helper = out.import_signature(signature_of(CONVENTION, [I64; 5], &[]));
                out.ins().call_indirect(helper, args[5], &args[..5]);
            }
            Stub::Remember => {
                // A slot that holds a young reference is in the set already.
                let before = load(out, args[1], 0);
                let first = load(out, machine, fields.young_first);
                let distance = out.ins().isub(before, first);
                let bytes = load(out, machine, fields.young_bytes);
                let is_known = out.ins().icmp(IntCC::UnsignedLessThan, distance, bytes);
                let unknown = out.create_block();
                out.ins().brif(is_known, done, &[], unknown, &[]);
                out.switch_to_block(unknown);
                let buffer = (fields.remembered_next, fields.remembered_end, WORD as i32);
                let entry =
                    push(out, &args, buffer, [abi.helpers.remember.address, preserving], done);
                out.ins().store(TRUSTED, args[1], entry, 0);
            }
            Stub::Log => {
                let buffer = (fields.log_next, fields.log_end, LOG_ENTRY_BYTES);
                let entry = push(out, &args, buffer, [abi.helpers.log.address, preserving], done);
                let count = out.ins().iconst(I32, 1);
                out.ins().store(TRUSTED, args[1], entry, 0);
                out.ins().istore32(TRUSTED, args[2], entry, LOG_ENTRY_FIRST);
                out.ins().store(TRUSTED, count, entry, LOG_ENTRY_COUNT);
            }
        }
        out.ins().jump(done, &[]);
        out.switch_to_block(done);
        out.ins().return_(&[]);
        out.seal_all_blocks();
    }
}

fn load(out: &mut FunctionBuilder, address: clif::Value, offset: i32) -> clif::Value {
    out.ins().load(I64, TRUSTED, address, offset)
}

/// Claims the next entry of a buffer. If it is nearly full, calls a helper and jumps to `done`.
fn push(
    out: &mut FunctionBuilder,
    args: &[clif::Value],
    (next, end, bytes): (i32, i32, i32),
    addresses: [usize; 2],
    done: clif::Block,
) -> clif::Value {
    let machine = args[0];
    let roomy = out.create_block();
    let full = out.create_block();
    let (entry, end) = (load(out, machine, next), load(out, machine, end));
    let has_room = out.ins().icmp(IntCC::UnsignedLessThan, entry, end);
    out.ins().brif(has_room, roomy, &[], full, &[]);

    out.switch_to_block(full);
    out.set_cold_block(full);
    let [helper, preserving] = addresses.map(|address| out.ins().iconst(I64, address as i64));
    let mut given = args.to_vec();
    given.resize(Stub::PRESERVING_PARAMETERS, helper);
    let signature = out.import_signature(Stub::Preserving.signature());
    out.ins().call_indirect(signature, preserving, &given);
    out.ins().jump(done, &[]);

    out.switch_to_block(roomy);
    let after = out.ins().iadd_imm_s(entry, i64::from(bytes));
    out.ins().store(TRUSTED, after, machine, next);
    entry
}
