//! The parts that need a person, on a real terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use nix::sys::termios::{LocalFlags, tcgetattr};
use serde_json::json;
use testkit::{Endpoint, Reply};

use crate::harness::*;

const QUESTION: &str = "Run it?";

struct Terminal {
    chat: Child,
    keys_and_screen: File,
}

impl Terminal {
    fn chat(endpoint: &Endpoint) -> Self {
        let pty = nix::pty::openpty(None, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        // The line editor opens /dev/tty, which must not be the one that runs the tests.
        let mut command = Command::new("setsid");
        command.args(["--ctty", PROGRAM, "chat", "--server", &calculator()]).env("TERM", "xterm");
        command.stdin(end()).stdout(end()).stderr(end());
        let chat = endpoint.configure(&mut command).spawn().unwrap();
        let mut terminal = Self { chat, keys_and_screen: pty.master.into() };
        terminal.read_to("> ");
        terminal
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
