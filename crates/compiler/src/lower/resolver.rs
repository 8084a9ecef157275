//! Ties each name to its variable, and notes which variables are captured or assigned.

use cheney_syntax::{Symbol, TokenId};

use crate::arena::Arena;
use crate::tree::{Local, LocalId, Role, Variable};

#[derive(Clone, Copy)]
pub enum Scope {
    Block,
    Loop,
    Function(Role),
    Class {
        inherits: bool,
    },
    /// A body whose heading had an error. It may have been anything, so anything is allowed.
    Unknown,
}

/// What surrounds a piece of code, and so what it may do.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub function: Option<Role>,
    pub in_class: bool,
    pub in_subclass: bool,
    pub in_loop: bool,
    function_depth: u32,
}

/// A local variable that is in scope.
struct Declaration {
    local: LocalId,
    function_depth: u32,
    initialized: bool,
    /// The declaration that its name meant before.
    shadows: Option<u32>,
}

pub struct Resolver {
    pub locals: Arena<Local>,
    pub context: Context,
    declarations: Vec<Declaration>,
    /// For each symbol, the declaration that it means now.
    innermost: Vec<Option<u32>>,
    /// For each open scope, the count of declarations and the context outside it.
    scopes: Vec<(usize, Context)>,
}

impl Resolver {
    pub fn new(symbol_count: usize) -> Self {
        Self {
            locals: Arena::default(),
            context: Context::default(),
            declarations: Vec::new(),
            innermost: vec![None; symbol_count],
            scopes: Vec::new(),
        }
    }

    /// The number of open scopes. Variables declared at 0 are global.
    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    pub fn begin(&mut self, scope: Scope) {
        self.scopes.push((self.declarations.len(), self.context));
        let context = &mut self.context;
        match scope {
            Scope::Block => {}
            Scope::Loop => context.in_loop = true,
            Scope::Function(role) => {
                context.function = Some(role);
                context.in_loop = false;
                context.function_depth += 1;
            }
            Scope::Class { inherits } => {
                context.in_class = true;
                context.in_subclass = inherits;
            }
            Scope::Unknown => {
                *context = Context {
                    function: Some(Role::Method),
                    in_class: true,
                    in_subclass: true,
                    in_loop: true,
                    function_depth: context.function_depth + 1,
                };
            }
        }
    }

    /// Closes the innermost scope.
    pub fn end(&mut self) {
        let (outside, context) = self.scopes.pop().expect("a scope is open");
        self.context = context;
        for declaration in self.declarations.drain(outside..).rev() {
            let local = &self.locals[declaration.local];
            self.innermost[local.name.index()] = declaration.shadows;
        }
    }

    /// Whether the innermost scope already has a variable with this name.
    pub fn is_taken(&self, name: Symbol) -> bool {
        let pair = self.innermost[name.index()].zip(self.scopes.last());
        pair.is_some_and(|(declaration, &(outside, _))| declaration as usize >= outside)
    }

    /// Adds a variable to the innermost scope. It has no value until [`Self::initialize`].
    pub fn declare(&mut self, name: Symbol, token: TokenId) -> LocalId {
        let local = self.locals.add(Local {
            name,
            token,
            assigned: false,
            captured: false,
            captured_early: false,
        });
        let index = self.declarations.len() as u32;
        self.declarations.push(Declaration {
            local,
            function_depth: self.context.function_depth,
            initialized: false,
            shadows: self.innermost[name.index()].replace(index),
        });
        local
    }

    /// Notes that the variables of the innermost scope's latest declaration now have their values.
    pub fn initialize(&mut self) {
        let outside = self.scopes.last().map_or(0, |&(outside, _)| outside);
        let latest = self.declarations[outside..].iter_mut().rev();
        for declaration in latest.take_while(|declaration| !declaration.initialized) {
            declaration.initialized = true;
        }
    }

    /// The variable that a name means here, or `None` if it would be read in its own initialiser.
    pub fn resolve(&mut self, name: Symbol) -> Option<Variable> {
        let Some(index) = self.innermost[name.index()] else {
            return Some(Variable::Global(name));
        };
        let declaration = &self.declarations[index as usize];
        if declaration.function_depth < self.context.function_depth {
            let local = &mut self.locals[declaration.local];
            local.captured = true;
            local.captured_early |= !declaration.initialized;
        } else if !declaration.initialized {
            return None;
        }
        Some(Variable::Local(declaration.local))
    }
}
