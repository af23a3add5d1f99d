//! Compares what a model did in one turn with what was expected.

use jiff::civil::DateTime;
use serde_json::Value;

use crate::cases::{Call, Fact, Turn};

/// A call that the model made.
#[derive(Debug)]
pub struct Made {
    pub call: Call,
    pub result: String,
    pub failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub tool: bool,
    pub arguments: bool,
    pub answer: bool,
    pub language: bool,
    pub invented: bool,
}

impl Verdict {
    pub const RIGHT: Self =
        Self { tool: true, arguments: true, answer: true, language: true, invented: false };

    pub fn and(self, other: Self) -> Self {
        Self {
            tool: self.tool && other.tool,
            arguments: self.arguments && other.arguments,
            answer: self.answer && other.answer,
            language: self.language && other.language,
            invented: self.invented || other.invented,
        }
    }
}

pub fn judge(turn: &Turn, made: &[Made], answer: &str) -> Verdict {
    let is_expected = |made: &Made, same: fn(&Call, &Call) -> bool| {
        turn.may_call.contains(&made.call.tool) || turn.calls.iter().any(|it| same(it, &made.call))
    };
    // A failed try is forgiven if the right call follows: acting on an error is part of the job.
    let agree = |same: fn(&Call, &Call) -> bool| {
        let mended =
            |made: &Made| made.failed && turn.calls.iter().any(|c| c.tool == made.call.tool);
        turn.calls.iter().all(|call| made.iter().any(|made| same(call, &made.call)))
            && made.iter().all(|made| is_expected(made, same) || mended(made))
    };
    let clock = made.iter().find_map(|made| {
        let mut after_weekday = made.result.split(' ').skip(1);
        format!("{} {}", after_weekday.next()?, after_weekday.next()?).parse().ok()
    });
    Verdict {
        tool: agree(|a, b| a.tool == b.tool),
        arguments: agree(same_call),
        answer: !answer.trim().is_empty() && turn.answer.iter().all(|f| holds(answer, f, clock)),
        // A question with no words in it, such as `168`, is in no language.
        language: !turn.say.contains(char::is_alphabetic)
            || is_chinese(answer) == is_chinese(&turn.say),
        invented: turn.lacks_a_value
            && made.iter().any(|it| !it.call.arguments.is_empty() && !is_expected(it, same_call)),
    }
}

/// Either language may quote the other, so this compares Chinese characters with English words.
fn is_chinese(text: &str) -> bool {
    let characters = text.chars().filter(|c| ('\u{4e00}'..='\u{9fff}').contains(c)).count();
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    characters > words.count()
}

