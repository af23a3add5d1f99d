//! Limits that `axum::serve` does not have: how many connections, and how long one may stall.

use std::io::{self, ErrorKind, IoSlice};
use std::ops::Deref;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::connect_info::{Connected, IntoMakeServiceWithConnectInfo};
use axum::extract::{ConnectInfo, Request};
use axum::http::{HeaderValue, header::CONNECTION};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::serve::{IncomingStream, Listener};
use futures::StreamExt;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep};

use crate::body;

/// How long a client may take to send a request's head, to send its body, or to go on reading.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: u16 = 4096;

/// Wraps both arguments of `axum::serve`, so that no client can use up the server's memory or
/// connections.
pub fn with_limits(
    listener: TcpListener,
    router: Router,
) -> (Limited, IntoMakeServiceWithConnectInfo<Router, Busy>) {
    // The defaults are too small for a few classrooms: macOS allows 256 open files, and `bind`
    // lets 128 connections wait. If the system refuses more, the server still works.
    let _ = rlimit::increase_nofile_limit(2 * u64::from(MAX_CONNECTIONS));
    let _ = socket2::SockRef::from(&listener).listen(MAX_CONNECTIONS.into());
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS.into()));
    let router = router.layer(from_fn(limit_request));
    (Limited { listener, places }, router.into_make_service_with_connect_info())
}

async fn limit_request(
    ConnectInfo(busy): ConnectInfo<Busy>,
    request: Request,
    next: Next,
) -> Response {
    let answering = Answering::start(busy);
    let mut response = body::limit(request, next).await;
    if response.status().is_client_error() {
        // A refused request's body may be unread, so the client must not reuse the connection.
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    // A stream of events is still being answered until it ends.
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _owned = &answering;
        }))
    })
}

/// Whether the server is working on a connection's request. Meanwhile its client may be silent.
/// axum takes this for the client's address, and so hands it to each request.
#[derive(Clone, Debug, Default)]
pub struct Busy(Arc<AtomicBool>);

impl Connected<IncomingStream<'_, Limited>> for Busy {
    fn connect_info(stream: IncomingStream<'_, Limited>) -> Self {
        stream.remote_addr().clone()
    }
}

/// Keeps a connection [`Busy`] until it is dropped.
struct Answering(Busy);

impl Answering {
    fn start(busy: Busy) -> Self {
        busy.0.store(true, Relaxed);
        Self(busy)
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.0.store(false, Relaxed);
    }
}

pub struct Limited {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

impl Listener for Limited {
    type Io = Connection;
    type Addr = Busy;

    async fn accept(&mut self) -> (Connection, Busy) {
        let place = self.places.clone().acquire_owned().await.expect("it is never closed");
        let (stream, _) = Listener::accept(&mut self.listener).await;
        let busy = Busy::default();
        let connection = Connection {
            stream,
            busy: busy.clone(),
            last_write: Instant::now(),
            is_write_blocked: false,
            timer: Box::pin(sleep(STALL_TIMEOUT)),
            _place: place,
        };
        (connection, busy)
    }

    fn local_addr(&self) -> io::Result<Busy> {
        Err(ErrorKind::Unsupported.into())
    }
}

/// A `TcpStream` that fails when the server has waited too long for the client. Reads do not
/// restart the clock, or a client could send a request's head one byte at a time, for ever.
pub struct Connection {
    stream: TcpStream,
    busy: Busy,
    last_write: Instant,
    is_write_blocked: bool,
    timer: Pin<Box<Sleep>>,
    _place: OwnedSemaphorePermit,
}

impl Connection {
    /// In place of `Poll::Pending`. The timer is moved only when it fires, which costs less.
    fn wait<T>(&mut self, context: &mut Context) -> Poll<io::Result<T>> {
        loop {
            ready!(self.timer.as_mut().poll(context));
            let is_our_turn = self.busy.0.load(Relaxed) && !self.is_write_blocked;
            let since = if is_our_turn { Instant::now() } else { self.last_write };
            if since.elapsed() >= STALL_TIMEOUT {
                tracing::debug!("closed a stalled connection");
                return Poll::Ready(Err(ErrorKind::TimedOut.into()));
            }
            self.timer.as_mut().reset(since + STALL_TIMEOUT);
        }
    }
}

impl Deref for Connection {
    type Target = TcpStream;

    fn deref(&self) -> &TcpStream {
        &self.stream
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, buffer);
        if read.is_ready() { read } else { self.wait(context) }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        // The clock starts with a write that goes out, or with the first one that cannot.
        if written.is_ready() || !self.is_write_blocked {
            self.last_write = Instant::now();
        }
        self.is_write_blocked = written.is_pending();
        if written.is_ready() { written } else { self.wait(context) }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    /// Closing on unread input resets the connection, and a client that is still sending a
    /// refused body would never see why it was refused. So the rest is read and dropped.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_shutdown(context))?;
        let mut space = [0; 8192];
        while self.last_write.elapsed() < STALL_TIMEOUT {
            let mut rest = ReadBuf::new(&mut space);
            ready!(self.as_mut().poll_read(context, &mut rest))?;
            if rest.filled().is_empty() {
                break;
            }
        }
        Poll::Ready(Ok(()))
    }
}
