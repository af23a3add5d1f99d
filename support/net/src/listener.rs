//! Accepts connections and serves them, in place of `axum::serve`, which has no timeouts.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

/// How long a client may take to send a request's head, to send its body, or to go on reading.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: u32 = 4096;
const MAX_HEAD_BYTES: usize = 64 * 1024;
const LINGER: Duration = Duration::from_secs(2);

/// Binds `host` (an address or a name) and `port`; port 0 picks a free one.
pub async fn listen(host: &str, port: u16) -> anyhow::Result<TcpListener> {
    // macOS starts a program with room for 256 connections, which a few classrooms exceed.
    if let Err(error) = rlimit::increase_nofile_limit(2 * u64::from(MAX_CONNECTIONS)) {
        tracing::debug!("cannot raise the limit on open files: {error}");
    }
    let not_ours = || format!("`{host}` is not an address of this machine. Try --host 127.0.0.1");
    let address = lookup_host((host.trim_matches(['[', ']']), port))
        .await
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6))
        .with_context(not_ours)?;
    bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {port} is already in use, perhaps by a server from an earlier lesson. \
             Stop that one with Ctrl-C, or add --port {} (--port 0 picks a free one)",
            port.checked_add(1).unwrap_or(8000)
        ),
        ErrorKind::AddrNotAvailable => anyhow!(not_ours()),
        _ => anyhow!("cannot listen on {address}: {error}. Try --port 0, which picks a free one"),
    })
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // Lets a restarted server have its port back. On Windows it would let two servers share one.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(MAX_CONNECTIONS)
}

/// Serves `router` until `stop` is cancelled or this future is dropped. Either closes every
/// connection at once: a stream never ends by itself, so there is nothing to wait for.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    let stop = stop.child_token();
    let _close_connections = stop.drop_guard_ref();
    // Turns handlers into routes now; axum would otherwise do it again for each request.
    let router = router.with_state(());
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (router, stop) = (router.clone(), stop.child_token());
                    tokio::spawn(async move {
                        stop.run_until_cancelled(connection(stream, router)).await;
                        drop(place);
                    });
                }
                // Out of file handles, or the client has left already. Both pass.
                Err(error) => {
                    tracing::debug!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(20)).await;
                }
            }
        }
    };
    stop.run_until_cancelled(accept).await;
}

async fn connection(mut stream: TcpStream, router: Router) {
    // Without this, the second small write of a reply waits about 40 ms for the client's ACK.
    let _ = stream.set_nodelay(true);
    let outcome = {
        let mut io = TimeoutWriter::new(&mut stream);
        io.set_timeout(Some(STALL_TIMEOUT));
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(STALL_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(pin!(io)), TowerToHyperService::new(router))
            .await
    };
    match outcome {
        // Closing on unread input resets the connection, and a client that is still sending
        // a refused body would never see why it was refused.
        Ok(()) => drop(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await),
        Err(error) => tracing::debug!("connection closed: {error}"),
    }
}
