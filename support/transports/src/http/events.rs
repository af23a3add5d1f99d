//! A reply that comes as server-sent events, made readable before rmcp parses it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use sse_stream::{Error, Sse, SseStream};

use crate::decode::{self, LARGEST_MESSAGE, NOT_UTF8, too_large, unreadable};

const MOST_EVENTS_TO_OPEN: usize = 1_000;

type Events = BoxStream<'static, Result<Sse, Error>>;

/// The events that answer request `id`. One that cannot be read fails that request.
pub fn read(response: reqwest::Response, id: RequestId) -> Events {
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let counter = since_last_event.clone();
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
        match counter.fetch_add(chunk.len(), Relaxed) > LARGEST_MESSAGE {
            true => Err(io::Error::other(too_large())),
            false => Ok(chunk),
        }
    });
    mend(SseStream::from_bytes_stream(chunks).map(move |event| {
        let why = match (since_last_event.swap(0, Relaxed), &event) {
            (_, Err(Error::Utf8Parse(_))) => NOT_UTF8.to_owned(),
            (size, Err(_)) if size > LARGEST_MESSAGE => too_large(),
            // After a broken connection, rmcp asks for the rest.
            _ => return event,
        };
        Ok(Sse::default().data(to_json(&unreadable(id.clone(), why))))
    }))
}

/// rmcp reads the stream of the first request itself, where the limit on floods cannot see it.
pub fn limit_opening(events: Events, id: RequestId) -> Events {
    let why = format!("it is not among the first {MOST_EVENTS_TO_OPEN} messages");
    let failure = Sse::default().data(to_json(&unreadable(id, why)));
    events.take(MOST_EVENTS_TO_OPEN).chain(stream::iter([Ok(failure)])).boxed()
}

pub fn mend(events: impl Stream<Item = Result<Sse, Error>> + Send + 'static) -> Events {
    events.map_ok(|event| Sse { data: event.data.map(mend_data), ..event }).boxed()
}

fn mend_data(data: String) -> String {
    let mut bytes = data.into_bytes();
    match decode::decode(&mut bytes) {
        Some(message) => to_json(&message),
        None => String::from_utf8(bytes).expect("only ASCII was replaced"),
    }
}

fn to_json(message: &ServerJsonRpcMessage) -> String {
    serde_json::to_string(message).expect("a message is JSON")
}
