//! The real binary, under each generation of the protocol.

#![allow(deprecated, reason = "sampling")]

mod answers;

use std::process::{Command, Stdio};

use testkit::{Endpoint, Reply};

const PROGRAM: &str = env!("CARGO_BIN_EXE_ask-back");

#[test]
fn the_demo_shows_its_sample_answer_and_how_the_question_travels() {
    for (version, as_result) in [("2026-07-28", true), ("2025-11-25", false)] {
        let endpoint = Endpoint::start([Reply::text("Crabs walk sideways.")]);
        let mut command = Command::new(PROGRAM);
        let diagram = format!("{}/ask-back-{version}.md", env!("CARGO_TARGET_TMPDIR"));
        command.args(["--wire", "--protocol", version, "--diagram", &diagram]).stdin(Stdio::null());
        let output = endpoint.configure(&mut command).output().unwrap();
        let (shown, wire) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "{wire}");
        for expected in
            ["sample answer", "← Hello, Ferris!", "error -32021", "← Crabs walk sideways."]
        {
            assert!(shown.contains(expected), "{shown}");
        }
        assert_eq!(wire.contains("input_required"), as_result);
        let diagram = std::fs::read_to_string(diagram).unwrap();
        for arrow in ["input_required: elicitation/create", "greet() + inputResponses"] {
            assert_eq!(diagram.contains(arrow), as_result, "{diagram}");
        }
        assert!(endpoint.requests()[0].texts("user")[0].contains("crabs"));
    }
}
