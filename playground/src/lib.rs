//! The VM and its tracer as a WebAssembly module.
//!
//! An instance serves one request, which `site/machine.js` passes in as JSON. The program's output
//! and then the reply go out through `host`.

mod editing;
mod host;
mod reply;
mod request;

use std::panic;

use crate::host::Channel;
use crate::reply::Reply;
use crate::request::Request;

/// Fetches the host's request, carries it out, and sends the reply.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn serve() {
    // A panic ends in a trap, which by itself says nothing.
    panic::set_hook(Box::new(|info| Channel::Errors.send(format!("{info}\n").as_bytes())));
    let reply = match serde_json::from_slice::<Request>(&host::request()) {
        Ok(request) => request.serve(),
        Err(error) => Reply::wrong_usage(&error),
    };
    Channel::Reply.send(&serde_json::to_vec(&reply).expect("a reply is plain data"));
}
