//! Tests, which live inside the crate so that they can go through the instruction table.

mod file;
mod generate;
mod manual;
mod properties;
mod text;
mod verifier;

use crate::{Error, Verified, assemble, decode, disassemble, encode};

/// A program that uses every directive and section.
const SAMPLE: &str = include_str!("sample.txt");

/// Assembles text in which `|` also separates lines.
fn assemble_lines(text: &str) -> Result<Verified, Error> {
    assemble(&text.replace('|', "\n"))
}

#[track_caller]
fn assert_refused(result: Result<Verified, Error>, cause: &str) -> Error {
    let error = result.expect_err(cause);
    assert!(error.message().contains(cause), "{error} lacks {cause:?}");
    error
}

#[track_caller]
fn assert_round_trips(program: &Verified) {
    let (bytes, listing) = (encode(program), disassemble(program));
    for result in [decode(&bytes), assemble(&listing)] {
        let again = result.unwrap_or_else(|error| panic!("{error}\n{listing}"));
        assert_eq!(encode(&again), bytes, "{listing}");
        // Unlike `==`, this holds for NaN and tells 0 from -0.
        assert_eq!(format!("{again:?}"), format!("{program:?}"));
    }
}
