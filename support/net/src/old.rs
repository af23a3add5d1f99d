//! Old names, until their users have moved.

use axum::Router;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub struct Hosts;

impl Hosts {
    pub fn loopback() -> Self {
        Self
    }
}

pub fn guard(router: Router, _: Hosts) -> Router {
    router
}

pub async fn listen(host: &str, port: u16) -> anyhow::Result<TcpListener> {
    Ok(TcpListener::bind((host, port)).await?)
}

pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    let (listener, router) = crate::with_limits(listener, router);
    stop.run_until_cancelled(axum::serve(listener, router).into_future()).await;
}
