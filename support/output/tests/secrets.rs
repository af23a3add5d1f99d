use output::{clean, one_line, secrets};

#[test]
fn a_secret_is_hidden_before_a_text_is_shortened() {
    secrets::hide("sk-0123456789abcdef");
    assert_eq!(one_line("key:\n sk-0123456789abcdef and more", 16), "key: [hidden] a…");
    assert_eq!(clean("a sk-0123456789abcdef\r\n\x07\u{202e}"), "a [hidden]\n\\u0007\\u202e");
}

#[test]
fn most_of_a_secret_or_its_json_spelling_is_hidden_too() {
    secrets::hide("sk-most-0123456789abcdef");
    assert_eq!(clean("sk-most-0123456789ab** sk-most"), "[hidden]** sk-most");
    secrets::hide(r#"pass"word\1"#);
    assert_eq!(clean(r#"{"p":"pass\"word\\1"}"#), r#"{"p":"[hidden]"}"#);
}

#[test]
fn a_url_is_shown_as_its_origin() {
    secrets::hide_as("https://mcp.example.com/s/private/mcp", "https://mcp.example.com");
    let shown = clean("no reply from https://mcp.example.com/s/private/mcp.");
    assert_eq!(shown, "no reply from https://mcp.example.com.");
}
