//! Jobs, and the compiler that takes them through each stage.

use std::fmt::Display;

use crate::abi::Gateways;
use crate::ir::{Graph, verify};
use crate::lower::{self, Input, Stub, Stubs};
use crate::passes::PASSES;
use crate::{Abi, Compiled, Options, Program, Site, Size, backend, builder, frames};

/// The graph of a unit that is ready to compile. It is plain data, so any thread can compile it.
#[derive(Debug)]
pub struct Job {
    graph: Graph,
    size: Size,
}

impl Job {
    /// Builds the graph of the loop whose head is `start`, or else of all that follows `start` in its
    /// function. Building is quicker than compiling.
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
    abi: Abi,
    stubs: Stubs,
}

impl Compiler {
    /// Compiles the stubs that all units share. `install` must copy each stub to executable memory
    /// that is never freed, and return its address.
    pub fn new<E: From<String>>(
        abi: Abi,
        mut install: impl FnMut(&[u8]) -> Result<usize, E>,
    ) -> Result<Compiler, E> {
        let mut make = |stub: Stub| install(&backend::compile(stub.code(&abi), |_| {})?);
        let preserving = make(Stub::Preserving)?;
        let stubs = Stubs {
            gateways: Gateways { enter: make(Stub::Enter)?, interpret: make(Stub::Interpret)? },
            safepoint: make(Stub::Safepoint)?,
            remember: make(Stub::Remember(preserving))?,
            log: make(Stub::Log(preserving))?,
        };
        Ok(Compiler { abi, stubs })
    }

    /// Compiles the unit that the VM knows as `number`.
    pub fn compile(&self, job: Job, number: u32, options: Options) -> Result<Compiled, String> {
        let (mut graph, mut passes) = (job.graph, Vec::new());
        let flow = graph.flow();
        let mut record = |name, code: &dyn Display| {
            passes.extend(options.shows_passes.then(|| (name, code.to_string())));
        };
        let check = |name, graph: &Graph| {
            let verdict = if cfg!(debug_assertions) { verify(graph) } else { Ok(()) };
            verdict.map_err(|fault| format!("after {name}, {fault}"))
        };
        record("build", &graph);
        check("build", &graph)?;
        for (name, pass) in PASSES {
            pass(&mut graph, &flow, options);
            record(name, &graph);
            check(name, &graph)?;
        }
        let plans = frames::plan(&graph, &flow)?;

        let (abi, stubs) = (&self.abi, self.stubs);
        let input =
            Input { graph: &graph, flow: &flow, plans: &plans, abi, stubs, options, number };
        let (lowered, compiled) = lower::lower(&input);
        record("lower", &lowered);
        let code = backend::compile(lowered, |allocated| record("registers", allocated))?;
        Ok(Compiled { code, passes, ..compiled })
    }
}
