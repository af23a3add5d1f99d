//! Finds the values in a call that the model has made up.
//!
//! It knows no unit, language or tool. A value that stands in the conversation was given. For any
//! other, it asks the model two things. Was it sure of the value? And would it have written the
//! same without the conversation? It is sure that five minutes are 300 seconds, and only because
//! they were mentioned. A weight that nobody gave is either a guess, or the usual 70 kg.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::conversation::{Conversation, Message, Role};
use crate::writer::Draft;

/// A number in the user's words may be there by chance, as an age and not a weight.
const SURE_OF_A_COPY: f64 = 0.5;
/// For a number or an id that it picks from a result.
const SURE: f64 = 0.9;
/// For a value that stands nowhere. It is often 0.9 sure of a typical one, such as 50 g of cheese.
const VERY_SURE: f64 = 0.97;
/// The conversation must raise the odds of such a value by this factor.
const RAISED: f64 = 100.0;
/// Words can be put in many ways, so either will do for them: certainty, or much better odds.
const RAISED_FOR_WORDS: f64 = 1000.0;
/// The later digits of a number are rounding, and the model is seldom sure of them.
const DIGITS: usize = 3;

/// One argument of a call, as the model wrote it.
pub struct Argument<'a> {
    pub name: &'a str,
    /// A part of `draft.text`.
    pub value: &'a RawValue,
    pub schema: &'a Value,
    pub draft: &'a Draft,
}

/// `unprompted(before, text)` is the probability that the model, with no conversation, would write
/// `text` for this argument after the start `before` of its value.
pub fn is_made_up(
    Argument { name, value, schema, draft }: Argument,
    conversation: &Conversation,
    mut unprompted: impl FnMut(&str, &str) -> Result<f64>,
) -> Result<bool> {
    let value_start = place(value.get(), &draft.text).start;
    for scalar in scalars(value) {
        let (kind, text) = match serde_json::from_str(scalar)? {
            parsed if is_offered(&parsed, schema) => continue,
            Value::String(text) if !text.is_empty() => match Kind::of(&text) {
                Kind::Code | Kind::Words if is_an_id(name) => (Kind::Identifier, text),
                kind => (kind, text),
            },
            Value::Number(_) => (Kind::Number, scalar.to_owned()),
            _ => continue,
        };
        let written = scalar.strip_circumfix('"', '"').unwrap_or(scalar);
        let written = if kind == Kind::Number { leading_digits(written) } else { written };
        let part = place(written, &draft.text);
        let sure = draft.probability(part.clone());
        let mut raised = || {
            let without = unprompted(&draft.text[value_start..part.start], written)?;
            tracing::debug!(written, sure, without, "is it made up?");
            anyhow::Ok(odds(sure) / odds(without))
        };
        let is_from = |roles: &[Role]| {
            let messages = conversation.messages.iter().filter(|it| roles.contains(&it.role));
            is_in(&text, kind, messages)
        };
        let follows = match kind {
            _ if is_from(&[Role::User]) => kind != Kind::Number || sure >= SURE_OF_A_COPY,
            Kind::Words if is_from(&[Role::System, Role::Tool]) => true,
            // These often hold many ids and examples, and the wrong one is as bad as a made-up one.
            _ if is_from(&[Role::System, Role::Tool]) => sure >= SURE,
            Kind::Identifier => false,
            Kind::Number | Kind::Code => sure >= VERY_SURE && raised()? >= RAISED,
            Kind::Words if sure >= VERY_SURE => true,
            // A placeholder names its parameter, as "Your Book Title" does.
            Kind::Words if text.to_lowercase().contains(&name.replace('_', " ")) => false,
            Kind::Words => raised()? >= RAISED_FOR_WORDS,
        };
        if !follows {
            return Ok(true);
        }
    }
    Ok(false)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    /// One word with a digit in it, such as `A-17` or `2030-05-01`.
    Code,
    /// One word with an `@`, or text for a parameter that is named as an id. A likely one is
    /// still somebody else's, so it can only be copied.
    Identifier,
    Words,
}

impl Kind {
    fn of(text: &str) -> Self {
        match text.bytes().all(|byte| byte.is_ascii_graphic()) {
            true if serde_json::from_str::<f64>(text).is_ok() => Self::Number,
            true if text.contains('@') => Self::Identifier,
            true if text.contains(|c: char| c.is_ascii_digit()) => Self::Code,
            _ => Self::Words,
        }
    }
}

/// Such as `id`, `room_id`, `roomId` or `item_ids`.
fn is_an_id(parameter: &str) -> bool {
    let name = parameter.trim_end_matches('s');
    name == "id" || ["_id", "-id", "Id", "ID"].iter().any(|end| name.ends_with(end))
}

/// The tool's own default or one of its choices.
fn is_offered(value: &Value, schema: &Value) -> bool {
    let is_choice = |schema: &Value| schema["enum"].as_array().is_some_and(|it| it.contains(value));
    schema["default"] == *value || is_choice(schema) || is_choice(&schema["items"])
}

fn is_in<'a>(text: &str, kind: Kind, messages: impl Iterator<Item = &'a Message>) -> bool {
    let (text, mut given) = (text.to_lowercase(), messages.map(|it| it.text.to_lowercase()));
    given.any(|given| match kind {
        Kind::Number => {
            let numbers = given.split(|c: char| !c.is_ascii_digit() && c != '.');
            let mut numbers = numbers.filter_map(|it| it.trim_matches('.').parse::<f64>().ok());
            numbers.any(|number| Ok(number) == text.trim_start_matches('-').parse())
        }
        Kind::Words => given.contains(&text),
        // `A-1` is not in `A-17`.
        Kind::Code | Kind::Identifier => given.match_indices(&text).any(|(start, _)| {
            let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
            !given[..start].ends_with(goes_on) && !given[start + text.len()..].starts_with(goes_on)
        }),
    })
}

