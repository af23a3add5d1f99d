//! The form that a list of calls is held to: valid JSON, with the tools and parameters on offer.
//!
//! `[{"name": "add", "arguments": {"a": 1, "b": 2}}]`

use serde::de::IgnoredAny;
use serde_json::{Deserializer, json};

use crate::conversation::Tool;
use crate::prompt::UNFINISHED;

pub const BEFORE_NAME: &str = r#"{"name": ""#;

#[derive(Debug, PartialEq)]
pub enum Not {
    /// More text could make it a list.
    Yet,
    Ever,
}

/// What is left of the text, after the part that was expected.
type Rest<'a> = Result<&'a str, Not>;

/// Whether `text` starts with a whole list of calls.
pub fn check(text: &str, tools: &[Tool]) -> Result<(), Not> {
    if let Some(before) = text.strip_suffix(UNFINISHED) {
        // It may become any character inside a string, or one of those in a parameter's name.
        let names = outline(tools);
        let mut letters = names.chars().chain(['é']).filter(|letter| !letter.is_ascii());
        let fits = letters.any(|it| check(&format!("{before}{it}"), tools) == Err(Not::Yet));
        return Err(if fits && !before.ends_with(UNFINISHED) { Not::Yet } else { Not::Ever });
    }
    sequence(literal(text, "[")?, "]", |text| call(text, tools)).map(drop)
}

/// The start of a tool's name, if `text` ends in the middle of one.
pub fn unfinished_name<'a>(text: &'a str, tools: &[Tool]) -> Option<&'a str> {
    let (before, name) = text.rsplit_once(BEFORE_NAME)?;
    // An argument may hold an object with a name too.
    let is_a_call = check(&format!("{}]", before.trim_end_matches(", ")), tools).is_ok();
    (is_a_call && !name.contains('"')).then_some(name)
}

/// A call of each tool, with no values. The model will write something much like one of them.
pub fn outline(tools: &[Tool]) -> String {
    let outline = |tool: &Tool| {
        let names = tool.properties().into_iter().flat_map(|properties| properties.keys());
        let arguments = Vec::from_iter(names.map(|name| key(name) + "0")).join(", ");
        format!("[{}{{{arguments}}}}}]", head(tool))
    };
    tools.iter().map(outline).collect()
}

fn head(tool: &Tool) -> String {
    format!(r#"{{"name": {}, "arguments": "#, json!(tool.name))
}

fn key(name: &str) -> String {
    format!("{}: ", json!(name))
}

fn call<'a>(text: &'a str, tools: &[Tool]) -> Rest<'a> {
    let (tool, text) = one_of(text, tools.iter().map(|tool| (tool, head(tool))))?;
    let inside = literal(text, "{")?;
    let Some(properties) = tool.properties() else { return literal(value(text)?, "}") };
    let mut unused = Vec::from_iter(properties.keys());
    let rest = sequence(inside, "}", |text| {
        let (name, text) = one_of(text, unused.iter().map(|&name| (name, key(name))))?;
        unused.retain(|&other| other != name);
        value(text)
    });
    // A comma after the last parameter would leave the model nothing to write.
    if unused.is_empty() && rest == Err(Not::Yet) && is_after_comma(text) {
        return Err(Not::Ever);
    }
    literal(rest?, "}")
}

/// Whether `object` would be whole, if its last comma were a brace.
fn is_after_comma(object: &str) -> bool {
    let before = object.trim_end().strip_suffix(',');
    before.is_some_and(|before| value(&format!("{before}}}")).is_ok())
}

/// Any number of items with commas between them, and then `end`.
fn sequence<'a>(
    mut text: &'a str,
    end: &str,
    mut item: impl FnMut(&'a str) -> Rest<'a>,
) -> Rest<'a> {
    let mut separator = "";
    loop {
        match literal(text, end) {
            Err(Not::Ever) => text = item(literal(text, separator)?)?,
            ended => return ended,
        }
        separator = ", ";
    }
}

fn one_of<T>(text: &str, options: impl Iterator<Item = (T, String)>) -> Result<(T, &str), Not> {
    let mut not = if text.is_empty() { Not::Yet } else { Not::Ever };
    for (option, start) in options {
        match literal(text, &start) {
            Ok(rest) => return Ok((option, rest)),
            Err(Not::Yet) => not = Not::Yet,
            Err(Not::Ever) => {}
        }
    }
    Err(not)
}

fn literal<'a>(text: &'a str, expected: &str) -> Rest<'a> {
    text.strip_prefix(expected).ok_or(if expected.starts_with(text) { Not::Yet } else { Not::Ever })
}

fn value(text: &str) -> Rest<'_> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => Ok(&text[values.byte_offset()..]),
        // serde_json calls `1.` and `-` wrong, not unfinished. One more digit tells which it is.
        Some(Err(error)) if !error.is_eof() => {
            let longer = serde_json::from_str::<IgnoredAny>(&format!("{text}0"));
            let is_wrong = longer.is_err_and(|error| !error.is_eof());
            Err(if is_wrong { Not::Ever } else { Not::Yet })
        }
        _ => Err(Not::Yet),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools() -> Vec<Tool> {
        let tools = json!([
            {"name": "add", "parameters": {"properties": {"a": {}, "b": {}}}},
            {"name": "add_all", "parameters": {"type": "object"}},
            {"name": "greet", "parameters": {"properties": {"姓名": {}}}},
            {"name": "now", "parameters": {"properties": {}}},
        ]);
        serde_json::from_value(tools).unwrap()
    }

    #[test]
    fn every_start_of_a_good_list_may_go_on() {
        for list in [
            "[]",
            r#"[{"name": "add", "arguments": {"b": -1.5e3, "a": "x, \"北京\"}, "}}]"#,
            r#"[{"name": "now", "arguments": {}}, {"name": "add_all", "arguments": {"n": [1, 2.5]}}]"#,
            r#"[{"name": "add", "arguments": {"a": null, "b": [true, {"c": -1}]}}]"#,
        ] {
            for (end, _) in list.char_indices() {
                assert_eq!(check(&list[..end], &tools()), Err(Not::Yet), "{}", &list[..end]);
            }
            assert_eq!(check(list, &tools()), Ok(()));
        }
    }

    #[test]
    fn half_a_character_is_allowed_only_where_a_whole_one_is() {
        let half = |start| check(&format!("{start}{UNFINISHED}"), &tools());
        assert_eq!(half(r#"[{"name": "greet", "arguments": {"姓"#), Err(Not::Yet));
        assert_eq!(half(r#"[{"name": "add", "arguments": {"a": ""#), Err(Not::Yet));
        assert_eq!(half(r#"[{"name": "add", "arguments": {""#), Err(Not::Ever));
        assert_eq!(half(""), Err(Not::Ever));
    }

    #[test]
    fn other_tools_other_parameters_and_broken_json_are_refused_at_once() {
        for start in [
            "{",
            r#"[{"arg"#,
            r#"[{"name": "sub"#,
            r#"[{"name": "now", "arguments": {""#,
            r#"[{"name": "add", "arguments": {"c"#,
            r#"[{"name": "add", "arguments": {"a": 1, "a"#,
            r#"[{"name": "add", "arguments": {"a": 1, "b": 2,"#,
            r#"[{"name": "add", "arguments": {"a": 5 *"#,
            r#"[{"name": "add_all", "arguments": ["#,
        ] {
            assert_eq!(check(start, &tools()), Err(Not::Ever), "{start}");
        }
    }
}
