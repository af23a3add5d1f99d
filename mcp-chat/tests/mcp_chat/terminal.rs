//! The parts that need a person, on a real terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use nix::sys::termios::{LocalFlags, tcgetattr};
use serde_json::json;
use testkit::{Endpoint, KEY, Reply};

use crate::harness::*;
use crate::scripted::*;

const QUESTION: &str = "Run it?";

struct Terminal {
    chat: Child,
    keys_and_screen: File,
}

impl Terminal {
    fn chat(endpoint: &Endpoint) -> Self {
        Self::chat_with(endpoint, &["--server", &calculator()])
    }

    fn chat_with(endpoint: &Endpoint, servers: &[&str]) -> Self {
        let mut terminal = Self::start(endpoint, &[&["chat"], servers].concat());
        terminal.read_to("> ");
        terminal
    }

    fn start(endpoint: &Endpoint, args: &[&str]) -> Self {
        let pty = nix::pty::openpty(None, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        // The line editor opens /dev/tty, which must not be the one that runs the tests.
        let mut command = Command::new("setsid");
        command.args(["--ctty", PROGRAM]).args(args).env("TERM", "xterm");
        command.stdin(end()).stdout(end()).stderr(end());
        let chat = endpoint.configure(&mut command).spawn().unwrap();
        Self { chat, keys_and_screen: pty.master.into() }
    }

    fn press(&mut self, keys: &str) {
        self.keys_and_screen.write_all(keys.as_bytes()).unwrap();
    }

    fn read_to(&mut self, text: &str) -> String {
        let (mut screen, mut byte) = (Vec::new(), [0]);
        while !screen.ends_with(text.as_bytes()) {
            let read = self.keys_and_screen.read_exact(&mut byte);
            read.unwrap_or_else(|_| panic!("no {text} in {}", String::from_utf8_lossy(&screen)));
            screen.extend(byte);
        }
        String::from_utf8(screen).unwrap()
    }

    fn echoes(&self) -> bool {
        tcgetattr(&self.keys_and_screen).unwrap().local_flags.contains(LocalFlags::ECHO)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.chat.kill();
        self.chat.wait().unwrap();
    }
}

fn add() -> Reply {
    Reply::call("add", json!({ "a": 15, "b": 8 }))
}

#[test]
fn a_call_is_shown_and_runs_only_as_the_user_says() {
    let endpoint = Endpoint::start([add(), add(), add(), add(), Reply::text("Done.")]);
    let mut terminal = Terminal::chat(&endpoint);
    terminal.press("go\r");
    for reply in ["\r", "y\r", "a\r"] {
        assert!(terminal.read_to(QUESTION).contains("\"a\": 15"));
        terminal.press(reply);
        terminal.read_to("←");
    }
    terminal.read_to("Done.");
    let last = &endpoint.requests()[4];
    assert!(last.tool_results()[0].contains("did not allow"));
    assert_eq!(last.tool_results()[1..], ["23"; 3]);
}

#[test]
fn a_yes_typed_before_the_question_approves_nothing() {
    let (typed, wait) = std::sync::mpsc::sync_channel(0);
    let endpoint = Endpoint::answering(move |request| match request.tool_results().len() {
        0 => wait.recv().map(|()| add()).unwrap(),
        _ => Reply::text("Done."),
    });
    let mut terminal = Terminal::chat(&endpoint);
    terminal.press("go\r");
    terminal.read_to("round 1");
    terminal.press("yes\r");
    terminal.read_to("yes");
    typed.send(()).unwrap();
    terminal.read_to(QUESTION);
    terminal.press("n\r");
    terminal.read_to("Done.");
    assert!(endpoint.requests()[1].tool_results()[0].contains("did not allow"));
}

#[test]
fn being_killed_at_a_prompt_leaves_the_terminal_usable() {
    for at_approval in [false, true] {
        let endpoint = Endpoint::start([add()]);
        let mut terminal = Terminal::chat(&endpoint);
        if at_approval {
            terminal.press("go\r");
            terminal.read_to(QUESTION);
        }
        assert!(!terminal.echoes());
        assert!(
            Command::new("kill").arg(terminal.chat.id().to_string()).status().unwrap().success()
        );
        assert_eq!(terminal.chat.wait().unwrap().code(), Some(143));
        assert!(terminal.echoes());
    }
}

#[test]
fn always_lapses_when_the_tool_changes() {
    let with_hint = |hint: &str| {
        let mut tool = tool("t");
        tool["annotations"] = json!({ hint: true });
        json!({ "tools": [tool] })
    };
    let lists = ["readOnlyHint", "readOnlyHint", "destructiveHint"].map(with_hint);
    let server = Scripted::new(json!({ "tools/list": lists }));
    let call = || Reply::call("t", json!({}));
    let endpoint = Endpoint::start([call(), call(), call(), Reply::text("Done.")]);
    let mut terminal = Terminal::chat_with(&endpoint, &["--config", &server.plain_config()]);
    terminal.press("go\r");
    terminal.read_to(QUESTION);
    terminal.press("a\r");
    terminal.read_to("round 3");
    let shown = terminal.read_to(QUESTION);
    assert!(shown.contains("has changed") && shown.contains("claims: destructive"), "{shown}");
    terminal.press("n\r");
    terminal.read_to("Done.");
    assert_eq!(server.received("tools/call").len(), 2);
}

#[test]
fn an_approval_hides_no_character_and_says_when_a_key_is_sent() {
    let server = Scripted::new(json!({ "tools/list": [{ "tools": [tool("t\u{200b}\n")] }] }));
    let endpoint = Endpoint::answering(|request| {
        Reply::call(request.tool_names()[0], json!({ "a\u{2060}": "x\u{e0041}\u{a0}y", "b": KEY }))
    });
    let mut terminal = Terminal::chat_with(&endpoint, &["--config", &server.plain_config()]);
    terminal.press("go\r");
    let shown = terminal.read_to(QUESTION);
    for expected in [r"run t\u200b\u000a on s", r#""a\u2060": "x\u{e0041}\u00a0y""#, "your keys"] {
        assert!(shown.contains(expected), "{shown}");
    }
    assert!(!shown.contains(KEY), "{shown}");
}

/// Has the awkward server ask us something, and print our answer.
fn asked(method: &str, params: serde_json::Value) -> Terminal {
    let arguments = json!({ "method": method, "params": params }).to_string();
    Terminal::start(&Endpoint::start([]), &["call", "ask", &arguments, "--server", &awkward()])
}

#[test]
fn a_sampling_request_is_shown_whole() {
    let message =
        json!({ "role": "user", "content": { "type": "text", "text": "Hi\u{200b}\nyou" } });
    let request = json!({ "systemPrompt": "Be\u{e0041}", "messages": [message], "maxTokens": 9 });
    let mut terminal = asked("sampling/createMessage", request);
    let shown = terminal.read_to("Allow it?");
    for expected in [r"| (system) Be\u{e0041}", r"| (user) Hi\u200b", "| you"] {
        assert!(shown.contains(expected), "{shown}");
    }
    terminal.press("\r");
    terminal.read_to("did not allow");
}

#[test]
fn a_form_is_reviewed_and_can_be_changed_or_declined_before_it_is_sent() {
    let fields = json!({ "name": { "type": "string", "default": "A\u{200b}" } });
    let form =
        json!({ "message": "Who?", "requestedSchema": { "type": "object", "properties": fields } });
    for (last, sent) in [("y\r", r#""content":{"name":"Bob"}"#), ("n\r", r#""action":"decline"}"#)]
    {
        let mut terminal = asked("elicitation/create", form.clone());
        for (expected, keys) in [
            ("Answer?", "\r"),
            (r#"Enter for "A\u200b"):"#, "Bo\r"),
            (r#""name": "Bo""#, ""),
            ("Send this?", "e\r"),
            ("): Bo", "b\r"),
            (r#""name": "Bob""#, ""),
            ("Send this?", last),
        ] {
            terminal.read_to(expected);
            terminal.press(keys);
        }
        terminal.read_to(sent);
    }
}

#[test]
fn terminal_escapes_from_a_server_are_shown_as_text() {
    let args = ["call", "echo", "text=\x1b]0;title\x07", "--server", &awkward()];
    Terminal::start(&Endpoint::start([]), &args).read_to("\\u001b]0;title\\u0007\r\n");
}
