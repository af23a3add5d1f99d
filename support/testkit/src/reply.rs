//! One scripted reply: a well-behaved one in a word, or any bytes with any ending.

use std::io::{self, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
    /// The same reply as one JSON document, for a client that asks for no stream.
    unstreamed: Option<String>,
    piece_size: usize,
    ending: Ending,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Clean,
    Dropped,
    Never,
}

/// One server-sent event that carries `delta`.
pub fn event(delta: Value, finish_reason: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    format!("data: {}\n\n", envelope("chat.completion.chunk", choice))
}

fn completion(message: Value, finish_reason: &str) -> String {
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    envelope("chat.completion", choice).to_string()
}

fn envelope(object: &str, choice: Value) -> Value {
    json!({"id": "reply", "object": object, "created": 0, "model": "scripted", "choices": [choice]})
}

impl Reply {
    /// An answer, streamed word by word.
    pub fn text(text: &str) -> Self {
        let words = text.split_inclusive(' ');
        let message = json!({"role": "assistant", "content": text});
        Self {
            unstreamed: Some(completion(message, "stop")),
            ..Self::deltas(words.map(|word| json!({"content": word})), "stop")
        }
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::calls(&[(name, &arguments.to_string())])
    }

    /// Calls with the ids `call_1`, `call_2`, … Arguments are text, so they can be broken.
    pub fn calls(calls: &[(&str, &str)]) -> Self {
        let (mut deltas, mut whole) = (Vec::new(), Vec::new());
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let id = format!("call_{}", index + 1);
            let function = json!({"name": name, "arguments": arguments});
            whole.push(json!({"id": id, "type": "function", "function": function}));

            let (head, tail) =
                arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
            let function = json!({"name": name, "arguments": head});
            let first = json!({"index": index, "id": id, "type": "function", "function": function});
            let second = json!({"index": index, "function": {"arguments": tail}});
            deltas.extend([first, second].map(|call| json!({"tool_calls": [call]})));
        }
        let message = json!({"role": "assistant", "content": null, "tool_calls": whole});
        Self {
            unstreamed: Some(completion(message, "tool_calls")),
            ..Self::deltas(deltas, "tool_calls")
        }
    }

    /// The token limit was reached before the model had finished thinking.
    pub(crate) fn only_thinking() -> Self {
        Self::whole(json!({"content": "", "reasoning_content": "Let me think."}), "length")
    }

    /// A complete stream of exactly these deltas.
    pub fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Self {
        let mut body: String = deltas.into_iter().map(|delta| event(delta, None)).collect();
        body += &event(json!({}), Some(finish_reason));
        Self::stream(body + "data: [DONE]\n\n")
    }

    /// One JSON document, even if the client asked for a stream.
    pub fn whole(message: Value, finish_reason: &str) -> Self {
        Self::raw(200, "application/json", completion(message, finish_reason))
    }

    /// Status 200 and exactly this text as the event stream. See [`event`].
    pub fn stream(body: impl Into<String>) -> Self {
        Self::raw(200, "text/event-stream", body)
    }

    /// A failure in OpenAI's envelope.
    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({"error": {"message": message}});
        Self::raw(status, "application/json", body.to_string())
    }

    pub fn raw(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), content_type.into())],
            body: body.into(),
            unstreamed: None,
            piece_size: usize::MAX,
            ending: Ending::Clean,
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends the body `bytes` at a time, splitting lines and characters.
    pub fn in_pieces(mut self, bytes: usize) -> Self {
        self.piece_size = bytes;
        self
    }

    /// After the body, drops the connection without ending the reply.
    pub fn then_disconnect(mut self) -> Self {
        self.ending = Ending::Dropped;
        self
    }

    /// After the body, sends `: keep-alive` comments until the client leaves.
    pub fn then_stall(mut self) -> Self {
        self.ending = Ending::Never;
        self
    }

    /// An error means that the connection is finished.
    pub(crate) fn send(&self, socket: &mut TcpStream, streamed: bool) -> io::Result<()> {
        if let (false, Some(body)) = (streamed, self.unstreamed.clone()) {
            return Self::raw(200, "application/json", body).send(socket, false);
        }
        let mut head = format!("HTTP/1.1 {} \r\ntransfer-encoding: chunked\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        socket.write_all((head + "\r\n").as_bytes())?;
        for piece in self.body.as_bytes().chunks(self.piece_size) {
            send_chunk(socket, piece)?;
        }
        match self.ending {
            Ending::Clean => send_chunk(socket, b""),
            Ending::Dropped => Err(io::ErrorKind::ConnectionAborted.into()),
            Ending::Never => loop {
                send_chunk(socket, b": keep-alive\n\n")?;
                thread::sleep(Duration::from_millis(20));
            },
        }
    }
}

fn send_chunk(socket: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
    let size = format!("{:x}\r\n", bytes.len());
    socket.write_all(&[size.as_bytes(), bytes, b"\r\n"].concat())
}
