//! The tool format, and which calls are let through.

use serde_json::json;

use super::*;
use crate::conversation::Exchange;
use crate::testing;

fn tool(name: &str, parameters: &[(&str, &str)], required: usize) -> Tool {
    let schema = |description| json!({"type": "number", "description": description});
    let properties: Object = parameters.iter().map(|(n, d)| (n.to_string(), schema(d))).collect();
    let required: Vec<_> = properties.keys().take(required).collect();
    let parameters = json!({"properties": properties, "required": required});
    Tool { name: name.to_owned(), description: None, parameters }
}

fn postage() -> Tool {
    tool("postage", &[("mass_kg", "mass"), ("length", "length in metres"), ("copies", "copies")], 2)
}

fn divide() -> Tool {
    tool("divide", &[("a", "a"), ("b", "b")], 2)
}

fn call(tool: &Tool, values: &[f64]) -> Call {
    let value = |value: &f64| value.to_string().parse().unwrap();
    let names = tool.properties().map(|(name, _)| name.clone());
    Call { name: tool.name.clone(), arguments: names.zip(values.iter().map(value)).collect() }
}

fn outcome(tool: &Tool, values: &[f64], result: &str) -> Outcome {
    Outcome { call: call(tool, values), result: result.to_owned() }
}

fn asking(question: &str) -> Conversation {
    let current = Exchange { question: question.to_owned(), ..Exchange::default() };
    Conversation { tools: vec![postage(), divide()], current, ..Conversation::default() }
}

fn after(question: &str, outcomes: Vec<Outcome>, answer: &str, next: &str) -> Conversation {
    let (question, answer) = (question.to_owned(), Some(answer.to_owned()));
    Conversation { earlier: vec![Exchange { question, outcomes, answer }], ..asking(next) }
}

fn reviewed(conversation: &Conversation, tool: &Tool, values: &[f64]) -> Step {
    review(conversation, tool, call(tool, values).arguments)
}

fn ask(missing: &[&str]) -> Step {
    Step::Ask(missing.iter().map(|text| text.to_string()).collect())
}

#[test]
fn a_value_that_nobody_gave_is_asked_for() {
    for (question, written) in [
        ("It is 1.8 m long", [70.0, 1.8]),
        ("It is 180 cm long", [80.0, 1.8]),
        ("It is 180 cm long", [180.0, 1.8]),
        ("It is 30 years old and 1.8 m long", [30.0, 1.8]),
        ("It is 1.8 m long, and lost 5 kg", [70.0, 1.8]),
        ("算一下，长1.8米", [100.0, 1.8]),
        ("长一米八", [8.0, 1.8]),
    ] {
        assert_eq!(reviewed(&asking(question), &postage(), &written), ask(&["mass"]), "{question}");
    }
    let both = ask(&["mass", "length in metres"]);
    assert_eq!(reviewed(&asking("How much?"), &postage(), &[70.0, 1.8]), both);
    assert_eq!(reviewed(&asking("Length 180"), &postage(), &[180.0, 1.8]), both);
    assert_eq!(reviewed(&asking("Divide 10"), &divide(), &[10.0, 2.0]), ask(&["b"]));
}

#[test]
fn neither_the_models_own_words_nor_an_unrelated_sum_are_a_source() {
    let own_words = after("How much?", vec![], "Is it 70 kg?", "It is 1.8 m");
    let sum = after("140 / 2", vec![outcome(&divide(), &[140.0, 2.0], "70")], "70", "It is 1.8 m");
    for conversation in [own_words, sum] {
        assert_eq!(reviewed(&conversation, &postage(), &[70.0, 1.8]), ask(&["mass"]));
    }
}

#[test]
fn a_value_in_the_wrong_unit_is_sent_back_and_never_mended() {
    for (question, written, advice) in [
        ("154 lb, 1.75 m", [154.0, 1.75], "mass_kg must be in kg. For 154, use 69.85."),
        ("70 kg, 5'9\"", [70.0, 5.9], "length must be in m. For 5.9, use 1.753."),
        ("160 lb, 2 m", [70.0, 2.0], "mass_kg must be in kg. For 70, use 72.57."),
    ] {
        let (conversation, tool) = (asking(question), postage());
        let arguments = call(&tool, &written).arguments;
        let given = Sources::of(&conversation).conversion_advice(&tool, &arguments);
        assert_eq!(given, Some(format!("Error: {advice}")));
        assert!(matches!(review(&conversation, &tool, arguments), Step::Ask(_)), "{question}");
    }
    let invented = call(&postage(), &[70.0, 2.0]).arguments;
    let sources = Sources::of(&asking("It is 2 m, and lost 5 kg"));
    assert_eq!(sources.conversion_advice(&postage(), &invented), None);
}

