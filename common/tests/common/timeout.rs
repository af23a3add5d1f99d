use std::time::Duration;

use common::{ClientOptions, describe};
use rmcp::model::{CallToolRequestParams, ProgressNotificationParam};
use rmcp::service::{RequestContext, RunningService};
use rmcp::transport::IntoTransport;
use rmcp::{RoleClient, RoleServer, ServiceExt, tool, tool_router};
use tokio::io::DuplexStream;

struct Slow;

#[tool_router(server_handler)]
impl Slow {
    #[tool]
    async fn hang(context: RequestContext<RoleServer>) -> String {
        context.ct.cancelled().await;
        String::new()
    }

    /// Takes longer than the timeout, but is never silent for long.
    #[tool]
    async fn report(context: RequestContext<RoleServer>) -> String {
        let token = context.meta.get_progress_token().unwrap();
        for step in 0..30 {
            let progress = ProgressNotificationParam::new(token.clone(), step.into());
            context.peer.notify_progress(progress).await.unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        "done".to_owned()
    }
}

async fn connect(pipe: DuplexStream) -> anyhow::Result<RunningService<RoleClient, ()>> {
    common::show::use_english();
    let options = ClientOptions { timeout: Some(1), ..ClientOptions::default() };
    let transport = IntoTransport::<RoleClient, _, _>::into_transport(pipe);
    Ok(().serve(options.watch("slow", transport)).await?)
}

#[tokio::test]
async fn a_server_that_never_answers_is_given_up_on() {
    let (ours, _theirs) = tokio::io::duplex(16);
    let error = describe(&connect(ours).await.unwrap_err());
    assert!(error.contains("`slow` did not answer in 1 s"), "{error}");
}

#[tokio::test]
async fn silence_fails_one_call_and_progress_keeps_another_alive() {
    let (ours, theirs) = tokio::io::duplex(1024);
    tokio::spawn(async { Slow.serve(theirs).await.unwrap().waiting().await });
    let client = connect(ours).await.unwrap();

    let error = client.call_tool(CallToolRequestParams::new("hang")).await.unwrap_err();
    assert!(describe(&error.into()).contains("did not answer in 1 s"));
    let result = client.call_tool(CallToolRequestParams::new("report")).await.unwrap();
    assert_eq!(common::text::result(&result), "done");
}
