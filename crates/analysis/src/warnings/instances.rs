//! Members that an instance lacks, and fields that are stored under a misspelt name.
//!
//! Any code may add a field, and any subclass a method. So a member is known to be missing only if
//! all such code is in sight, or if its name is one letter from a member that the class does have.

use cheney_syntax::{Node, NodeKind, TokenId, TokenKind};

use super::Check;
use crate::classes::Base;
use crate::members::Target;
use crate::program::{ClassId, Program, Site};
use crate::resolve::{assignment_to, is_argument_of};
use crate::value::Type;

/// How many of a class's members are compared with a name, which keeps checking linear.
const MAX_COMPARISONS: usize = 1000;

/// For each class, whether the program makes instances of it or of a subclass, or passes such a
/// class on. Otherwise it may be there only for unseen code to inherit from.
pub(super) fn used_classes(program: &Program) -> Vec<bool> {
    let mut is_used = vec![false; program.classes.len()];
    for file in program.files().map(|id| &program[id]) {
        for node in file.source.tree.nodes() {
            if let Type::Class(class) = file.value(node).of
                && matches!(node.kind(), NodeKind::Variable | NodeKind::Property)
                && !only_names_class(node)
            {
                program.lineage(class).for_each(|class| is_used[class.index()] = true);
            }
        }
    }
    is_used
}

/// Whether a class is named where that can make no instance of it.
fn only_names_class(node: Node) -> bool {
    let is_heading = |parent: Node| matches!(parent.kind(), NodeKind::Class | NodeKind::Catch);
    node.parent().is_some_and(is_heading) || is_argument_of("isInstance", node)
}

impl<'a> Check<'_, 'a> {
    /// Checks a property, or `super.name`.
    pub(super) fn instance_member(&mut self, node: Node<'a>, token: TokenId) {
        let program = self.program;
        let receiver = program.receiver(Site { file: self.id, node }).sure_type();
        let Some(class) = receiver.instance_class() else { return };
        let name = self.text(token);
        if let Some((TokenKind::Equal, _)) = assignment_to(node) {
            return self.misspelt_store(node, class, name);
        }
        let is_super = node.kind() == NodeKind::Super;
        if program[class].has_unknown_base()
            || program.methods(receiver, name).next().is_some()
            || (!is_super && self.may_have_other(class, name))
            || (name == "init" && program[class].base != Base::Nothing)
            || self.may_expect_error(node)
        {
            return;
        }
        let is_call =
            is_super || node.next_sibling().is_some_and(|it| it.kind() == NodeKind::Arguments);
        let sees_subclasses =
            matches!(receiver, Type::Instance(_)) || self.used_classes[class.index()];
        let is_same_kind = |member| matches!(member, Target::Method(_)) == is_call;
        if !(sees_subclasses && (is_call || program.is_closed))
            && self.near_member(class, name, is_same_kind).is_none()
        {
            return;
        }
        self.warn(token, |check| {
            let class = program[class].name;
            let message = match is_call {
                true => format!("{class} has no method '{name}'."),
                false => format!("Nothing stores the field '{name}' of {class}."),
            };
            (message, check.nearest_member(receiver, name))
        });
    }

    /// Whether an instance may have a member of this name besides the methods of its own line.
    pub(super) fn may_have_other(&self, class: ClassId, name: &str) -> bool {
        let program = self.program;
        program.summary.field(Some(program[class].family), name).is_some()
            || program.summary.field(None, name).is_some()
            || program.stray_methods.contains(name)
            || program.member_names.tested.contains(name)
            || program.environment.member(program.base_type(class), name).is_some()
    }

    /// A field that is never read may still be shown, saved or compared. So its store is suspect only
    /// outside `init`, and one letter from a field that `init` does store.
    fn misspelt_store(&mut self, node: Node<'a>, class: ClassId, name: &'a str) {
        let program = self.program;
        let names = &program.member_names;
        let is_initialised =
            |member| matches!(member, Target::Field(store) if program.is_in_initializer(store));
        if names.reads.contains(name) || names.tested.contains(name) {
            return;
        }
        let Some(near) = self.near_member(class, name, is_initialised) else { return };
        let mut members = program.instance_members(class).take(MAX_COMPARISONS);
        if !members.any(|member| is_initialised(member) && program.name_of(member) == name) {
            self.warn(node.token(), |_| {
                let message = format!("The field '{name}' is stored, but never read.");
                (message, Some(format!("Did you mean '{near}'?")))
            });
        }
    }

    fn near_member(
        &self,
        class: ClassId,
        name: &str,
        is_wanted: impl Fn(Target<'a>) -> bool,
    ) -> Option<&'a str> {
        let members = self.program.instance_members(class).take(MAX_COMPARISONS);
        let names = members.filter(|&member| is_wanted(member)).map(|it| self.program.name_of(it));
        names.filter(|other| is_slip(name, other)).min()
    }
}

/// Whether `name` is one slip of the fingers from `other`. Names are often one letter apart on
/// purpose, as `x` and `y`, `minX` and `minY`, `row1` and `row2`, or `item` and `items` are.
fn is_slip(name: &str, other: &str) -> bool {
    if name.len().abs_diff(other.len()) > 1
        || other.len() < 3
        || strsim::osa_distance(name, other) != 1
    {
        return false;
    }
    let (shorter, longer) = if name.len() < other.len() { (name, other) } else { (other, name) };
    let differences =
        shorter.chars().zip(longer.chars()).filter(|(one, other)| one != other).count();
    match longer.strip_prefix(shorter) {
        // A last letter that is doubled or left single is a slip, as in `ad` for `add`.
        Some(extra) => shorter.ends_with(extra),
        None if name.len() == other.len() && differences == 1 => {
            name.len() > 4
                && name.chars().next() == other.chars().next()
                && name.chars().last() == other.chars().last()
        }
        None => name.chars().next() == other.chars().next(),
    }
}
