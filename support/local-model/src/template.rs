//! The chat templates: how each model was trained to read a conversation.
//!
//! The Jinja templates that come with the models leave out the calls in a conversation, and
//! SmolLM2's leaves out the tools too. So they are written out here, with those added.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use crate::conversation::{Call, Conversation, Message, Role, Tool};
use crate::prompt::Prompt;

#[derive(Clone, Copy)]
pub enum Template {
    Granite,
    SmolLm2,
}

impl Template {
    /// The whole conversation, and the start of the model's turn.
    pub fn render(self, Conversation { messages, tools, .. }: &Conversation) -> Prompt {
        let (system, messages) = match &messages[..] {
            [first, rest @ ..] if first.role == Role::System => (&*first.text, rest),
            all => ("", all),
        };
        // With tools in view SmolLM2 only calls or refuses, so it reads a result without them.
        let follows_a_call = messages.last().is_some_and(|last| last.role != Role::User);
        let hides_calls = matches!(self, Self::SmolLm2) && follows_a_call;
        let tools = if hides_calls { &[] } else { &tools[..] };

        let mut prompt = Prompt::default();
        self.start_turn(&mut prompt, "system");
        match self {
            _ if tools.is_empty() && system.is_empty() => {
                prompt.text("You are a helpful AI assistant.");
            }
            _ if tools.is_empty() => {
                prompt.text(system);
            }
            Self::Granite => self.granite_tools(&mut prompt, system, tools),
            Self::SmolLm2 => smol_lm2_tools(&mut prompt, system, tools),
        }
        self.end_turn(&mut prompt);
        for message in messages.iter().filter(|it| it.calls.is_empty() || !hides_calls) {
            self.message(&mut prompt, message);
        }
        self.start_turn(&mut prompt, "assistant");
        prompt
    }

    /// The special token with which the model ends its turn.
    pub fn end(self) -> &'static str {
        match self {
            Self::Granite => "<|end_of_text|>",
            Self::SmolLm2 => "<|im_end|>",
        }
    }

    /// What comes before the JSON list of calls.
    pub fn start_calls(self, prompt: &mut Prompt) -> &mut Prompt {
        match self {
            Self::Granite => prompt.special("<|tool_call|>"),
            Self::SmolLm2 => prompt.text("<tool_call>"),
        }
    }

    fn start_turn(self, prompt: &mut Prompt, role: &str) {
        match self {
            Self::Granite => {
                prompt.special("<|start_of_role|>").text(role).special("<|end_of_role|>")
            }
            Self::SmolLm2 => prompt.special("<|im_start|>").text(role).text("\n"),
        };
    }

    fn end_turn(self, prompt: &mut Prompt) {
        prompt.special(self.end()).text("\n");
    }

    fn message(self, prompt: &mut Prompt, Message { role, text, calls }: &Message) {
        let name = match (role, self) {
            (Role::System, _) => "system",
            (Role::Assistant, _) => "assistant",
            (Role::Tool, Self::Granite) => "tool",
            // SmolLM2 was never trained on a tool's result, and knows no role for one.
            (Role::User, _) | (Role::Tool, Self::SmolLm2) => "user",
        };
        self.start_turn(prompt, name);
        if let (Role::Tool, Self::SmolLm2) = (role, self) {
            prompt.text("Answer my question with this result of a tool: ");
        }
        prompt.text(text);
        if !calls.is_empty() {
            let calls = calls.iter().map(|Call { name, arguments }| {
                let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!({}));
                json!({"name": name, "arguments": arguments})
            });
            self.start_calls(prompt).text(&spaced(&calls.collect()));
            if let Self::SmolLm2 = self {
                prompt.text("</tool_call>");
            }
        }
        self.end_turn(prompt);
    }

    /// The two sentences are those of IBM's template. That drops them when there is a system
    /// prompt, and the model then seldom calls a tool for a question in Chinese. We keep both.
    fn granite_tools(self, prompt: &mut Prompt, system: &str, tools: &[Tool]) {
        prompt.text(
            "You are a helpful assistant with access to the following tools. When a tool is \
             required to answer the user's query, respond only with ",
        );
        self.start_calls(prompt).text(" followed by a JSON list of tools used.");
        if !system.is_empty() {
            prompt.text(" ").text(system);
        }
        self.end_turn(prompt);
        self.start_turn(prompt, "available_tools");
        prompt.text(&indented(&definitions(tools)));
    }
}

