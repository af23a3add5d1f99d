//! Reads a response as server-sent events, with a limit on the size of each.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future};
use sse_stream::{Error, Sse, SseStream};

/// The same as rmcp's limit on its own transports.
const MAX_EVENT_BYTES: usize = 16 * 1024 * 1024;

pub type Events = BoxStream<'static, Result<Sse, Error>>;

pub fn of(response: reqwest::Response) -> Events {
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let counter = since_last_event.clone();
    // A broken connection is simply the end of the stream.
    let chunks = response.bytes_stream().scan((), |(), chunk| future::ready(chunk.ok()));
    let chunks = chunks.map(move |chunk| {
        if counter.fetch_add(chunk.len(), Relaxed) > MAX_EVENT_BYTES {
            let limit = MAX_EVENT_BYTES >> 20;
            return Err(io::Error::other(format!("the server sent a message of over {limit} MiB")));
        }
        Ok(chunk)
    });
    SseStream::from_bytes_stream(chunks)
        .inspect(move |_| since_last_event.store(0, Relaxed))
        .boxed()
}

/// The data of the next event called `name`. An event with no name is a `message`.
pub async fn next_named(name: &str, events: &mut Events) -> Result<Option<String>, Error> {
    while let Some(Sse { event, data, .. }) = events.try_next().await? {
        let data = data.filter(|data| !data.is_empty());
        if data.is_some() && event.as_deref().unwrap_or("message") == name {
            return Ok(data);
        }
    }
    Ok(None)
}