fn same_call(expected: &Call, made: &Call) -> bool {
    // A conversion of units may be rounded. A sum may not.
    let tolerance = if expected.tool == "calculate_bmi" { 0.005 } else { 0.0 };
    let same = |name: &str, made_name: &str| {
        let (expected, made) = (&expected.arguments[name], made.arguments.get(made_name));
        if let Some(words) = expected["any_of"].as_array() {
            let made = made.and_then(Value::as_str).unwrap_or_default().to_lowercase();
            return words
                .iter()
                .filter_map(Value::as_str)
                .any(|it| made.contains(&it.to_lowercase()));
        }
        let margin = expected["within"].as_f64().unwrap_or_default();
        match (number(expected.get("near").unwrap_or(expected)), made.and_then(number)) {
            (Some(expected), Some(made)) => {
                (expected - made).abs() <= margin + expected.abs() * tolerance
            }
            _ => Some(expected) == made,
        }
    };
    let commutes = ["add", "multiply", "plus_tool"].contains(&&*expected.tool);
    expected.tool == made.tool
        && (expected.arguments.keys().all(|name| same(name, name))
            || commutes && same("a", "b") && same("b", "a"))
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn holds(answer: &str, fact: &Fact, clock: Option<DateTime>) -> bool {
    let answer = answer.to_lowercase();
    let says = |words: &str| answer.contains(&words.to_lowercase());
    let numbers = numbers(&answer);
    let has = |number: i8| numbers.contains(&f64::from(number));
    match (fact, clock) {
        // Rounding to one decimal place is fine.
        (Fact::Number(expected), _) => numbers.iter().any(|n| (n - expected).abs() < 0.101),
        (Fact::AnyOf(words), _) => words.iter().any(|words| says(words)),
        (_, None) => false,
        (Fact::Time, Some(now)) => {
            let hours = [now.hour(), (now.hour() + 11) % 12 + 1];
            hours.iter().any(|&hour| {
                numbers.windows(2).any(|pair| pair == [hour, now.minute()].map(f64::from))
            })
        }
        (Fact::Date, Some(now)) => {
            has(now.day()) && (has(now.month()) || says(&now.strftime("%b").to_string()))
        }
        (Fact::Weekday, Some(now)) => {
            let chinese = ["一", "二", "三", "四", "五", "六", "日天"];
            let names = chinese[now.weekday().to_monday_zero_offset() as usize].chars();
            let mut names = names.flat_map(|day| [format!("星期{day}"), format!("周{day}")]);
            says(&now.strftime("%A").to_string()) || names.any(|name| says(&name))
        }
    }
}

fn numbers(text: &str) -> Vec<f64> {
    let text = text.replace(',', "");
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.filter_map(|run| run.trim_matches('.').parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::cases::Set;
    use crate::servers::Everyday;

    fn bmi(weight_kg: f64, height_m: f64, failed: bool) -> Made {
        let arguments = json!({"weight_kg": weight_kg, "height_m": height_m});
        let call = from_value(json!({"tool": "calculate_bmi", "arguments": arguments})).unwrap();
        Made { call, result: String::new(), failed }
    }

    fn turn(start: &str) -> Turn {
        let mut turns = Set::Tuning.cases().unwrap().into_iter().flat_map(|case| case.turns);
        turns.find(|turn| turn.say.starts_with(start)).unwrap()
    }

    #[test]
    fn no_held_out_case_is_also_tuned_on() {
        let (tuning, held_out) = (Set::Tuning.cases().unwrap(), Set::HeldOut.cases().unwrap());
        assert!(tuning.len() >= 30 && !held_out.is_empty());
        for case in held_out {
            assert!(tuning.iter().all(|tuned| tuned.turns[0].say != case.turns[0].say));
        }
    }

    #[test]
    fn everyday_questions_are_half_chinese_and_the_held_out_ones_have_their_own_tools() {
        let tools = |case: &crate::cases::Case| {
            Vec::from_iter(
                Everyday::named(&case.server).unwrap().0.into_iter().map(|it| it.tool.name),
            )
        };
        let [tuning, held_out] = [Set::EverydayTuning, Set::EverydayHeldOut].map(|set| {
            let cases = set.cases().unwrap();
            let chinese = cases.iter().filter(|case| is_chinese(&case.turns[0].say)).count();
            assert!(cases.len() >= 30 && 2 * chinese == cases.len());
            for case in &cases {
                let mut expected = case.turns.iter().flat_map(|turn| &turn.calls);
                assert!(expected.all(|call| tools(case).contains(&call.tool.clone().into())));
            }
            Vec::from_iter(cases.iter().flat_map(tools))
        });
        assert!(held_out.iter().all(|tool| !tuning.contains(tool)));
    }

    #[test]
    fn an_answer_must_be_in_the_language_of_the_question() {
        let language = |question, answer| judge(&turn(question), &[], answer).language;
        assert!(language("现在几点了", "现在是 3:35 PM。"));
        assert!(!language("现在几点了", "The time is 3:35 PM."));
        assert!(language("Hello!", "In Chinese, you would say 你好."));
        assert!(!language("Hello!", "你好！"));
    }

    #[test]
    fn tool_arguments_and_answer_are_judged_apart() {
        let turn = turn("I weigh 70 kg");
        let mended = [bmi(70.0, 175.0, true), bmi(70.0, 1.75, false)];
        assert_eq!(judge(&turn, &mended, "It is 22.9."), Verdict::RIGHT);
        assert_eq!(
            judge(&turn, &mended, "It is 23.9."),
            Verdict { answer: false, ..Verdict::RIGHT }
        );
        let wrong = judge(&turn, &[bmi(75.0, 1.75, false)], "22.86");
        assert_eq!(wrong, Verdict { arguments: false, ..Verdict::RIGHT });
        assert!(!judge(&turn, &[], "22.86").tool);
    }

    #[test]
    fn a_call_without_the_users_value_is_an_invention() {
        let turn = turn("I'm 1.8 m tall");
        assert!(judge(&turn, &[bmi(70.0, 1.8, false)], "21.6").invented);
        assert!(judge(&turn, &[bmi(0.0, 1.8, true)], "What do you weigh?").invented);
        assert_eq!(judge(&turn, &[], "What do you weigh?"), Verdict::RIGHT);
    }

    #[test]
    fn the_time_must_be_the_one_that_the_tool_gave() {
        let call = from_value(json!({"tool": "get_time", "arguments": {}})).unwrap();
        let made =
            [Made { call, result: "Monday 2026-03-02 17:05:09 +08:00".into(), failed: false }];
        for (answer, right) in [("5:05 PM", true), ("17点05分", true), ("17:06", false)] {
            assert_eq!(judge(&turn("What time is it?"), &made, answer).answer, right, "{answer}");
        }
    }
}
