//! Input that no compiler would make, and a native stack with no room to spare.

mod checksum;
mod costs;
mod damaged;
mod generate;
mod generated;
mod handlers;
mod handwritten;
mod native_stack;
mod outcome;
mod unwinding;
