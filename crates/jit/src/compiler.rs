//! Jobs, and the compiler that takes them through the passes and Cranelift.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::ir::{Graph, verify};
use crate::lower::{self, Input, Stub, Stubs};
use crate::passes::PASSES;
use crate::{Abi, Compiled, Options, Program, Site, Size, builder, frames};

/// The graph of a unit that is ready to compile. It is plain data, so any thread can compile it.
#[derive(Debug)]
pub struct Job {
    graph: Graph,
    size: Size,
}

impl Job {
    /// Builds the graph of the loop whose head is `start`, or else of all that follows `start` in its
    /// function. Building is much quicker than compiling.
    pub fn new(program: &mut dyn Program, start: Site, is_loop: bool) -> Option<Job> {
        builder::build(program, start, is_loop).map(|(graph, size)| Job { graph, size })
    }

    /// The size of the unit.
    pub fn size(&self) -> Size {
        self.size
    }
}

/// Makes machine code for this processor.
pub struct Compiler {
    isa: OwnedTargetIsa,
    abi: Abi,
    stubs: Stubs,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Compiler {
    /// Compiles the stubs that all units share. `install` must copy each stub to executable memory
    /// that is never freed, and return its address.
    pub fn new<E: From<String>>(
        abi: Abi,
        mut install: impl FnMut(&[u8]) -> Result<usize, E>,
    ) -> Result<Compiler, E> {
        let (context, builder) = (Context::new(), FunctionBuilderContext::new());
        let mut compiler = Compiler { isa: isa()?, abi, stubs: Stubs::default(), context, builder };
        let preserving = install(&compiler.stub(Stub::Preserving, 0)?)?;
        let remember = install(&compiler.stub(Stub::Remember, preserving)?)?;
        let log = install(&compiler.stub(Stub::Log, preserving)?)?;
        compiler.stubs = Stubs { preserving, remember, log };
        Ok(compiler)
    }

    fn start(&mut self, signature: Signature) {
        self.context.clear();
        self.context.func.signature = signature;
    }

    fn stub(&mut self, stub: Stub, preserving: usize) -> Result<Vec<u8>, String> {
        self.start(Stub::signature());
        let mut out = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        stub.build(&mut out, &self.abi, preserving);
        out.finalize(self.isa.frontend_config());
        self.machine_code()
    }

    /// Compiles the unit that the VM knows as `number`. After a panic, the compiler must be dropped.
    pub fn compile(&mut self, job: Job, number: u32, options: Options) -> Result<Compiled, String> {
        let (mut graph, mut passes) = (job.graph, Vec::new());
        let flow = graph.flow();
        let mut record = |name, graph: &Graph| {
            passes.extend(options.shows_passes.then(|| (name, graph.to_string())));
            let verdict = if cfg!(debug_assertions) { verify(graph) } else { Ok(()) };
            verdict.map_err(|fault| format!("after {name}, {fault}"))
        };
        record("build", &graph)?;
        for (name, pass) in PASSES {
            pass(&mut graph, &flow, options);
            record(name, &graph)?;
        }
        let plans = frames::plan(&graph, &flow)?;

        self.start(lower::signature());
        let (abi, stubs) = (&self.abi, self.stubs);
        let input =
            Input { graph: &graph, flow: &flow, plans: &plans, abi, stubs, options, number };
        let (out, compiled) =
            lower::lower(&input, FunctionBuilder::new(&mut self.context.func, &mut self.builder));
        out.finalize(self.isa.frontend_config());
        passes.extend(options.shows_passes.then(|| ("lower", self.context.func.to_string())));
        self.context.set_disasm(options.shows_passes);
        let code = self.machine_code()?;
        let listing = self.context.compiled_code().and_then(|done| done.vcode.clone());
        passes.extend(listing.map(|text| ("cranelift", text)));
        Ok(Compiled { code, passes, ..compiled })
    }

    fn machine_code(&mut self) -> Result<Vec<u8>, String> {
        let compiled = self.context.compile(&*self.isa, &mut ControlPlane::default());
        let compiled = compiled.map_err(|error| format!("{:?}", error.inner))?;
        // On a processor that lacks an instruction, Cranelift would call the C library.
        if !compiled.buffer.relocs().is_empty() {
            return Err("this processor lacks an instruction that the code needs".to_owned());
        }
        Ok(compiled.code_buffer().to_vec())
    }
}

fn isa() -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let choices = [
        // Our own passes have done what Cranelift's would.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
        ("enable_pinned_reg", "true"),
    ];
    for (name, value) in choices {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let flags = settings::Flags::new(flags);
    cranelift_native::builder()?.finish(flags).map_err(|error| error.to_string())
}
