//! Lets the model reply in words.
//!
//! With a list of tools in view it only calls or refuses, so here it reads the same conversation
//! without them, and with each result beside its question.

use anyhow::Result;

use crate::conversation::{Call, Conversation, Exchange};
use crate::engine::{Bookmark, Engine};
use crate::prompt::Prompt;

/// Taking the likeliest token each time can go round in a circle.
const MAX_TOKENS: usize = 400;
const MAX_QUESTION_TOKENS: usize = 40;

/// Answers, and asks for the values that are `missing`. Returns whether the reply was cut.
pub fn speak(
    engine: &mut Engine,
    conversation: &Conversation,
    missing: &[String],
    mut say: impl FnMut(&str),
) -> Result<bool> {
    let Conversation { current, max_tokens, .. } = conversation;
    let has_results = current.outcomes.iter().any(|outcome| !outcome.failed());
    if missing.is_empty() || has_results {
        let mut prompt = history(conversation);
        prompt.turn("user", &with_results(current)).open("assistant");
        engine.resume(Bookmark::Speech);
        let cut = engine.write(&prompt, max_tokens.unwrap_or(MAX_TOKENS), |piece| {
            say(piece);
            true
        })?;
        engine.bookmark_here(Bookmark::Speech);
        if missing.is_empty() || cut {
            return Ok(cut);
        }
        say(" ");
    }
    ask(engine, missing, say)?;
    Ok(false)
}

/// The model sees only what is missing. Shown the question, it would answer with made-up values.
fn ask(engine: &mut Engine, missing: &[String], mut say: impl FnMut(&str)) -> Result<()> {
    const OPENING: &str = "Please tell me";
    let request = format!("You need to know: {}. Ask me for that.", missing.join(" and "));
    let mut prompt = Prompt::default();
    prompt.turn("user", &request).open("assistant").text(OPENING);
    let mut opening = OPENING;
    engine.write(&prompt, MAX_QUESTION_TOKENS, |piece| {
        say(&format!("{}{piece}", std::mem::take(&mut opening)));
        !piece.contains(['.', '?', '。', '？'])
    })?;
    Ok(())
}

fn history(conversation: &Conversation) -> Prompt {
    let mut prompt = Prompt::default();
    if !conversation.system.is_empty() {
        prompt.turn("system", &conversation.system);
    }
    for exchange in &conversation.earlier {
        prompt.turn("user", &with_results(exchange));
        if let Some(answer) = &exchange.answer {
            prompt.turn("assistant", answer);
        }
    }
    prompt
}

fn with_results(Exchange { question, outcomes, .. }: &Exchange) -> String {
    let mut results = String::new();
    for (place, outcome) in outcomes.iter().enumerate() {
        // An error that a later call put right would only confuse the answer.
        if !outcome.failed() || place + 1 == outcomes.len() {
            // Without the arguments, the answer quotes the question in units of its own choosing.
            let Call { name, arguments } = &outcome.call;
            let arguments = Vec::from_iter(arguments.iter().map(|(k, v)| format!("{k}={v}")));
            results += &format!("{name}({}) returned: {}\n", arguments.join(", "), outcome.result);
        }
    }
    let request = match outcomes.last() {
        None => return question.clone(),
        Some(last) if last.failed() => "Tell me in one sentence what went wrong.",
        _ if outcomes.iter().filter(|outcome| !outcome.failed()).count() > 1 => {
            "Answer every part of my question briefly, and state each result."
        }
        _ => "Answer in one short sentence that states this result.",
    };
    format!("{question}\n\n{results}\n{request}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn history_follows_the_chat_template_with_results_beside_their_question() {
        let call = json!({"function": {"name": "add", "arguments": "{}"}});
        let conversation = crate::testing::conversation(json!({"messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Sum?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": "Error: try again"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": "5"},
            {"role": "assistant", "content": "It is 5."},
            {"role": "user", "content": "Thanks"},
        ]}));
        let text = history(&conversation).to_string();
        let start = "<|im_start|>system\nBe brief.<|im_end|>\n\
                     <|im_start|>user\nSum?\n\nadd() returned: 5\n";
        assert!(text.starts_with(start), "{text}");
        assert!(
            text.ends_with("<|im_end|>\n<|im_start|>assistant\nIt is 5.<|im_end|>\n"),
            "{text}"
        );
    }
}
