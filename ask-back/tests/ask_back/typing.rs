use ask_back::{form, typed};
use serde_json::json;

#[test]
fn the_schema_decides_what_typed_text_is() {
    for (text, schema, expected) in [
        ("007", json!({ "type": "string" }), json!("007")),
        ("123", json!({ "type": ["string", "null"] }), json!("123")),
        ("null", json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }), json!("null")),
        ("-3", json!({ "anyOf": [{ "type": "integer" }, { "type": "null" }] }), json!(-3)),
        ("0.1", json!({ "type": ["number", "string"] }), json!(0.1)),
        (
            "0.12345678901234567891",
            json!({ "type": ["number", "string"] }),
            json!("0.12345678901234567891"),
        ),
        ("1e20", json!({ "type": ["number", "string"] }), json!("1e20")),
        (".5", json!({ "type": "number" }), json!(0.5)),
        ("+07", json!({ "type": "integer" }), json!(7)),
        ("Yes", json!({ "type": "boolean" }), json!(true)),
        ("1, 2", json!({ "type": "array", "items": { "type": "integer" } }), json!([1, 2])),
        (r#"{"a":1}"#, json!({ "$ref": "#/$defs/Thing" }), json!({ "a": 1 })),
        ("张三", json!({}), json!("张三")),
    ] {
        assert_eq!(typed::value(text, &schema), Ok(expected), "{text}");
    }
    assert!(
        typed::value("1.5", &json!({ "type": "integer" }))
            .unwrap_err()
            .contains("expected integer")
    );
}

#[test]
fn a_form_keeps_to_its_choices_and_limits() {
    let titled = json!({ "oneOf": [{ "const": "red", "title": "Red" }] });
    assert_eq!(form::check(json!("red"), &titled), Ok(json!("red")));
    assert!(form::check(json!("blue"), &titled).is_err());
    assert!(form::check(json!(["a", "z"]), &json!({ "items": { "enum": ["a", "b"] } })).is_err());
    assert_eq!(form::check(json!(0), &json!({ "minimum": 1 })), Err("at least 1, please".into()));
    assert!(form::check(json!("张三"), &json!({ "maxLength": 2 })).is_ok());
}
