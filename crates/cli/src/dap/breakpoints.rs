//! The requests that set breakpoints.

use std::collections::HashMap;

use anyhow::{Context, Result};
use cheney_vm::debug::{Breakpoint, BreakpointId, ErrorStops};
use emmy_dap_types::requests::{
    BreakpointLocationsArguments, SetBreakpointsArguments, SetExceptionBreakpointsArguments,
    SetFunctionBreakpointsArguments,
};
use emmy_dap_types::responses::{BreakpointLocationsResponse, SetBreakpointsResponse};
use emmy_dap_types::types::{self as dap, ExceptionBreakpointsFilter, Source};

use super::client::{Answer, answer};
use super::coordinates::Coordinates;
use super::debuggee::Debuggee;
use crate::debug::describe::file_at;

const UNCAUGHT: &str = "uncaught";
const ALL: &str = "all";

/// The breakpoints that have been set. A request replaces all those of its group.
#[derive(Default)]
pub struct Breakpoints(HashMap<Group, Vec<BreakpointId>>);

#[derive(PartialEq, Eq, Hash)]
enum Group {
    /// Those of a path, as the editor writes it.
    File(Option<String>),
    Functions,
}

impl Breakpoints {
    pub fn set_in_file(
        &mut self,
        debuggee: &Debuggee,
        coordinates: Coordinates,
        arguments: SetBreakpointsArguments,
    ) -> Answer {
        let file = file_of(debuggee, &arguments.source);
        let wanted = arguments.breakpoints.unwrap_or_default().into_iter().map(|wanted| {
            let (name, text) = file.context("The program does not import this file.")?;
            let line = coordinates.line_for_vm(wanted.line);
            let breakpoint = match wanted.column {
                Some(column) => {
                    Breakpoint::statement(name, line, coordinates.column_for_vm(text, line, column))
                }
                None => Breakpoint::line(name, line),
            };
            let breakpoint =
                given(wanted.log_message).into_iter().fold(breakpoint, Breakpoint::logging);
            with_conditions(breakpoint, wanted.condition, wanted.hit_condition)
        });
        self.replace(Group::File(arguments.source.path), wanted, debuggee, coordinates)
    }

    pub fn set_on_functions(
        &mut self,
        debuggee: &Debuggee,
        coordinates: Coordinates,
        arguments: SetFunctionBreakpointsArguments,
    ) -> Answer {
        let wanted = arguments.breakpoints.into_iter().map(|wanted| {
            with_conditions(
                Breakpoint::function(wanted.name),
                wanted.condition,
                wanted.hit_condition,
            )
        });
        self.replace(Group::Functions, wanted, debuggee, coordinates)
    }

    fn replace(
        &mut self,
        group: Group,
        wanted: impl Iterator<Item = Result<Breakpoint>>,
        debuggee: &Debuggee,
        coordinates: Coordinates,
    ) -> Answer {
        let ids = self.0.entry(group).or_default();
        // The old ones go last, so that a running program can't slip past one that is in both sets.
        let replaced = std::mem::take(ids);
        let add = |breakpoint: Result<Breakpoint>| {
            let breakpoint = breakpoint?;
            let control =
                debuggee.control.as_ref().context("The program runs without debugging.")?;
            let location =
                debuggee.program.locate(&breakpoint).context("There is no such place to stop.")?;
            let (id, (line, column)) = (control.add(breakpoint), coordinates.for_editor(&location));
            ids.push(id);
            let (id, line, column) = (Some(id.0.into()), Some(line), Some(column));
            Ok(dap::Breakpoint { id, verified: true, line, column, ..Default::default() })
        };
        let refused = |why: anyhow::Error| dap::Breakpoint {
            message: Some(why.to_string()),
            ..Default::default()
        };
        let breakpoints = wanted.map(add).map(|added| added.unwrap_or_else(refused)).collect();
        if let Some(control) = &debuggee.control {
            replaced.into_iter().for_each(|id| _ = control.remove(id));
        }
        answer(SetBreakpointsResponse { breakpoints })
    }
}

/// The name and the text of the program's file that `source` stands for.
fn file_of<'d>(debuggee: &'d Debuggee, source: &Source) -> Option<(&'d str, Option<&'d str>)> {
    let name = file_at(&debuggee.program, source.path.as_ref()?.as_ref())?;
    debuggee.program.files().find(|&(other, _)| other == name)
}

/// Some editors send an empty text for one that the user has not given.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn with_conditions(
    breakpoint: Breakpoint,
    condition: Option<String>,
    hits: Option<String>,
) -> Result<Breakpoint> {
    let breakpoint = given(condition).into_iter().fold(breakpoint, Breakpoint::when);
    let Some(hits) = given(hits) else { return Ok(breakpoint) };
    let first = hits.trim().trim_start_matches(">=").trim_start().parse::<u64>().ok();
    let first = first
        .context("A hit count must be a number, such as 5 for the fifth hit and later ones.")?;
    Ok(breakpoint.ignoring(first.saturating_sub(1)))
}

pub fn error_filters() -> Vec<ExceptionBreakpointsFilter> {
    let filter = |filter: &str, label: &str| ExceptionBreakpointsFilter {
        filter: filter.to_owned(),
        label: label.to_owned(),
        default: Some(filter == UNCAUGHT),
        ..Default::default()
    };
    vec![filter(UNCAUGHT, "Uncaught errors"), filter(ALL, "All errors")]
}

pub fn set_on_errors(debuggee: &Debuggee, arguments: &SetExceptionBreakpointsArguments) {
    let has = |wanted| arguments.filters.iter().any(|filter| filter == wanted);
    let errors = match (has(ALL), has(UNCAUGHT)) {
        (true, _) => ErrorStops::All,
        (false, true) => ErrorStops::Uncaught,
        (false, false) => ErrorStops::Never,
    };
    debuggee.control.iter().for_each(|control| control.stop_at_errors(errors));
}

/// The statements in a range, for an editor that offers a breakpoint at each one of a line.
pub fn locations(
    debuggee: &Debuggee,
    coordinates: Coordinates,
    range: &BreakpointLocationsArguments,
) -> Answer {
    let start = (range.line, range.column.unwrap_or(0));
    let end = (range.end_line.unwrap_or(range.line), range.end_column.unwrap_or(i64::MAX));
    let lines = coordinates.line_for_vm(start.0)..=coordinates.line_for_vm(end.0);
    let file = file_of(debuggee, &range.source);
    let statements = file.map(|(name, _)| debuggee.program.statements(name)).unwrap_or_default();
    let on_lines = statements.iter().filter(|statement| lines.contains(&statement.line()));
    let places = on_lines.map(|statement| coordinates.for_editor(statement));
    let breakpoints = places.filter(|place| (start..=end).contains(place)).map(|(line, column)| {
        dap::BreakpointLocation { line, column: Some(column), ..Default::default() }
    });
    answer(BreakpointLocationsResponse { breakpoints: breakpoints.collect() })
}
