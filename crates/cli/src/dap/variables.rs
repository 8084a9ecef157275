//! The requests for variables and values, and the numbers by which an editor refers to them.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use cheney_vm::Value;
use cheney_vm::debug::{FrameId, Reason, Scope, Stop, Variable};
use emmy_dap_types::requests::{
    EvaluateArguments, ScopesArguments, SetVariableArguments, VariablesArguments,
};
use emmy_dap_types::responses::{
    EvaluateResponse, ScopesResponse, SetVariableResponse, VariablesResponse,
};
use emmy_dap_types::types::{
    self as dap, EvaluateArgumentsContext, ScopePresentationhint, VariablesArgumentsFilter,
};

use super::client::{Answer, answer};
use crate::debug::describe;

/// The most frames or parts that one response holds, for an editor that doesn't ask for pages.
const MAX_PAGE: usize = 10_000;

/// What the editor can refer to during this stop. No number is used again soon, so that one from an
/// earlier stop is refused.
#[derive(Default)]
pub struct References {
    /// How many numbers earlier stops have used.
    used: usize,
    /// Each has the frame in which a new value for one of its variables is evaluated.
    targets: Vec<(FrameId, Target)>,
    /// The variables that the editor has been given, by their parent's number and their name.
    given: HashMap<(i64, String), Variable>,
}

#[derive(Clone)]
enum Target {
    Frame,
    Scope(Scope),
    Value(Value),
}

/// The positions that a request asks for. A `count` of 0 means all.
pub fn page(start: Option<i64>, count: Option<i64>) -> Range<usize> {
    let natural = |number: Option<i64>| number.and_then(|number| usize::try_from(number).ok());
    let start = natural(start).unwrap_or(0);
    let count =
        natural(count).filter(|&count| count > 0).map_or(MAX_PAGE, |count| count.min(MAX_PAGE));
    start..start.saturating_add(count)
}

impl References {
    /// Lets go of the values, so that the program's garbage stays garbage.
    pub fn clear(&mut self) {
        // The protocol's numbers must fit in 31 bits.
        let used = (self.used + self.targets.len()) % (1 << 30);
        *self = References { used, ..References::default() };
    }

    pub fn add_frame(&mut self, frame: FrameId) -> i64 {
        self.add(frame, Target::Frame)
    }

    fn add(&mut self, frame: FrameId, target: Target) -> i64 {
        self.targets.push((frame, target));
        (self.used + self.targets.len()) as i64
    }

    fn get(&self, number: i64) -> Result<(FrameId, Target)> {
        let index =
            usize::try_from(number).ok().and_then(|number| number.checked_sub(self.used + 1));
        let found = index.and_then(|index| self.targets.get(index));
        found.cloned().with_context(|| format!("Nothing has the number {number} at this stop."))
    }

    pub fn scopes(&mut self, stop: &mut Stop, arguments: &ScopesArguments) -> Answer {
        let (frame, _) = self.get(arguments.frame_id)?;
        let has_captures = !stop.variables(frame, Scope::Captures)?.is_empty();
        let mut targets = vec![("Locals", Target::Scope(Scope::Locals))];
        targets.extend(has_captures.then_some(("Captures", Target::Scope(Scope::Captures))));
        targets.push(("Globals", Target::Scope(Scope::Globals)));
        if let Reason::Error { error, .. } = stop.reason()
            && let Some(thrown) = error.thrown()
            && stop.count_children(&thrown)?.count > 0
        {
            targets.push(("Thrown", Target::Value(thrown)));
        }
        let scopes = targets.into_iter().map(|(name, target)| dap::Scope {
            name: name.to_owned(),
            presentation_hint: matches!(target, Target::Scope(Scope::Locals))
                .then_some(ScopePresentationhint::Locals),
            variables_reference: self.add(frame, target),
            ..dap::Scope::default()
        });
        answer(ScopesResponse { scopes: scopes.collect() })
    }

    pub fn variables(&mut self, stop: &mut Stop, arguments: &VariablesArguments) -> Answer {
        let (parent, range) =
            (arguments.variables_reference, page(arguments.start, arguments.count));
        let (frame, target) = self.get(parent)?;
        let is_wanted = |are_indexed: bool| match arguments.filter {
            Some(VariablesArgumentsFilter::Indexed) => are_indexed,
            Some(VariablesArgumentsFilter::Named) => !are_indexed,
            None => true,
        };
        let found = match target {
            Target::Frame => bail!("That is a frame, whose scopes have the variables."),
            Target::Scope(scope) if is_wanted(false) => stop
                .variables(frame, scope)?
                .into_iter()
                .take(range.end)
                .skip(range.start)
                .collect(),
            Target::Value(value) if is_wanted(stop.count_children(&value)?.are_indexed) => {
                stop.children(&value, range)?
            }
            _ => Vec::new(),
        };
        let mut variables = Vec::with_capacity(found.len());
        for variable in found {
            let name = variable.name().to_owned();
            variables.push(dap::Variable {
                name: name.clone(),
                ..self.describe(stop, frame, variable.value())?
            });
            self.given.insert((parent, name), variable);
        }
        answer(VariablesResponse { variables })
    }

    pub fn set_variable(&mut self, stop: &mut Stop, arguments: SetVariableArguments) -> Answer {
        let (frame, _) = self.get(arguments.variables_reference)?;
        let variable = self.given.get(&(arguments.variables_reference, arguments.name));
        let variable = variable.context("No variable of that name has been listed there.")?;
        let value = stop.evaluate(frame, &arguments.value)?;
        stop.assign(variable, &value)?;
        let shown = self.describe(stop, frame, &value)?;
        answer(SetVariableResponse {
            value: shown.value,
            type_field: shown.type_field,
            variables_reference: Some(shown.variables_reference),
            named_variables: None,
            indexed_variables: shown.indexed_variables.map(|count| count as i32),
        })
    }

    pub fn evaluate(&mut self, stop: &mut Stop, arguments: &EvaluateArguments) -> Answer {
        let frame = match arguments.frame_id {
            Some(number) => self.get(number)?.0,
            None => stop.innermost_frame()?.id(),
        };
        let value = stop.evaluate(frame, &arguments.expression)?;
        let shown = self.describe(stop, frame, &value)?;
        let has_room = matches!(
            arguments.context,
            Some(EvaluateArgumentsContext::Repl | EvaluateArgumentsContext::Clipboard)
        );
        answer(EvaluateResponse {
            result: if has_room { describe::in_full(stop, &value) } else { shown.value },
            type_field: shown.type_field,
            variables_reference: shown.variables_reference,
            indexed_variables: shown.indexed_variables,
            ..EvaluateResponse::default()
        })
    }

    /// Describes `value`, as a variable with no name. If it has parts, it gets a number.
    fn describe(
        &mut self,
        stop: &mut Stop,
        frame: FrameId,
        value: &Value,
    ) -> Result<dap::Variable> {
        let children = stop.count_children(value)?;
        let count = children.count.min(i32::MAX as usize) as i64;
        Ok(dap::Variable {
            value: describe::briefly(stop, value),
            type_field: Some(stop.context().type_name(value)?.to_owned()),
            variables_reference: if count > 0 {
                self.add(frame, Target::Value(value.clone()))
            } else {
                0
            },
            indexed_variables: children.are_indexed.then_some(count),
            ..dap::Variable::default()
        })
    }
}