/// The numbers, strings and so on in a value, however deep.
fn scalars(value: &RawValue) -> Vec<&str> {
    let json = value.get();
    let fields = || serde_json::from_str::<BTreeMap<String, _>>(json);
    let items = serde_json::from_str::<Vec<&RawValue>>(json);
    match items.or_else(|_| fields().map(|fields| fields.into_values().collect())) {
        Ok(items) => items.into_iter().flat_map(scalars).collect(),
        Err(_) => vec![json],
    }
}

fn leading_digits(number: &str) -> &str {
    let digits = number.char_indices().filter(|(_, c)| c.is_ascii_digit());
    let last = digits.skip_while(|&(_, c)| c == '0').nth(DIGITS - 1);
    last.map_or(number, |(place, _)| &number[..=place])
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn place(part: &str, text: &str) -> Range<usize> {
    text.substr_range(part).expect("it is a slice of the text").into()
}

fn odds(probability: f64) -> f64 {
    probability / (1.0 - probability).max(1e-6)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The model writes `value` with the probability `sure`, and with `unprompted` on its own.
    fn passes(said: (Role, &str), value: &str, sure: f32, unprompted: f64) -> bool {
        passes_as("value", said, value, sure, unprompted)
    }

    fn passes_as(name: &str, said: (Role, &str), value: &str, sure: f32, unprompted: f64) -> bool {
        let draft =
            Draft { text: value.into(), tokens: vec![(value.len(), sure)], ..Draft::default() };
        let schema = &json!({"default": 25, "enum": ["high"]});
        let value = serde_json::from_str(&draft.text).unwrap();
        let argument = Argument { name, value, schema, draft: &draft };
        let messages = vec![Message::new(said.0, said.1)];
        let conversation = Conversation { messages, ..Conversation::default() };
        !is_made_up(argument, &conversation, |_, _| Ok(unprompted)).unwrap()
    }

    #[test]
    fn a_value_from_the_user_a_result_or_the_schema_passes() {
        assert!(passes((Role::User, "体重70公斤"), "70.0", 0.8, 0.9));
        assert!(passes((Role::Tool, "4. 订机票"), "\"4\"", 0.95, 0.9));
        assert!(passes((Role::User, "to Li@a.example"), r#"["li@a.example"]"#, 0.1, 0.9));
        for value in ["25", "\"high\"", "true", "null", "[]"] {
            assert!(passes((Role::User, ""), value, 0.1, 0.9), "{value}");
        }
    }

    #[test]
    fn part_of_another_number_or_the_models_own_words_are_no_source() {
        assert!(!passes((Role::User, "I am 1.70 m, or 170 cm"), "70", 0.8, 0.9));
        assert!(!passes((Role::Assistant, "Say 70 kg"), "70", 0.8, 0.9));
        assert!(!passes((Role::Tool, "2030-01-04"), "1", 0.3, 0.9));
        assert!(!passes((Role::Tool, "A-1: Maple, A-2: Cedar"), "\"A-1\"", 0.7, 0.1));
        assert!(!passes((Role::User, "Book A-17"), "\"A-1\"", 0.7, 0.1));
        assert!(!passes((Role::System, "litres per 100 km"), "100", 0.7, 0.1));
    }

    #[test]
    fn an_id_in_text_can_only_be_copied_though_a_number_can_be_worked_out() {
        let said = (Role::User, "Delete my shopping list, the second note");
        for name in ["id", "note_id", "noteId", "note_ids"] {
            assert!(!passes_as(name, said, "\"shopping-list\"", 0.99, 1e-9), "{name}");
            assert!(!passes_as(name, said, "\"note-2\"", 0.99, 1e-9), "{name}");
            assert!(passes_as(name, said, "2", 0.99, 0.1), "{name}");
            assert!(
                passes_as(name, (Role::User, "删除wiki-a吧"), "\"wiki-a\"", 0.6, 0.1),
                "{name}"
            );
        }
        assert!(passes_as("paid", said, "\"shopping-list\"", 0.99, 1e-9));
    }

    #[test]
    fn any_other_number_or_id_must_be_both_sure_and_due_to_the_conversation() {
        for value in ["300", "\"A-300\"", r#"{"inner": [300]}"#] {
            let said = (Role::User, "five minutes");
            assert!(passes(said, value, 0.99, 0.1), "{value}");
            assert!(!passes(said, value, 0.93, 0.001), "a guess: {value}");
            assert!(!passes(said, value, 0.99, 0.9), "a habit: {value}");
        }
    }

    #[test]
    fn words_may_be_reworded_but_an_address_may_not() {
        let said = (Role::User, "Tell Li that I am late");
        assert!(passes(said, "\"I will be late\"", 0.1, 1e-9));
        assert!(!passes(said, "\"New York\"", 0.6, 0.4));
        assert!(!passes_as("message_text", said, "\"Your Message Text\"", 0.4, 1e-9));
        assert!(!passes(said, "\"li@example.com\"", 0.99, 1e-9));
    }

    #[test]
    fn only_the_first_digits_count() {
        assert_eq!(["48.8566", "-0.00125", "7"].map(leading_digits), ["48.8", "-0.00125", "7"]);
    }
}
