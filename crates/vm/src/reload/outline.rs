//! Matching the functions and classes of one version of a module with those of another.
//!
//! Each item is known by its path: its name, and the names of the functions and classes around it.
//! An anonymous function has no path, and adds nothing to the paths of the items in it. If two
//! items would have the same path, neither has one.

use cheney_bytecode::{Instruction, Module, Verified};
use foldhash::HashMap;

use crate::runtime::Name;
use crate::runtime::program::declarations::{Declaration, Kind, declarations};

/// A function or a class, by its index in its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Function(usize),
    Class(usize),
}

/// A number for a path, which means the same in all the outlines that share their [`Paths`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Path(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Within {
    /// The item is a global. Programs that share globals share these paths, whatever their files'
    /// names.
    Globals,
    /// The item is at the top level of a file, but is not a global.
    File(Name),
    Item(Path),
}

#[derive(Default)]
pub(super) struct Paths(HashMap<(Within, Name, bool), Path>);

impl Paths {
    fn of(&mut self, within: &Within, name: &Name, item: Item) -> Path {
        let (next, is_class) = (Path(self.0.len()), matches!(item, Item::Class(_)));
        *self.0.entry((within.clone(), name.clone(), is_class)).or_insert(next)
    }
}

pub(super) struct Outline {
    pub declarations: Vec<Declaration>,
    paths: HashMap<Item, Path>,
    /// The item at each path, or `None` if several items have that path.
    items: HashMap<Path, Option<Item>>,
    /// For each capture of an item, whether it is a box: a variable that can be assigned.
    boxed: HashMap<Item, Vec<bool>>,
}

/// The function or class that an instruction makes, and how many captures it takes.
pub(super) fn item_made_by(instruction: Instruction) -> Option<(Item, usize)> {
    match instruction {
        Instruction::Closure(index, count) => {
            Some((Item::Function(index as usize), count as usize))
        }
        Instruction::Class(index, count) | Instruction::Subclass(index, count) => {
            Some((Item::Class(index as usize), count as usize))
        }
        _ => None,
    }
}

impl Item {
    pub fn name(self, module: &Module) -> &Name {
        &module.strings[match self {
            Item::Function(index) => module.functions[index].name,
            Item::Class(index) => module.classes[index].name,
        } as usize]
    }

    /// The function itself, or the methods of the class, each with its shorter functions.
    fn functions(self, module: &Module) -> Vec<usize> {
        match self {
            Item::Function(index) => module.with_shorter(index).collect(),
            Item::Class(index) => {
                let methods = module.classes[index].methods.iter();
                methods.flat_map(|&method| module.with_shorter(method as usize)).collect()
            }
        }
    }

    /// The names of its captures, if the program has kept them.
    fn capture_names(self, module: &Module) -> Option<Vec<&Name>> {
        let first = self.functions(module).first().map(|&index| &module.functions[index]);
        let Some(function) = first else { return Some(Vec::new()) };
        let names = function.capture_names.iter().map(|&name| &module.strings[name as usize]);
        (names.len() == function.captures as usize).then(|| names.collect())
    }
}

impl Declaration {
    pub(super) fn item(&self) -> Option<Item> {
        match self.kind {
            Kind::Function(index) => Some(Item::Function(index)),
            Kind::Class(index) => Some(Item::Class(index)),
            Kind::Variable | Kind::Import(_) => None,
        }
    }
}

impl Outline {
    pub fn new(program: &Verified, index: usize, paths: &mut Paths) -> Outline {
        let module = &program.program().modules[index];
        let mut outline = Outline {
            declarations: declarations(program, index),
            paths: HashMap::default(),
            items: HashMap::default(),
            boxed: HashMap::default(),
        };
        // Of two globals with one name, the later counts.
        let globals: HashMap<_, _> =
            outline.declarations.iter().map(|it| (it.name.clone(), it.item())).collect();
        let mut found = vec![(Item::Function(0), Within::File(module.name.clone()))];
        outline.boxed.insert(Item::Function(0), Vec::new());

        let mut next = 0;
        while let Some((item, within)) = found.get(next).cloned() {
            for function in item.functions(module) {
                let mut within = within.clone();
                if let Item::Class(_) = item {
                    let method = Item::Function(function);
                    within = Within::Item(paths.of(&within, method.name(module), method));
                }
                let code = module.functions[function].code.iter();
                for (inner, count) in code.filter_map(|&instruction| item_made_by(instruction)) {
                    if outline.boxed.insert(inner, vec![false; count]).is_some() {
                        continue;
                    }
                    let name = inner.name(module);
                    let is_global = globals.get(name) == Some(&Some(inner));
                    let outer = if is_global { &Within::Globals } else { &within };
                    let path = (!name.is_empty()).then(|| paths.of(outer, name, inner));
                    if let Some(path) = path {
                        outline.paths.insert(inner, path);
                        outline
                            .items
                            .entry(path)
                            .and_modify(|it| *it = None)
                            .or_insert(Some(inner));
                    }
                    found.push((inner, path.map_or_else(|| within.clone(), Within::Item)));
                }
            }
            next += 1;
        }
        found.iter().rev().for_each(|&(item, _)| outline.find_boxed_captures(module, item));
        outline
    }

    /// Finds which captures of `item` are boxes. The items nested in it must have been done first,
    /// because it may use a capture only by passing it on to one of them.
    fn find_boxed_captures(&mut self, module: &Module, item: Item) {
        let mut boxed = self.boxed.remove(&item).unwrap_or_default();
        let mut mark = |capture: u32| boxed.get_mut(capture as usize).map(|it| *it = true);
        for function in item.functions(module) {
            let code = &module.functions[function].code;
            for (index, &instruction) in code.iter().enumerate() {
                use Instruction::{GetCapture, GetCaptureCell, SetCaptureCell};
                if let GetCaptureCell(capture) | SetCaptureCell(capture) = instruction {
                    mark(capture);
                }
                let inner = item_made_by(instruction).and_then(|(it, _)| self.boxed.get(&it));
                let handed = code[..index].iter().rev().zip(inner.into_iter().flatten().rev());
                for pair in handed {
                    if let (&GetCapture(capture), true) = pair {
                        mark(capture);
                    }
                }
            }
        }
        self.boxed.insert(item, boxed);
    }

    pub fn path(&self, item: Item) -> Option<Path> {
        self.paths.get(&item).copied().filter(|path| self.item(*path).is_some())
    }

    pub fn item(&self, path: Path) -> Option<Item> {
        self.items.get(&path).copied().flatten()
    }

    /// The names of an item's captures, and which of them are boxes. A closure or class can be
    /// given new code only if these match.
    pub fn captures<'a>(
        &'a self,
        module: &'a Module,
        item: Item,
    ) -> Option<(Vec<&'a Name>, &'a [bool])> {
        Some((item.capture_names(module)?, self.boxed.get(&item)?))
    }
}
