//! Jobs, and the compiler that takes them through the passes and Cranelift.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::ir::{Graph, verify};
use crate::lower::{self, Input, Routine, Routines};
use crate::passes::PASSES;
use crate::{Compiled, Layout, Options, Program, Site, Size, build, frames};

/// A unit that is ready to compile. It is plain data, so any thread can do that.
#[derive(Debug)]
pub struct Job {
    graph: Graph,
    size: Size,
}

impl Job {
    /// Reads what is needed for a whole function if `start` is its first operation, and otherwise
    /// for the loop with that head. It takes a small part of the time that compiling does.
    pub fn new(program: &mut dyn Program, start: Site) -> Option<Job> {
        build::build(program, start).map(|(graph, size)| Job { graph, size })
    }

    /// How much it holds.
    pub fn size(&self) -> Size {
        self.size
    }
}

/// Makes machine code for this processor.
pub struct Compiler {
    isa: OwnedTargetIsa,
    layout: Layout,
    routines: Routines,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Compiler {
    /// `install` is given each piece of code that all units share. It puts that where it can run
    /// for good, and gives the address.
    pub fn new<E: From<String>>(
        layout: Layout,
        mut install: impl FnMut(&[u8]) -> Result<usize, E>,
    ) -> Result<Compiler, E> {
        let (context, builder) = (Context::new(), FunctionBuilderContext::new());
        let mut compiler =
            Compiler { isa: isa()?, layout, routines: Routines::default(), context, builder };
        let preserving = install(&compiler.routine(Routine::Preserving, 0)?)?;
        let remember = install(&compiler.routine(Routine::Remember, preserving)?)?;
        let log = install(&compiler.routine(Routine::Log, preserving)?)?;
        compiler.routines = Routines { preserving, remember, log };
        Ok(compiler)
    }

    fn start(&mut self, signature: Signature) {
        self.context.clear();
        self.context.func.signature = signature;
    }

    fn routine(&mut self, routine: Routine, preserving: usize) -> Result<Vec<u8>, String> {
        self.start(routine.signature());
        let mut out = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        routine.build(&mut out, &self.layout, preserving);
        out.finalize(self.isa.frontend_config());
        self.machine_code()
    }

    /// Compiles a unit that the VM knows by a number. After a panic the compiler is not to be used.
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
        let (layout, routines) = (&self.layout, self.routines);
        let input =
            Input { graph: &graph, flow: &flow, plans: &plans, layout, routines, options, number };
        let (out, compiled) =
            lower::lower(&input, FunctionBuilder::new(&mut self.context.func, &mut self.builder));
        out.finalize(self.isa.frontend_config());
        passes.extend(options.shows_passes.then(|| ("lower", self.context.func.to_string())));
        self.context.set_disasm(options.shows_passes);
        let code = self.machine_code()?;
        passes.extend(
            self.context.compiled_code().and_then(|it| Some(("cranelift", it.vcode.clone()?))),
        );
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
    ];
    for (name, value) in choices {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?
        .finish(settings::Flags::new(flags))
        .map_err(|error| error.to_string())
}
