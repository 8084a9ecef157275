//! Cheney's copying garbage collector, plain and generational.
