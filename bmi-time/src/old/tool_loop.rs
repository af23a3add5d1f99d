//! The loop: ask the model, run the tools that it picks, tell it the results, and ask again.
//!
//! The model never runs anything and never speaks MCP. It only writes down the calls that it
//! would like, and this loop makes them.

use anyhow::{Result, bail};
use llm::{Call, Message, Model, Progress, Request, ToolMode};
use rmcp::model::CallToolResult;

use crate::old::ToolSource;
use crate::old::tool_source::failure;
use crate::old::translate::{self, Toolbox};

/// A confused model can call tools for ever, and each round costs time or money.
pub const MAX_ROUNDS: usize = 10;

/// What the loop reports as it goes. It never prints or prompts, so any program can use it.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The model is being asked. Rounds count from 1 for each question.
    Round(usize),
    /// A piece of the model's text, or a retry.
    Model(Progress<'a>),
    /// The model wants this call.
    Call(&'a Call),
    /// What came of it, as the model will read it.
    Result { text: &'a str, is_error: bool },
    /// The answer stops short, at the model's length limit.
    Cut,
}

/// A model remembers nothing: the whole conversation is sent again with every request.
pub struct Conversation {
    messages: Vec<Message>,
    tool_mode: ToolMode,
}

impl Conversation {
    pub fn new(system_prompt: &str, tool_mode: ToolMode) -> Self {
        Self { messages: vec![Message::System(system_prompt.to_owned())], tool_mode }
    }

    /// Answers a question with the help of the tools in `source`.
    pub async fn ask(
        &mut self,
        question: &str,
        model: &Model,
        source: &mut impl ToolSource,
        report: impl FnMut(Event),
    ) -> Result<String> {
        self.respond([Message::User(question.to_owned())], model, source, report).await
    }

    /// [`ask`](Self::ask), for a question that is several messages, as an MCP prompt can be.
    pub async fn respond(
        &mut self,
        question: impl IntoIterator<Item = Message>,
        model: &Model,
        source: &mut impl ToolSource,
        mut report: impl FnMut(Event),
    ) -> Result<String> {
        let toolbox = Toolbox::new(source.list().await?);
        let (tools, tool_mode) = (toolbox.for_model(), self.tool_mode);

        // Work on a copy. A provider refuses a history with an unanswered call, and that is
        // what an error or Ctrl-C half way would leave behind.
        let mut messages = self.messages.clone();
        messages.extend(question);

        for round in 1..=MAX_ROUNDS {
            report(Event::Round(round));
            let request = Request { messages: &messages, tools, tool_mode, max_tokens: None };
            let turn = model.reply(request, |progress| report(Event::Model(progress))).await?;
            messages.push(Message::Assistant(turn.clone()));

            // A reply without a call is the answer.
            if turn.calls.is_empty() {
                if turn.cut {
                    report(Event::Cut);
                }
                self.messages = messages;
                return Ok(turn.text);
            }

            // Every call gets a result, even one that fails: the model can often mend it.
            for call in &turn.calls {
                report(Event::Call(call));
                let result = run(call, &toolbox, source).await?;
                let text = translate::result(&result);
                report(Event::Result { text: &text, is_error: result.is_error == Some(true) });
                messages.push(Message::result(call, text));
            }
        }
        bail!(
            "the model was still calling tools at the limit of {MAX_ROUNDS} rounds. \
             Ask for one thing at a time, or try a stronger model."
        )
    }

    /// Adds something for the model to read along with the next question.
    pub fn add(&mut self, message: Message) {
        self.messages.push(message);
    }

    /// Forgets everything but the system prompt.
    pub fn clear(&mut self) {
        self.messages.truncate(1);
    }
}

/// A model can name a tool that does not exist, or write broken JSON. Then nothing runs.
async fn run(call: &Call, tools: &Toolbox, source: &mut impl ToolSource) -> Result<CallToolResult> {
    match (tools.find(&call.name), call.parse_arguments()) {
        (Ok(tool), Ok(arguments)) => source.call(tool, arguments).await,
        (Err(complaint), _) | (_, Err(complaint)) => Ok(failure(complaint)),
    }
}
