//! The requests that the main thread answers, which are those that need no stop.

use std::ops::ControlFlow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cheney_vm::debug::FiberId;
use emmy_dap_types::events::Event;
use emmy_dap_types::responses::ThreadsResponse;
use emmy_dap_types::types::{Capabilities, OutputEventCategory, Thread};
use serde_json::Value as Json;

use super::breakpoints::{self, Breakpoints};
use super::client::{Answer, Client, Request, answer};
use super::coordinates::Coordinates;
use super::debuggee::Debuggee;
use super::stopped;
use crate::report::{self, ErrorFormat};

pub struct Session {
    client: Client,
    format: ErrorFormat,
    coordinates: Coordinates,
    breakpoints: Breakpoints,
    debuggee: Option<Debuggee>,
}

impl Session {
    pub fn new(client: Client, format: ErrorFormat) -> Session {
        let (coordinates, breakpoints) = Default::default();
        Session { client, format, coordinates, breakpoints, debuggee: None }
    }

    /// Deals with a message, and says whether the editor has disconnected.
    pub fn receive(&mut self, message: &[u8]) -> ControlFlow<()> {
        let mut request: Request = match serde_json::from_slice(message) {
            Ok(request) => request,
            Err(error) => {
                let text = format!("The editor sent a message that is not a request: {error}.\n");
                let _ = self.client.show(OutputEventCategory::Console, text);
                return ControlFlow::Continue(());
            }
        };
        if let Some(debuggee) = self.debuggee.as_ref().filter(|_| stopped::answers(&request)) {
            let Err(unsent) = debuggee.pass_on(request) else { return ControlFlow::Continue(()) };
            request = unsent;
        }
        let answer = self.answer(&request);
        let has_succeeded = answer.is_ok();
        self.client.respond(&request, answer);
        if has_succeeded { self.follow_up(&request) } else { ControlFlow::Continue(()) }
    }

    pub fn end_program(&mut self) {
        self.debuggee.take().into_iter().for_each(Debuggee::end);
    }

    fn answer(&mut self, request: &Request) -> Answer {
        match &*request.command {
            "initialize" => {
                self.coordinates = Coordinates::of(&request.arguments()?)?;
                return answer(capabilities());
            }
            "launch" => self.launch(request)?,
            "attach" => bail!("This adapter can only launch a program."),
            "disconnect" => self.end_program(),
            "configurationDone" | "pause" | "terminate" => _ = launched(&self.debuggee)?,
            "threads" => {
                let main = Thread { id: FiberId::MAIN.0.into(), name: "main".to_owned() };
                return answer(ThreadsResponse { threads: vec![main] });
            }
            "setBreakpoints" => {
                let debuggee = launched(&self.debuggee)?;
                return self.breakpoints.set_in_file(
                    debuggee,
                    self.coordinates,
                    request.arguments()?,
                );
            }
            "setFunctionBreakpoints" => {
                let debuggee = launched(&self.debuggee)?;
                return self.breakpoints.set_on_functions(
                    debuggee,
                    self.coordinates,
                    request.arguments()?,
                );
            }
            "setExceptionBreakpoints" => {
                breakpoints::set_on_errors(launched(&self.debuggee)?, &request.arguments()?)
            }
            "breakpointLocations" => {
                return breakpoints::locations(
                    launched(&self.debuggee)?,
                    self.coordinates,
                    &request.arguments()?,
                );
            }
            _ if stopped::answers(request) => bail!("The program is not stopped."),
            command => bail!("This adapter has no request '{command}'."),
        }
        Ok(Json::Null)
    }

    /// Does the part of a request that causes events, since those must follow its response.
    fn follow_up(&mut self, request: &Request) -> ControlFlow<()> {
        let mut started = Ok(());
        match (&*request.command, &mut self.debuggee) {
            ("disconnect", _) => return ControlFlow::Break(()),
            // The editor now sends its breakpoints, which can be checked against the program at once.
            ("launch", _) => self.client.tell(Event::Initialized),
            ("configurationDone", Some(debuggee)) => started = debuggee.start(),
            ("pause", Some(debuggee)) if !debuggee.is_stopped() => {
                debuggee.control.iter().for_each(|control| control.pause());
            }
            ("terminate", Some(debuggee)) => {
                debuggee.interrupt();
                started = debuggee.start();
            }
            _ => {}
        }
        if let Err(error) = started {
            let _ = self.client.show(OutputEventCategory::Stderr, format!("{error:#}\n"));
            self.client.tell(Event::Terminated(None));
        }
        ControlFlow::Continue(())
    }

    fn launch(&mut self, request: &Request) -> Result<()> {
        ensure!(self.debuggee.is_none(), "A program has already been launched.");
        let loaded =
            Debuggee::load(&request.arguments()?, &self.client, self.coordinates, self.format);
        let debuggee = loaded.map_err(|error| {
            // An editor shows the response in a small box, so the whole report goes to its console.
            let report = report::describe(&error, self.format, false);
            let _ = self.client.show(OutputEventCategory::Stderr, report + "\n");
            let first = error.downcast_ref::<cheney_vm::Error>();
            match first.and_then(|first| Some((first.location()?, first.message()))) {
                Some((location, message)) => anyhow!("{location}: {message}"),
                None => anyhow!("{error:#}"),
            }
        })?;
        self.debuggee = Some(debuggee);
        Ok(())
    }
}

fn launched(debuggee: &Option<Debuggee>) -> Result<&Debuggee> {
    debuggee.as_ref().context("No program has been launched.")
}

fn capabilities() -> Capabilities {
    Capabilities {
        supports_configuration_done_request: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_hit_conditional_breakpoints: Some(true),
        supports_log_points: Some(true),
        supports_function_breakpoints: Some(true),
        supports_breakpoint_locations_request: Some(true),
        exception_breakpoint_filters: Some(breakpoints::error_filters()),
        supports_exception_info_request: Some(true),
        supports_delayed_stack_trace_loading: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_clipboard_context: Some(true),
        supports_set_variable: Some(true),
        supports_terminate_request: Some(true),
        ..Capabilities::default()
    }
}
