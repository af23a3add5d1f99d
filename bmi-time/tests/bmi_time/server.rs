//! The two tools, called over a real pipe with no model in sight.

use serde_json::{Value, json};

use crate::lesson::Lesson;

fn call(tool: &str, arguments: Value) -> Value {
    let me = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me});
    let call = json!({"name": tool, "arguments": arguments});
    let input = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    // The broken settings show that the server never looks at them.
    let mut lesson = Lesson::unconfigured(&["server"]).env_file("broken").env("TZ", "IST-5:30");
    let run = lesson.type_in(&input.map(|message| message.to_string()).join("\n"));
    assert_eq!(run.code, Some(0), "{run:?}");
    serde_json::from_str::<Value>(run.stdout.lines().last().unwrap()).unwrap()["result"].take()
}

#[test]
fn the_bmi_comes_with_its_class_as_text_and_as_data() {
    for (weight_kg, height_m, bmi, class) in [
        (70.0, 1.75, 22.86, "normal weight"),
        (73.9, 2.0, 18.48, "underweight"),
        (74.0, 2.0, 18.5, "normal weight"),
        // Exactly 25, although floating point makes it 24.999…
        (64.0, 1.6, 25.0, "overweight"),
        // 24.996, 18.497 and 29.998: the figure that is shown stays in its class.
        (65.6, 1.62, 24.99, "normal weight"),
        (73.99, 2.0, 18.49, "underweight"),
        (119.99, 2.0, 29.99, "overweight"),
        (120.0, 2.0, 30.0, "obese"),
    ] {
        let result = call("calculate_bmi", json!({"weight_kg": weight_kg, "height_m": height_m}));
        assert_eq!(result["structuredContent"], json!({"bmi": bmi, "class": class}));
        assert_eq!(result["content"][0]["text"], bmi.to_string());
    }
}

#[test]
fn an_impossible_body_is_a_tool_error_that_names_the_unit() {
    for (weight_kg, height_m, unit) in [
        (70.0, 180.0, "centimetres"),
        (70.0, 0.0, "metres"),
        (70.0, -1.75, "metres"),
        (0.0, 1.75, "kilograms"),
        (-70.0, 1.75, "kilograms"),
        (1e308, 1.75, "kilograms"),
    ] {
        let result = call("calculate_bmi", json!({"weight_kg": weight_kg, "height_m": height_m}));
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains(unit), "{result}");
    }
}

#[test]
fn the_time_is_local_and_carries_its_offset() {
    let result = call("get_time", json!({}));
    assert!(result["content"][0]["text"].as_str().unwrap().contains("+05:30"), "{result}");
}
