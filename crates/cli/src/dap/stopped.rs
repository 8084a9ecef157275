//! The requests that the program's thread answers during a stop. Each fiber is one of the editor's
//! threads, though a step always moves the one that is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError};

use anyhow::{Context, bail};
use cheney_vm::debug::{Debugger, FiberId, Reason, Resume, Stop};
use emmy_dap_types::events::{Event, StoppedEventBody};
use emmy_dap_types::requests::StackTraceArguments;
use emmy_dap_types::responses::{
    ContinueResponse, ExceptionInfoResponse, StackTraceResponse, ThreadsResponse,
};
use emmy_dap_types::types::{
    ExceptionBreakMode, OutputEventCategory, StackFrame, StoppedEventReason, Thread,
};
use serde_json::Value as Json;

use super::client::{Answer, Client, Request, answer};
use super::coordinates::{Coordinates, source_named};
use super::variables::{References, page};
use crate::debug::describe;

/// Whether a stop is what answers `request`.
pub fn answers(request: &Request) -> bool {
    let looks = [
        "threads",
        "stackTrace",
        "scopes",
        "variables",
        "setVariable",
        "evaluate",
        "exceptionInfo",
    ];
    request.resumption().is_some() || looks.contains(&&*request.command)
}

impl Request {
    /// How the request lets the program go on, if it does.
    pub fn resumption(&self) -> Option<Resume> {
        Some(match &*self.command {
            "continue" => Resume::Continue,
            "next" => Resume::StepOver,
            "stepIn" => Resume::StepIn,
            "stepOut" => Resume::StepOut,
            _ => return None,
        })
    }
}

pub struct Stops {
    client: Client,
    coordinates: Coordinates,
    requests: Receiver<Request>,
    is_stopped: Arc<AtomicBool>,
    /// Whether the next stop is the one that `stopOnEntry` asked for.
    is_at_entry: bool,
    references: References,
}

impl Debugger for Stops {
    fn stopped(&mut self, stop: &mut Stop) -> Resume {
        if let Err(TryRecvError::Disconnected) = self.requests.try_recv() {
            return Resume::Interrupt;
        }
        self.is_stopped.store(true, Ordering::Release);
        self.announce(stop);
        let resume = loop {
            let Ok(request) = self.requests.recv() else { break Resume::Interrupt };
            let answer = self.answer(&request, stop);
            self.client.respond(&request, answer);
            if let Some(resume) = request.resumption() {
                break resume;
            }
        };
        self.references.clear();
        resume
    }

    fn log(&mut self, message: &str) {
        let _ = self.client.show(OutputEventCategory::Console, format!("{message}\n"));
    }
}

impl Stops {
    pub fn new(
        client: Client,
        coordinates: Coordinates,
        requests: Receiver<Request>,
        is_stopped: Arc<AtomicBool>,
        is_at_entry: bool,
    ) -> Stops {
        Stops {
            client,
            coordinates,
            requests,
            is_stopped,
            is_at_entry,
            references: References::default(),
        }
    }

    fn announce(&mut self, stop: &mut Stop) {
        let is_at_entry = std::mem::take(&mut self.is_at_entry);
        let (reason, breakpoint, text) = match stop.reason() {
            Reason::Breakpoint(id) => (StoppedEventReason::Breakpoint, Some(*id), None),
            Reason::BadCondition(id, error) => {
                let text = format!("The breakpoint's condition failed: {}", describe::error(error));
                self.log(&text);
                (StoppedEventReason::Breakpoint, Some(*id), Some(text))
            }
            Reason::Error { error, .. } => {
                (StoppedEventReason::Exception, None, Some(describe::error(error)))
            }
            Reason::Pause if is_at_entry => (StoppedEventReason::Entry, None, None),
            Reason::Pause => (StoppedEventReason::Pause, None, None),
            _ => (StoppedEventReason::Step, None, None),
        };
        let fiber = stop.innermost_frame().map_or(FiberId::MAIN, |frame| frame.id().fiber);
        self.client.tell(Event::Stopped(StoppedEventBody {
            reason,
            description: None,
            thread_id: Some(fiber.0.into()),
            preserve_focus_hint: None,
            text,
            all_threads_stopped: Some(true),
            hit_breakpoint_ids: breakpoint.map(|id| vec![id.0.into()]),
        }));
    }

    fn answer(&mut self, request: &Request, stop: &mut Stop) -> Answer {
        match &*request.command {
            "threads" => threads(stop),
            "stackTrace" => self.stack_trace(stop, &request.arguments()?),
            "scopes" => self.references.scopes(stop, &request.arguments()?),
            "variables" => self.references.variables(stop, &request.arguments()?),
            "setVariable" => self.references.set_variable(stop, request.arguments()?),
            "evaluate" => self.references.evaluate(stop, &request.arguments()?),
            "exceptionInfo" => exception_info(stop),
            "continue" => answer(ContinueResponse { all_threads_continued: Some(true) }),
            _ => Ok(Json::Null),
        }
    }

    fn stack_trace(&mut self, stop: &mut Stop, arguments: &StackTraceArguments) -> Answer {
        let fiber =
            FiberId(arguments.thread_id.try_into().ok().context("There is no such thread.")?);
        let frames = stop.frames(fiber, page(arguments.start_frame, arguments.levels))?;
        let frames = frames.iter().map(|frame| {
            let (line, column) =
                frame.location().map_or((0, 0), |at| self.coordinates.for_editor(at));
            let source = Some(source_named(frame.file())).filter(|source| source.path.is_some());
            let (id, name) = (self.references.add_frame(frame.id()), frame.name().to_owned());
            StackFrame { id, name, source, line, column, ..StackFrame::default() }
        });
        let total_frames = Some(stop.frame_count(fiber)? as i64);
        answer(StackTraceResponse { stack_frames: frames.collect(), total_frames })
    }
}

fn threads(stop: &mut Stop) -> Answer {
    let mut fibers = stop.fibers()?;
    fibers.sort_by_key(|fiber| fiber.id);
    let thread = |fiber: cheney_vm::debug::Fiber| Thread {
        id: fiber.id.0.into(),
        name: describe::fiber(stop, fiber),
    };
    answer(ThreadsResponse { threads: fibers.into_iter().map(thread).collect() })
}

fn exception_info(stop: &mut Stop) -> Answer {
    let Reason::Error { error, is_caught } = stop.reason() else {
        bail!("The program has not stopped at an error.");
    };
    let (name, break_mode) = match is_caught {
        true => ("Caught error", ExceptionBreakMode::Always),
        false => ("Uncaught error", ExceptionBreakMode::Unhandled),
    };
    let description = Some(describe::error(error));
    answer(ExceptionInfoResponse {
        exception_id: name.to_owned(),
        description,
        break_mode,
        details: None,
    })
}
