//! The places in a module at which a program can stop, and those that a breakpoint means.

use cheney_bytecode::{Function, FunctionKind, Module, Position, StatementStart, Verified};
use cheney_slots::{Code, Operation, OperationIndex};

use super::Target;

/// One statement of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub function: usize,
    pub start: StatementStart,
    /// Whether control can come here from another line, or by going round a loop. Steps and the
    /// breakpoints of a line pass over the other statements, so they stop once for each visit to it.
    pub begins_line: bool,
}

/// The places of each function of a module, in the order of their instructions.
#[derive(Default)]
pub(crate) struct Places(Vec<Vec<Place>>);

impl Places {
    pub fn of(program: &Verified, index: usize) -> Places {
        let module = &program.program().modules[index];
        let compiled = module.source.as_deref().and_then(cheney_compiler::statement_starts);
        let mut compiled = compiled.filter(|starts| starts.len() == module.functions.len());
        let functions = module.functions.iter().enumerate().map(|(function, code)| {
            let starts = match &mut compiled {
                Some(compiled) => std::mem::take(&mut compiled[function]),
                None => line_starts(code, program.depths(index, function)),
            };
            places_in(function, code, starts)
        });
        Places(functions.collect())
    }

    fn in_function(&self, function: usize) -> &[Place] {
        self.0.get(function).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = Place> {
        self.0.iter().flatten().copied()
    }

    pub fn starts(&self, function: usize) -> Vec<StatementStart> {
        self.in_function(function).iter().map(|place| place.start).collect()
    }

    /// The statement whose marker is the operation at `index` of a function's `code`, if it is a marker.
    pub fn at(&self, function: usize, code: &Code, index: OperationIndex) -> Option<Place> {
        let (places, instruction) = (self.in_function(function), code.site(index).offset);
        // A loop may share its first instruction with its body. Their markers are then neighbours.
        let operations = (0..=index.0).rev().map(OperationIndex);
        let markers = operations.take_while(|&index| {
            code.operation(index) == Operation::MARKER && code.site(index).offset == instruction
        });
        let first = places.partition_point(|place| place.start.instruction < instruction);
        places.get(first + markers.count().checked_sub(1)?).copied()
    }

    /// Where a breakpoint stops in `module`, whose places these are.
    pub fn resolve(&self, module: &Module, target: &Target) -> Vec<Place> {
        match *target {
            Target::Line { ref file, .. } if **file != *module.name => Vec::new(),
            Target::Line { line, column, .. } => {
                let at_column = column.and_then(|column| self.at_column(line, column));
                at_column.unwrap_or_else(|| self.on_line(line))
            }
            Target::Function(ref name) => {
                let firsts = self.0.iter().skip(1).filter_map(|places| places.first().copied());
                firsts.filter(|first| is_named(module, first.function, name)).collect()
            }
        }
    }

    fn on_line(&self, wanted: u32) -> Vec<Place> {
        let lines = self.all().map(|place| place.start.position.line);
        let line = lines.filter(|&line| line >= wanted).min();
        let is_on_line = |place: &Place| Some(place.start.position.line) == line;
        self.all().filter(|place| place.begins_line && is_on_line(place)).collect()
    }

    /// The last statement that starts on `line` at or before `column`. A loop's test may have two
    /// copies, and so two places.
    fn at_column(&self, line: u32, column: u32) -> Option<Vec<Place>> {
        let before = Position { line, column: 0 }..=Position { line, column };
        let positions = self.all().map(|place| place.start.position);
        let position = positions.filter(|position| before.contains(position)).max()?;
        Some(self.all().filter(|place| place.start.position == position).collect())
    }
}

/// Stands in for the statements of a function that has no source: wherever its line changes.
fn line_starts(function: &Function, depths: &[u16]) -> Vec<StatementStart> {
    let mut starts = Vec::<StatementStart>::new();
    for ((instruction, &position), &depth) in (0..).zip(&function.positions).zip(depths) {
        let is_new_line = starts.last().is_none_or(|last| last.position.line != position.line);
        if depth > 0 && is_new_line {
            starts.push(StatementStart { instruction, position });
        }
    }
    starts
}

fn places_in(function: usize, code: &Function, starts: Vec<StatementStart>) -> Vec<Place> {
    let mut places = Vec::<Place>::with_capacity(starts.len());
    for start in starts {
        let line_before = places.last().map(|before| before.start.position.line);
        let begins_line = line_before != Some(start.position.line);
        places.push(Place { function, start, begins_line });
    }
    let jumps = (0..).zip(&code.code).filter_map(|(from, jump)| Some((from, jump.target()?)));
    let throws = code.tries.iter().map(|range| (range.start, range.handler));
    for (from, to) in jumps.chain(throws) {
        let begun = places.partition_point(|place| place.start.instruction <= from);
        let line_left = places[..begun].last().map(|place| place.start.position.line);
        let reached = places.partition_point(|place| place.start.instruction < to);
        let next = places.get(reached).map(|place| place.start.instruction);
        for place in
            places[reached..].iter_mut().take_while(|place| Some(place.start.instruction) == next)
        {
            place.begins_line |= to <= from || line_left != Some(place.start.position.line);
        }
    }
    places
}

fn is_named(module: &Module, function: usize, name: &str) -> bool {
    let own = &*module.strings[module.functions[function].name as usize];
    own == name || (name.ends_with(own) && function_name(module, function) == name)
}

/// What a debugger calls a function: `script`, `<fn>`, its name, or `Class.method`.
pub(crate) fn function_name(module: &Module, index: usize) -> String {
    let function = &module.functions[index];
    let name = &*module.strings[function.name as usize];
    match function.kind {
        FunctionKind::Script => "script".to_owned(),
        FunctionKind::Method => {
            let class = module.class_of(index).expect("every method is in a class");
            format!("{}.{name}", module.strings[class.name as usize])
        }
        _ if name.is_empty() => "<fn>".to_owned(),
        _ => name.to_owned(),
    }
}
