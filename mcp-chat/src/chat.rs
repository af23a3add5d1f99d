//! `ask` and `chat`: questions go to lesson 3's loop, and lines that start with `/` are ours.

use anyhow::{Context, Result, bail, ensure};
use ask_back::{form, terminal};
use bmi_time::terminal::{Input, Printer};
use bmi_time::{Conversation, Event, translate};
use common::{show, text};
use llm::{Message, Model};
use rmcp::model::{GetPromptRequestParams, JsonObject, Role};
use serde_json::{Value, json};

use crate::arguments;
use crate::catalogue::{self, Catalogue};
use crate::client::Servers;
use crate::commands::print_json;

const HELP: [(&str, &str); 9] = [
    ("/tools", "list the tools that the model may pick"),
    ("/resources", "list the resources and their templates"),
    ("/read URI", "put a resource into the conversation"),
    ("/prompts", "list the prompts"),
    ("/prompt NAME [a=1 b=2]", "ask with one of them"),
    ("/clear", "forget the conversation"),
    ("/reconnect", "start the servers again, after a crash or an edit"),
    ("/help", "show this"),
    ("/bye", "leave; Ctrl-C stops only the answer"),
];

pub struct Chat<'a> {
    pub servers: &'a mut Servers,
    pub model: &'a Model,
    pub conversation: Conversation,
    pub json: bool,
}

impl Chat<'_> {
    pub async fn run(&mut self) -> Result<()> {
        self.show_servers();
        Input::default()
            .converse(async |line| {
                let connected = self.servers.up.len();
                let outcome = self.obey(line).await;
                if self.servers.up.len() < connected {
                    show::note("   A server was lost: /reconnect tries it again.");
                }
                terminal::finish_stale_question().await;
                outcome
            })
            .await
    }

    fn show_servers(&self) {
        let names: Vec<_> = self.servers.up.iter().map(|server| server.name.as_str()).collect();
        show::note(format_args!("   servers: {}. /help lists the commands.", names.join(", ")));
    }

    async fn obey(&mut self, line: &str) -> Result<()> {
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (command, rest.trim()) {
            ("/tools", _) => self.show_each(Catalogue::tool_rows).await?,
            ("/resources", _) => self.show_each(Catalogue::resource_rows).await?,
            ("/prompts", _) => self.show_each(Catalogue::prompt_rows).await?,
            ("/read", "") => bail!("/read needs a URI: /resources lists them"),
            ("/read", uri) => self.read(uri).await?,
            ("/prompt", "") => bail!("/prompt needs a name: /prompts lists them"),
            ("/prompt", rest) => self.prompt(rest).await?,
            ("/clear", _) => {
                self.conversation.clear();
                show::note("   The conversation is forgotten.");
            }
            ("/reconnect", _) => {
                self.servers.reconnect().await?;
                self.show_servers();
            }
            ("/help", _) => show::table(HELP.map(|(command, what)| (command.into(), what.into()))),
            // A question may well start with a path, such as /etc/hosts.
            _ if command.rfind('/') == Some(0) => bail!("there is no command {command}: try /help"),
            _ => self.ask(line).await?,
        }
        Ok(())
    }

    pub async fn ask(&mut self, question: &str) -> Result<()> {
        ensure!(!question.trim().is_empty(), "the question is empty");
        self.respond(vec![Message::User(question.to_owned())]).await
    }

    async fn respond(&mut self, messages: Vec<Message>) -> Result<()> {
        let Self { servers, model, conversation, json } = self;
        if !*json {
            return conversation
                .respond(messages, model, *servers, Printer::reporter())
                .await
                .map(drop);
        }
        let (mut calls, mut cut) = (Vec::<Value>::new(), false);
        let record = |event: Event| match (event, calls.last_mut()) {
            (Event::Call(call), _) => {
                calls.push(json!({ "tool": call.name, "arguments": call.parse_arguments().ok() }))
            }
            (Event::Result { text, is_error }, Some(call)) => {
                (call["result"], call["isError"]) = (text.into(), is_error.into())
            }
            (Event::Cut, _) => cut = true,
            _ => {}
        };
        let answer = conversation.respond(messages, model, *servers, record).await?;
        print_json(&json!({ "answer": answer, "cut": cut, "calls": calls }))
    }

    async fn show_each(&mut self, rows: fn(&Catalogue) -> Vec<(String, String)>) -> Result<()> {
        for catalogue in self.servers.ask_each(Catalogue::of).await? {
            catalogue.show_heading();
            match rows(&catalogue) {
                rows if rows.is_empty() => show::line("(none)"),
                rows => show::table(rows),
            }
        }
        Ok(())
    }

    async fn read(&mut self, uri: &str) -> Result<()> {
        let whole = text::resource(&self.servers.read(uri).await?.contents);
        // As the user's text, never the system's: a resource has no authority over the model.
        let kept = translate::shorten(&whole);
        self.conversation.add(Message::User(format!("The resource {uri} says:\n{kept}")));
        show::note(format_args!(
            "   Added {uri} to the conversation: {}",
            text::one_line(&whole, 60)
        ));
        if whole.chars().count() > translate::MAX_RESULT_CHARS {
            show::warning(format_args!(
                "the model gets only its first {} characters",
                translate::MAX_RESULT_CHARS
            ));
        }
        Ok(())
    }

    async fn prompt(&mut self, line: &str) -> Result<()> {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let catalogues = self.servers.ask_each(Catalogue::of).await?;
        let prompts: Vec<_> = catalogues
            .iter()
            .flat_map(|c| c.prompts.iter().map(|prompt| (&c.name, prompt)))
            .collect();
        let (server, prompt) =
            catalogue::find("prompt", name, &prompts, |(server, prompt)| (server, &prompt.name))?;

        let arguments = prompt_arguments(rest.trim(), catalogue::prompt_schema(prompt)).await?;
        let request = GetPromptRequestParams::new(&prompt.name).with_arguments(arguments);
        let server = self.servers.named(server)?;
        let filled = server.waiting_for(server.connection.get_prompt(request)).await?;
        ensure!(!filled.messages.is_empty(), "the prompt {name} has no messages");
        let messages = filled.messages.iter().map(|message| {
            let words = translate::shorten(&text::block(&message.content));
            show::note(format_args!("   {}", text::one_line(&words, 300)));
            if message.role == Role::User {
                Message::User(words)
            } else {
                Message::assistant(words)
            }
        });
        let messages: Vec<_> = messages.collect();
        if let Some(Message::User(_)) = messages.last() {
            return self.respond(messages).await;
        }
        // It ends with the assistant's words, so it is the user's turn.
        messages.into_iter().for_each(|message| self.conversation.add(message));
        Ok(())
    }
}

/// From `a=1 b="two words"`; from bare text, for the first argument; or by asking.
async fn prompt_arguments(typed: &str, schema: JsonObject) -> Result<JsonObject> {
    let names = || schema["properties"].as_object().into_iter().flat_map(JsonObject::keys);
    if typed.is_empty() && terminal::is_there() {
        return form::ask_fields(&mut terminal::take().await, &schema.into())
            .await
            .context("cancelled");
    }
    let is_pairs = typed.is_empty()
        || typed.starts_with('{')
        || names().any(|name| typed.starts_with(&format!("{name}=")));
    let words = match names().next() {
        Some(first) if !is_pairs => vec![format!("{first}={typed}")],
        _ if typed.starts_with('{') => vec![typed.to_owned()],
        _ => shlex::split(typed).context("a quote is not closed")?,
    };
    arguments::parse(&words, &schema)
}
