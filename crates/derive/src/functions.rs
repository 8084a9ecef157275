//! `#[members]`: the functions of an `impl` block.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ImplItem, ImplItemFn, ItemImpl, ReceiverKind, Result, Type};

use crate::names::{claim, help, script_name};
use crate::object::members;
use crate::options::{Options, is_ours};
use crate::signature::Function;

const OPTIONS: &[&str] =
    &["name = \"name\"", "getter", "setter", "constructor", "operator = Add", "skip"];

/// What a function is to scripts.
enum Role<'a> {
    Method,
    Getter,
    Setter,
    Constructor,
    Operator(&'a Expr),
}

/// What the functions add to the type's definition.
#[derive(Default)]
struct Definition {
    calls: TokenStream,
    claims: TokenStream,
}

/// Takes the `host` attributes out of `block`, and gives the items that go beside it.
pub fn expand(arguments: TokenStream, block: &mut ItemImpl) -> Result<TokenStream> {
    let written = block.clone();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            function.attrs.retain(|attribute| !is_ours(attribute));
        }
    }
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "a type's options go in its own `#[host(...)]`"));
    }
    if let Some((path, _)) = &written.trait_ {
        let message = "`#[members]` goes on the type's own `impl` block, and not on a trait's";
        return Err(Error::new_spanned(path, message));
    }
    if let Type::Path(own) = &*written.self_ty
        && let Some(last) = own.path.segments.last().filter(|last| !last.arguments.is_none())
        && written.generics.params.is_empty()
    {
        let message = "`#[members]` must be as generic as its type, as in `impl<T> Grid<T>`";
        return Err(Error::new_spanned(&last.arguments, message));
    }
    let mut definition = Definition::default();
    for item in &written.items {
        if let ImplItem::Fn(function) = item {
            definition.add(function)?;
        }
    }
    let Definition { calls, claims } = definition;
    let (own, (generics, _, bounds)) = (&written.self_ty, written.generics.split_for_impl());
    let check = quote_spanned!(own.span()=> ::cheney_vm::derived::is_derived::<Self>(););
    Ok(quote! {
        impl #generics #own #bounds {
            #claims

            #[allow(unused_variables, clippy::redundant_closure)]
            pub(crate) fn script_members(members: &mut ::cheney_vm::Members<Self>, type_help: &str) {
                #check
                #calls
            }
        }
    })
}

impl Definition {
    fn add(&mut self, item: &ImplItemFn) -> Result<()> {
        let options = Options::parse(&item.attrs, OPTIONS)?;
        let Some(role) = role_of(item, &options)? else { return Ok(()) };
        let function = Function::of(&item.sig)?;
        check_parameters(&role, item, &function)?;
        let (members, span, help) = (members(), item.sig.ident.span(), help(&item.attrs));
        let name = options.name()?.unwrap_or_else(|| default_name(&role, item));
        let conditions: Vec<&Attribute> =
            item.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
        let (checks, body, parameters) =
            (function.checks(), function.body()?, function.parameters());
        let call = match role {
            Role::Method => {
                let signature = format!("{name}({})", parameters.join(", "));
                quote_spanned!(span=> #members.method(#name, #body).describe(#signature, #help))
            }
            Role::Getter => {
                quote_spanned!(span=> #members.getter(#name, #body).describe(#name, #help))
            }
            // A property's help is its getter's, unless the setter has some.
            Role::Setter if help.is_empty() => quote_spanned!(span=> #members.setter(#name, #body)),
            Role::Setter => {
                quote_spanned!(span=> #members.setter(#name, #body).describe(#name, #help))
            }
            Role::Operator(operator) => {
                quote_spanned!(span=> #members.operator(::cheney_vm::Operator::#operator, #body))
            }
            Role::Constructor => {
                let list = parameters.join(", ");
                let add = quote_spanned!(span=> #members.constructor(#body));
                quote!(::cheney_vm::derived::describe_constructor(#add, #list, type_help, #help))
            }
        };
        self.calls.extend(quote!(#(#conditions)* { #checks #call; }));
        if let Role::Method | Role::Getter | Role::Setter = role {
            let claim = claim(&name, matches!(role, Role::Setter), span);
            self.claims.extend(quote!(#(#conditions)* #claim));
        }
        Ok(())
    }
}

/// A function that is skipped has no role.
fn role_of<'a>(item: &ImplItemFn, options: &'a Options) -> Result<Option<Role<'a>>> {
    let operator = options.value("operator").map(Role::Operator);
    let roles = [
        ("getter", Some(Role::Getter)),
        ("setter", Some(Role::Setter)),
        ("constructor", Some(Role::Constructor)),
        ("operator", operator),
        ("skip", None),
    ];
    let mut given = roles.into_iter().filter_map(|(name, role)| Some((options.span(name)?, role)));
    let role = match (given.next(), given.next()) {
        (_, Some((span, _))) => {
            return Err(Error::new(span, "a function can be only one of these"));
        }
        (Some((_, role)), None) => role,
        (None, None) if item.sig.ident == "new" && item.sig.receiver().is_none() => {
            Some(Role::Constructor)
        }
        (None, None) => Some(Role::Method),
    };
    match (&role, options.span("name")) {
        (None | Some(Role::Constructor | Role::Operator(_)), Some(span)) => {
            Err(Error::new(span, "only a method or a property has a name"))
        }
        _ => Ok(role),
    }
}

fn check_parameters(role: &Role, item: &ImplItemFn, function: &Function) -> Result<()> {
    let refuse = |span: Span, message| Err(Error::new(span, message));
    let name = item.sig.ident.span();
    match (role, item.sig.receiver(), function.parameters().len()) {
        (Role::Constructor, Some(receiver), _) => {
            refuse(receiver.self_token.span, "a constructor has no `self`")
        }
        (Role::Method | Role::Getter | Role::Setter, None, _) => refuse(
            name,
            "this has no `self`, so it needs `#[host(constructor)]`, `#[host(operator = ...)]` or `#[host(skip)]`",
        ),
        (Role::Getter, _, 1..) => refuse(name, "a getter takes no argument"),
        (Role::Setter, _, 0 | 2..) => refuse(name, "a setter takes one argument"),
        (Role::Setter, Some(receiver), _) if matches!(receiver.kind, ReceiverKind::Value) => {
            refuse(receiver.self_token.span, "this would change only a copy; take `&mut self`")
        }
        _ => Ok(()),
    }
}

fn default_name(role: &Role, item: &ImplItemFn) -> String {
    let own = &item.sig.ident;
    match (role, own.to_string().strip_prefix("set_")) {
        (Role::Setter, Some(property)) => heck::ToLowerCamelCase::to_lower_camel_case(property),
        _ => script_name(own),
    }
}
