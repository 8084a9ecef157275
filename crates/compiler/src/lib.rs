//! Compiles Lox source to Cheney's bytecode.
