use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rmcp::model::CallToolRequestParams;

use crate::{Client, connect};

/// `a` and `b` are JSON text, so that they reach the server as written.
async fn call(client: &Client, tool: &'static str, a: &str, b: &str) -> Result<String, String> {
    let arguments = serde_json::from_str(&format!(r#"{{"a": {a}, "b": {b}}}"#)).unwrap();
    let result = client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
    let result = result.await.unwrap();
    let text = common::text::result(&result);
    if result.is_error == Some(true) { Err(text) } else { Ok(text) }
}

#[tokio::test]
async fn results_are_exact() {
    let client = connect().await;
    for (tool, a, b, expected) in [
        ("add", "0.1", "0.2", "0.3"),
        ("add", "9007199254740993", "1", "9007199254740994"),
        ("add", "18446744073709551615", "1", "18446744073709551616"),
        ("add", "2.0", r#"" 2 ""#, "4"),
        ("add", r#""1e3""#, "1e-7", "1000.0000001"),
        ("add", r#""+.5""#, r#""2.""#, "2.5"),
        ("subtract", r#""1234567890123456.78""#, "1234567890123456", "0.78"),
        ("add", "0.000123456789012345", "0", "0.000123456789012345"),
        ("subtract", "-0.5", "-0.5", "0"),
        ("subtract", "-9223372036854775808", "1", "-9223372036854775809"),
        ("multiply", "1.1", "1.1", "1.21"),
        ("multiply", "-3", "0", "0"),
        ("multiply", r#""1e20""#, "1e-20", "1"),
        ("multiply", r#""1e20""#, r#""0.1234567890123456789012""#, "12345678901234567890.12"),
        ("divide", r#""1e20""#, r#""0.0000001048576""#, "953674316406250000000000000"),
        ("divide", "1", "8", "0.125"),
        ("divide", "0", "-8", "0"),
        ("divide", "2", "3", "0.6666666666666666666666666667\n(rounded)"),
    ] {
        assert_eq!(call(&client, tool, a, b).await.as_deref(), Ok(expected), "{tool} {a} {b}");
    }
}

#[tokio::test]
async fn what_cannot_be_exact_is_a_tool_error() {
    let client = connect().await;
    for (tool, a, b, why) in [
        ("divide", "1", "0", "divide by zero"),
        ("divide", "1", "-0.0", "divide by zero"),
        ("divide", "1e-28", "1000", "exactly"),
        ("divide", r#""1e28""#, "0.001", "exactly"),
        ("add", r#""1e28""#, "0.1", "exactly"),
        ("add", r#""79228162514264337593543950335""#, "1", "exactly"),
        ("add", r#""0.12345678901234567890123456789012""#, "0", "exactly"),
        ("add", r#""1e999999999999""#, "0", "exactly"),
        ("multiply", "1e-20", "1e-20", "exactly"),
        ("multiply", "18446744073709551615", "18446744073709551615", "exactly"),
        ("add", "9007199254740993.0", "1", "as a string"),
        ("add", "18446744073709551617", "1", "as a string"),
        ("subtract", "1234567890123456.78", "1234567890123456", "as a string"),
        ("subtract", "1000000000000000.01", "1000000000000000", "as a string"),
        ("add", "0.12345678901234567891", "0", "as a string"),
        ("add", "1e308", "1e308", "as a string"),
        ("add", r#""1,000""#, "1", "not a number"),
        ("add", r#""NaN""#, "1", "not a number"),
        ("add", "null", "1", "not a number"),
    ] {
        let outcome = call(&client, tool, a, b).await;
        assert!(outcome.as_ref().is_err_and(|e| e.contains(why)), "{tool} {a} {b}: {outcome:?}");
    }
}

#[tokio::test]
async fn subtracting_undoes_adding_and_dividing_undoes_multiplying() {
    let client = connect().await;
    let mut seeded = TestRunner::deterministic();
    let decimal =
        (1..10_i64.pow(13), 0..12, proptest::bool::ANY).prop_map(|(digits, places, minus)| {
            format!("\"{}e-{places}\"", if minus { -digits } else { digits })
        });
    for _ in 0..100 {
        let (a, b) = (&decimal, &decimal).new_tree(&mut seeded).unwrap().current();
        let plain_a = call(&client, "add", &a, "0").await;
        for (there, back) in [("add", "subtract"), ("multiply", "divide")] {
            let half_way = format!("\"{}\"", call(&client, there, &a, &b).await.unwrap());
            assert_eq!(call(&client, back, &half_way, &b).await, plain_a, "{there} {a} {b}");
        }
    }
}
