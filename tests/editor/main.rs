//! The editor's services, with the library's real declarations.

mod completion;
mod diagnostics;
mod fixture;
mod navigation;
mod prefixes;
mod renaming;
