//! The Debug Adapter Protocol's framing: JSON after a `Content-Length` header, on the standard streams.

use std::io::{self, BufRead, Read, Write};

use brolga_runtime::stdio;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Result};

const MAX_MESSAGE_BYTES: u64 = 16 << 20;
const MAX_HEADER_BYTES: u64 = 4 << 10;

#[derive(Deserialize)]
pub struct Request {
    pub seq: i64,
    pub command: String,
    #[serde(default = "create_empty_arguments")]
    pub arguments: Value,
}

fn create_empty_arguments() -> Value {
    json!({})
}

/// Reads one request. Returns `None` at end of file.
pub fn read_request(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let invalid = |reason: &str| io::Error::new(io::ErrorKind::InvalidData, reason);
    let (mut header, mut length) = (input.take(MAX_HEADER_BYTES), None);
    loop {
        let mut line = String::new();
        match header.read_line(&mut line)? {
            0 if header.limit() == MAX_HEADER_BYTES => return Ok(None),
            0 => return Err(invalid("a message's header does not end")),
            _ if line.trim().is_empty() => break,
            _ => {}
        }
        if let Some((_, value)) =
            line.split_once(':').filter(|(name, _)| name.eq_ignore_ascii_case("Content-Length"))
        {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let length = length.ok_or_else(|| invalid("a message has no Content-Length"))?;
    if length > MAX_MESSAGE_BYTES {
        return Err(invalid(&format!("a message is longer than {} MiB", MAX_MESSAGE_BYTES >> 20)));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    Ok(Some(serde_json::from_slice(&body)?))
}

#[derive(Default)]
pub struct MessageWriter {
    sequence_number: u64,
    /// Events to send after the response to the current request.
    events: Vec<Value>,
}

impl MessageWriter {
    pub fn queue_event(&mut self, event: &str, body: Value) {
        self.events.push(json!({"type": "event", "event": event, "body": body}));
    }

    /// Sends `event` immediately, before the pending response.
    pub fn send_event(&mut self, event: &str, body: Value) -> Result<()> {
        self.queue_event(event, body);
        self.send_events()
    }

    pub fn send_response(&mut self, request: &Request, body: Result<Value>) -> Result<()> {
        let mut response = match body {
            Ok(body) => json!({"success": true, "body": body}),
            Err(error) => json!({"success": false, "message": error.to_string()}),
        };
        response["type"] = "response".into();
        response["request_seq"] = request.seq.into();
        response["command"] = request.command.as_str().into();
        self.send_message(response)?;
        self.send_events()
    }

    pub fn send_events(&mut self) -> Result<()> {
        std::mem::take(&mut self.events).into_iter().try_for_each(|event| self.send_message(event))
    }

    fn send_message(&mut self, mut message: Value) -> Result<()> {
        self.sequence_number += 1;
        message["seq"] = self.sequence_number.into();
        let body = message.to_string();
        stdio::stdout()
            .write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .map_err(Error::io("write to the debugger's client"))
    }
}
