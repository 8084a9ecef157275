//! Input that no compiler would make, and hosts that misbehave.

mod checksum;
mod costs;
mod damaged;
mod generate;
mod generated;
mod handlers;
mod handwritten;
mod hints;
mod outcome;
mod relay;
mod retention;
mod saved;
mod states;
mod unwinding;