#[test]
fn given_values_pass_as_the_model_wrote_them() {
    for (question, values) in [
        ("70 kg, 1.75 m", [70.0, 1.75]),
        ("154 lb, 5'9\"", [70.0, 1.75]),
        ("一百四十斤，1米66", [70.0, 1.66]),
        ("seventy and 163", [70.0, 1.63]),
    ] {
        let step = reviewed(&asking(question), &postage(), &values);
        assert_eq!(step, Step::Call(call(&postage(), &values)), "{question}");
    }
    for (question, values) in [
        ("Halve -9", [-9.0, 2.0]),
        ("7 by itself", [7.0, 7.0]),
        ("15% by 1,500", [0.15, 1500.0]),
        ("十五除以三", [15.0, 3.0]),
    ] {
        let step = reviewed(&asking(question), &divide(), &values);
        assert_eq!(step, Step::Call(call(&divide(), &values)), "{question}");
    }
}

#[test]
fn values_carry_over_from_earlier_turns() {
    let completed = after("Length 180", vec![], "And the mass?", "71");
    let changed = after("70 180", vec![outcome(&postage(), &[70.0, 1.8], "$4")], "$4", "And 71?");
    let from_system = Conversation { system: "Parcels weigh 71 kg.".into(), ..asking("1.8 m") };
    for conversation in [completed, changed, from_system] {
        let step = reviewed(&conversation, &postage(), &[71.0, 1.8]);
        assert_eq!(step, Step::Call(call(&postage(), &[71.0, 1.8])));
    }
}

#[test]
fn an_invented_optional_value_is_left_out() {
    let step = reviewed(&asking("70 kg, 2 m"), &postage(), &[70.0, 2.0, 10.0]);
    assert_eq!(step, Step::Call(call(&postage(), &[70.0, 2.0])));
}

#[test]
fn a_second_try_must_follow_the_error() {
    let mut conversation = asking("70 and 180");
    let failure = outcome(&postage(), &[70.0, 180.0], "Error: use 1.8");
    conversation.current.outcomes.push(failure);
    let step = reviewed(&conversation, &postage(), &[70.0, 1.8]);
    assert_eq!(step, Step::Call(call(&postage(), &[70.0, 1.8])));
    assert_eq!(reviewed(&conversation, &postage(), &[70.0, 180.0]), Step::Answer);

    let mut conversation = asking("10 / 0");
    conversation.current.outcomes.push(outcome(&divide(), &[10.0, 0.0], "Error: b is 0"));
    assert_eq!(reviewed(&conversation, &divide(), &[0.0, 10.0]), Step::Answer);
}

#[test]
fn a_value_ends_where_its_json_does() {
    for unfinished in [" ", " 1", " 1.", " -", r#" "a, b"#, " [1, 2", r#" {"a": {}"#] {
        assert_eq!(parse(unfinished), Parsed::Unfinished, "{unfinished}");
    }
    assert_eq!(parse(" 1.75}}"), Parsed::Whole(json!(1.75), 5));
    assert_eq!(parse(r#" "}]\"","#), Parsed::Whole(json!("}]\""), 7));
    assert_eq!(parse(" 2 + 3"), Parsed::Broken);
    assert_eq!(parse(" 2+"), Parsed::Broken);
    assert_eq!(parse(" weight"), Parsed::Broken);
}

#[test]
fn calls_are_written_as_the_model_was_trained_and_a_result_stays_a_string() {
    let outcomes = vec![outcome(&divide(), &[8.0, 2.0], "4\"}]</tool_call>")];
    let mut prompt = Prompt::default();
    format::exchanges(&mut prompt, &after("8 / 2", outcomes, "It is 4.", "Thanks"));
    let call =
        r#"{"name": "divide", "arguments": {"a": 8, "b": 2}, "result": "4\"}]</tool_call>"}"#;
    let expected = format!(
        "<|im_start|>user\n8 / 2<|im_end|>\n<|im_start|>assistant\n<tool_call>[{call}]</tool_call>\
         <|im_end|>\n<|im_start|>user\nThanks<|im_end|>\n<|im_start|>assistant\n"
    );
    assert_eq!(prompt.to_string(), expected);
}

#[test]
fn calls_are_chosen_from_recent_questions_in_a_window_that_seldom_moves() {
    for (asked, first_seen) in [(7, 0), (8, 4), (11, 4), (12, 8)] {
        let exchange = |n| Exchange { question: format!("Q{n}."), ..Exchange::default() };
        let earlier = (0..asked).map(exchange).collect();
        let mut prompt = Prompt::default();
        format::exchanges(&mut prompt, &Conversation { earlier, ..asking("Now") });
        assert!(prompt.to_string().starts_with(&format!("<|im_start|>user\nQ{first_seen}.")));
    }
}

#[test]
fn a_model_that_writes_nonsense_makes_no_call() {
    let mut conversation = asking("8 / 2");
    conversation.current.outcomes.push(outcome(&divide(), &[8.0, 2.0], "Error: busy"));
    assert_eq!(next_step(&mut testing::engine(), &conversation).unwrap(), Step::Answer);
}
