//! Tests of the debugger, through the API by which a host attaches one.

mod breakpoints;
mod errors;
mod fibers;
mod fixture;
mod hosts;
mod steps;
mod variables;
