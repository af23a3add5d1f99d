//! The real binary, through a real client.

mod arithmetic;
mod resources;

use common::ClientOptions;
use rmcp::model::{ClientConfig, ProtocolVersion};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, service::RunningService};

const PROGRAM: &str = env!("CARGO_BIN_EXE_calculator");

type Client = RunningService<RoleClient, ClientConfig>;

async fn connect_with(args: &[&str], protocol: Option<ProtocolVersion>) -> Client {
    let options = ClientOptions { protocol, ..ClientOptions::default() };
    let mut server = tokio::process::Command::new(PROGRAM);
    server.arg("server").args(args);
    let current =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    let (me, lifecycle) = options.pin_protocol(ClientConfig::default(), current);
    me.serve_with_lifecycle(TokioChildProcess::new(server).unwrap(), lifecycle).await.unwrap()
}

async fn connect() -> Client {
    connect_with(&[], None).await
}

#[test]
fn the_demo_shows_everything_and_takes_own_values() {
    let demo = |args: &[&str]| {
        let output = std::process::Command::new(PROGRAM)
            .args(args)
            .env("COURSE_LANG", "en")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let shown = demo(&[]);
    for expected in [
        "← 0.3\n",
        "tool error: cannot divide",
        "protocol error",
        "Hello, 张三!",
        "← v1, v2",
        "maths tutor",
    ] {
        assert!(shown.contains(expected), "{shown}");
    }
    let shown = demo(&["9007199254740993", "-1", "user://2"]);
    assert!(shown.contains("← 9007199254740994\n") && shown.contains("Bob"), "{shown}");
    assert_eq!(demo(&["greeting://Ada"]), "   → greeting://Ada\n   ← Hello, Ada!\n");
}
