use common::{ServerCommand, secrets, show, text};

#[test]
fn a_secret_is_hidden_before_a_text_is_shortened() {
    secrets::hide("sk-0123456789abcdef");
    assert_eq!(text::one_line("key:\n sk-0123456789abcdef and more", 16), "key: [hidden] a…");
    assert_eq!(show::clean("a sk-0123456789abcdef\r\n\x07\u{202e}"), "a [hidden]\n\\u0007\\u202e");
}

#[test]
fn a_target_is_a_command_line_or_a_script() {
    let command = ServerCommand::parse(r#"npx -y @scope/files "/my notes""#).unwrap();
    assert_eq!(command.name, "files");
    assert_eq!(command.args, ["-y", "@scope/files", "/my notes"]);

    assert_eq!(
        ServerCommand::parse("cargo run -q -p calculator -- server").unwrap().name,
        "calculator"
    );
    let at_home = std::env::home_dir().unwrap().join("server.py");
    assert_eq!(ServerCommand::parse("~/server.py").unwrap().args, [at_home.to_str().unwrap()]);

    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("我的 server.js");
    std::fs::write(&script, "").unwrap();
    let command = ServerCommand::parse(script.to_str().unwrap()).unwrap();
    assert_eq!((command.program.to_str(), &*command.name), (Some("node"), "我的 server"));
    assert_eq!(command.args, [script.to_str().unwrap()]);

    assert!(ServerCommand::parse("python 'oops").unwrap_err().to_string().contains("quote"));
    let url = ServerCommand::parse("http://localhost:8000/mcp");
    assert!(url.unwrap_err().to_string().contains("mcp-chat"));
    assert!(ServerCommand::parse(" ").unwrap_err().to_string().contains("empty"));
}

#[test]
fn most_of_a_secret_or_its_json_spelling_is_hidden_too() {
    secrets::hide("sk-most-0123456789abcdef");
    assert_eq!(secrets::redact("sk-most-0123456789ab** sk-most"), "[hidden]** sk-most");
    secrets::hide(r#"pass"word\1"#);
    assert_eq!(secrets::redact(r#"{"p":"pass\"word\\1"}"#), r#"{"p":"[hidden]"}"#);
}

#[test]
fn a_name_says_whether_its_value_is_a_secret() {
    let secret = ["GITHUB_TOKEN", "x-api-key", "apiKey", "PGPASSWORD", "API_KEY_2", "DB_PASS"];
    let plain = ["GIT_AUTHOR_NAME", "AUTH_MODE", "TOKEN_FILE", "MAX_TOKENS", "KEYWORDS", "BYPASS"];
    for name in secret.iter().chain(&plain) {
        let value = format!("{name} has this value");
        secrets::hide_if_named_secret(name, &value);
        assert_eq!(secrets::redact(&value) != value, secret.contains(name), "{name}");
    }
}
