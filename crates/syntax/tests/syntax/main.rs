//! Tests of the parser through its public API. The compiler's tests pin the messages of errors.

mod invariants;
mod navigation;
mod shapes;
