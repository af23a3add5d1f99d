use serde_json::json;
use terminal::{form, parse, visible};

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
        assert_eq!(parse::value(text, &schema).unwrap(), expected, "{text}");
    }
    assert!(
        parse::value("1.5", &json!({ "type": "integer" }))
            .unwrap_err()
            .to_string()
            .contains("expected integer")
    );
}

#[test]
fn a_form_keeps_to_its_choices_and_limits() {
    let titled = json!({ "oneOf": [{ "const": "red", "title": "Red" }] });
    assert_eq!(form::check(json!("red"), &titled).unwrap(), "red");
    assert!(form::check(json!("blue"), &titled).is_err());
    assert!(form::check(json!(["a", "z"]), &json!({ "items": { "enum": ["a", "b"] } })).is_err());
    let too_small = form::check(json!(0), &json!({ "minimum": 1 })).unwrap_err();
    assert!(too_small.to_string().contains("minimum is 1"));
    assert!(form::check(json!("张三"), &json!({ "maxLength": 2 })).is_ok());
}

#[test]
fn a_number_that_would_be_rounded_is_refused_wherever_it_is() {
    let number = json!({ "type": "number" });
    for text in ["1234567890123456.78", "+1234567890123456.78", "18446744073709551617", "1e-400"] {
        assert!(parse::value(text, &number).unwrap_err().to_string().contains("would be sent as"));
    }
    assert!(parse::value("[0.10000000000000000001]", &json!({ "type": "array" })).is_err());
    assert!(parse::check_numbers(r#"{"a": [1, {"b": -9007199254740993.0}]}"#).is_err());
    let exact = r#"{"a": [18446744073709551615, 0.10, 1E+2, -0.0, "1234567890123456.78"]}"#;
    parse::check_numbers(exact).unwrap();
}

#[test]
fn what_draws_nothing_is_spelled_out_and_every_script_stays_readable() {
    let hidden = "a\u{200b}\u{e0041}\u{a0}\u{3000}\u{fe0f}\u{3164}\u{2800}\u{ad}\u{2028}\r\n";
    let shown = r"a\u200b\u{e0041}\u00a0\u3000\ufe0f\u3164\u2800\u00ad\u2028\u000d\u000a";
    assert_eq!(visible(hidden), shown);
    let readable = "张三 café नमस्ते สวัสดี 🦀";
    assert_eq!(visible(readable), readable);
}
