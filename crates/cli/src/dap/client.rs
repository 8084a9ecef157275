//! The editor's requests, and the responses and events that go back to it.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use emmy_dap_types::events::{Event, OutputEventBody};
use emmy_dap_types::types::OutputEventCategory;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::wire;
use crate::debug::describe;

/// A request, whose arguments are read once its command is known. So one that is unknown or
/// malformed can still be answered.
#[derive(Deserialize)]
pub struct Request {
    seq: i64,
    pub command: String,
    #[serde(default)]
    arguments: Json,
}

impl Request {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.arguments)
            .with_context(|| format!("The arguments of '{}' are wrong", self.command))
    }
}

/// What a request gives: the body of its response, which is `null` if there is none.
pub type Answer = Result<Json>;

pub fn answer(body: impl Serialize) -> Answer {
    Ok(serde_json::to_value(body)?)
}

/// The way to the editor, which both threads share.
#[derive(Clone)]
pub struct Client(Arc<Mutex<Channel>>);

struct Channel {
    output: File,
    sent: i64,
}

impl Client {
    pub fn new(output: File) -> Client {
        Client(Arc::new(Mutex::new(Channel { output, sent: 0 })))
    }

    /// A failure to write is ignored here: the editor has gone, so its requests are about to end.
    pub fn respond(&self, request: &Request, answer: Answer) {
        let mut response = json!({
            "request_seq": request.seq,
            "command": request.command,
            "success": answer.is_ok(),
        });
        match answer {
            Ok(Json::Null) => {}
            Ok(body) => response["body"] = body,
            Err(error) => {
                response["message"] = describe::failure(&error).into();
                response["body"] = json!({});
            }
        }
        let _ = self.send("response", response);
    }

    /// Like [`Client::respond`], for an event.
    pub fn tell(&self, event: Event) {
        let _ = self.send_event(event);
    }

    /// Shows `text` in the editor's debug console.
    pub fn show(&self, category: OutputEventCategory, text: String) -> io::Result<()> {
        let body = OutputEventBody { category: Some(category), output: text, ..Default::default() };
        self.send_event(Event::Output(body))
    }

    fn send_event(&self, event: Event) -> io::Result<()> {
        self.send("event", serde_json::to_value(event)?)
    }

    fn send(&self, kind: &str, mut message: Json) -> io::Result<()> {
        let mut channel = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        channel.sent += 1;
        message["seq"] = channel.sent.into();
        message["type"] = kind.into();
        remove_nulls(&mut message);
        wire::write(&mut channel.output, &message.to_string())
    }
}

/// The protocol leaves an optional field out, and strict clients refuse a `null` in its place.
fn remove_nulls(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(remove_nulls),
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}
