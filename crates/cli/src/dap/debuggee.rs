//! The program that is being debugged, and the thread that runs it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use cheney_vm::debug::Control;
use cheney_vm::{Interrupter, Program, Vm};
use emmy_dap_types::events::{Event, ExitedEventBody};
use emmy_dap_types::types::OutputEventCategory;

use super::client::{Client, Request};
use super::coordinates::Coordinates;
use super::launch::Launch;
use super::output::Output;
use super::stopped::Stops;
use crate::report::{self, ErrorFormat};
use crate::run::{Script, conclude};

/// As much as a main thread usually has, on which `vm run` would run the program.
const STACK_BYTES: usize = 8 << 20;
/// How long `finally` blocks may take, once the editor has gone.
const CLEANUP_TIME: Duration = Duration::from_secs(2);

pub struct Debuggee {
    pub program: Program,
    /// There is none under `noDebug`.
    pub control: Option<Control>,
    interrupter: Interrupter,
    /// The run, until it is started.
    run: Option<Run>,
    /// The way to the stop. Closing it ends the program at its next stop.
    requests: Option<Sender<Request>>,
    /// The program's thread sets this, and the main thread clears it when it passes on a request to
    /// resume. So no request is passed to a stop that has ended.
    is_stopped: Arc<AtomicBool>,
    /// Closes when the run is over.
    running: Receiver<()>,
}

struct Run {
    vm: Vm,
    program: Program,
    script: Script,
    client: Client,
    format: ErrorFormat,
    _running: Sender<()>,
}

impl Debuggee {
    /// Loads the program, and makes its VM.
    pub fn load(
        launch: &Launch,
        client: &Client,
        coordinates: Coordinates,
        format: ErrorFormat,
    ) -> Result<Debuggee> {
        let script = launch.enter()?;
        let (loaded, builder) = script.prepare()?;
        let builder = builder
            .output(Output::new(client, OutputEventCategory::Stdout))
            .error_output(Output::new(client, OutputEventCategory::Stderr));
        let mut vm = launch.with_input(builder)?.build()?;

        let (requests, stop_requests) = mpsc::channel();
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stops = Stops::new(
            client.clone(),
            coordinates,
            stop_requests,
            is_stopped.clone(),
            launch.stop_on_entry,
        );
        let control = (!launch.no_debug).then(|| vm.attach_debugger(stops));
        control.iter().filter(|_| launch.stop_on_entry).for_each(Control::pause);

        let (interrupter, program) = (vm.interrupter(), loaded.program);
        let (_running, running) = mpsc::channel();
        let run =
            Run { vm, program: program.clone(), script, client: client.clone(), format, _running };
        Ok(Debuggee {
            program,
            control,
            interrupter,
            run: Some(run),
            requests: Some(requests),
            is_stopped,
            running,
        })
    }

    /// Starts the program, unless it has been started.
    pub fn start(&mut self) -> Result<()> {
        let Some(run) = self.run.take() else { return Ok(()) };
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(|| run.finish()).context("can't start a thread for the program")?;
        Ok(())
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Acquire)
    }

    /// Passes a request to the stop, or gives it back if the program is not stopped.
    pub fn pass_on(&self, request: Request) -> Result<(), Request> {
        let Some(requests) = self.requests.as_ref().filter(|_| self.is_stopped()) else {
            return Err(request);
        };
        if request.resumption().is_some() {
            self.is_stopped.store(false, Ordering::Release);
        }
        requests.send(request).map_err(|unsent| unsent.0)
    }

    /// Ends the program as a signal would, whether it is running, stopped, evaluating or yet to start.
    pub fn interrupt(&mut self) {
        self.requests = None;
        self.interrupter.interrupt();
        self.control.iter().for_each(Control::pause);
    }

    /// Interrupts the program, and gives its `finally` blocks a little time.
    pub fn end(mut self) {
        self.interrupt();
        self.run = None;
        let _ = self.running.recv_timeout(CLEANUP_TIME);
    }
}

impl Run {
    fn finish(self) {
        let Run { mut vm, program, script, client, format, _running } = self;
        let outcome = vm.run(&program).map(drop).map_err(Into::into);
        let outcome = conclude([outcome, script.options.finish(&mut vm)]);
        // This sends the last of the output, and closes the program's files.
        drop(vm);
        let status = outcome.as_ref().map_or_else(report::status_of, |()| 0);
        if let Some(error) = outcome.err().filter(report::needs_showing) {
            let _ = client
                .show(OutputEventCategory::Stderr, report::describe(&error, format, false) + "\n");
        }
        client.tell(Event::Exited(ExitedEventBody { exit_code: status.into() }));
        client.tell(Event::Terminated(None));
    }
}