/// The prompt of the model's card, shortened.
fn smol_lm2_tools(prompt: &mut Prompt, system: &str, tools: &[Tool]) {
    prompt.text(&format!(
        "You are an expert in composing functions. You have access to the following tools:\n\
         <tools>{}</tools>\n\n\
         If no function call is needed, please make the tool calls an empty list '[]'.\n\
         <tool_call>[{{\"name\": \"func_name1\", \"arguments\": {{\"argument1\": \"value1\"}}}}]\
         </tool_call>\n{system}",
        spaced(&definitions(tools))
    ));
}

fn definitions(tools: &[Tool]) -> Value {
    tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect()
}

fn indented(value: &Value) -> String {
    let mut json = Vec::new();
    let mut writer = Serializer::with_formatter(&mut json, PrettyFormatter::with_indent(b"    "));
    value.serialize(&mut writer).expect("a value can be written");
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// JSON with Python's spaces, which is how the models have always seen it.
fn spaced(value: &Value) -> String {
    let field = |(name, value): (&String, _)| format!("{}: {}", json!(name), spaced(value));
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spaced)).join(", ")),
        Value::Object(map) => format!("{{{}}}", Vec::from_iter(map.iter().map(field)).join(", ")),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn conversation(question: &str) -> Conversation {
        let call = json!({"function": {"name": "add", "arguments": r#"{"a":1}"#}});
        testing::conversation(json!({
            "tools": [{"function": {"name": "add"}}],
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"type": "text", "text": question}]},
                {"role": "assistant", "content": null, "tool_calls": [call]},
                {"role": "tool", "content": "5"},
            ],
        }))
    }

    #[test]
    fn granite_reads_the_system_prompt_the_tools_and_every_message() {
        let prompt = Template::Granite.render(&conversation("Sum?")).to_string();
        let expected = r#" tools used. Be brief.<|end_of_text|>
<|start_of_role|>available_tools<|end_of_role|>[
    {
        "type": "function",
        "function": {
            "name": "add"
        }
    }
]<|end_of_text|>
<|start_of_role|>user<|end_of_role|>Sum?<|end_of_text|>
<|start_of_role|>assistant<|end_of_role|><|tool_call|>[{"name": "add", "arguments": {"a": 1}}]<|end_of_text|>
<|start_of_role|>tool<|end_of_role|>5<|end_of_text|>
<|start_of_role|>assistant<|end_of_role|>"#;
        assert!(prompt.ends_with(expected), "{prompt}");
    }

    #[test]
    fn smol_lm2_reads_a_result_as_the_users_words_without_the_tools() {
        let prompt = Template::SmolLm2.render(&conversation("Sum?")).to_string();
        assert!(prompt.ends_with("of a tool: 5<|im_end|>\n<|im_start|>assistant\n"), "{prompt}");
        assert!(prompt.contains("Be brief.") && !prompt.contains("add"), "{prompt}");
    }

    #[test]
    fn without_tools_in_the_request_nothing_is_added_or_taken_out() {
        let system = r#"Tools: {"name": "add"}"#;
        let request = json!({"messages": [{"role": "system", "content": system}]});
        let prompt = Template::SmolLm2.render(&testing::conversation(request)).to_string();
        let expected = format!("<|im_start|>system\n{system}<|im_end|>\n<|im_start|>assistant\n");
        assert_eq!(prompt, expected);
    }

    #[test]
    fn special_tokens_in_a_message_stay_text() {
        let tokenizer = testing::writer().tokenizer;
        for template in [Template::Granite, Template::SmolLm2] {
            let end = tokenizer.special(template.end()).unwrap();
            let turns = |question| {
                let tokens = tokenizer.encode(&template.render(&conversation(question))).unwrap();
                tokens.into_iter().filter(|&token| token == end).count()
            };
            assert_eq!(turns(template.end()), turns("Sum?"));
        }
    }
}
