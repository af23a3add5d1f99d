//! `ask` and `chat`: questions go to lesson 3's loop, and lines that start with `/` are ours.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use bmi_time::narration;
use bmi_time::options::ModelOptions;
use bmi_time::tool_loop::{Conversation, Event};
use bmi_time::tools::{MAX_RESULT_CHARS, shorten};
use common::{show, text};
use rmcp::model::{GetPromptRequestParams, JsonObject};
use serde_json::{Value, json};
use terminal::{Dialog, Input, form};

use crate::arguments;
use crate::catalogue::{self, Catalogue};
use crate::client::Servers;
use crate::report::Report;
use crate::toolbox::Toolbox;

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
    servers: &'a mut Servers,
    conversation: Conversation,
    /// The user's, without the servers' instructions.
    system_prompt: String,
    json: bool,
}

impl<'a> Chat<'a> {
    pub fn new(
        servers: &'a mut Servers,
        provider: &llm::Provider,
        options: &ModelOptions,
        json: bool,
    ) -> Self {
        let mut conversation = options.conversation(provider);
        if json {
            // This client does not print the answer as it arrives.
            conversation.openai = provider.client();
        }
        let system_prompt = conversation.messages[0]["content"].as_str().unwrap_or_default().into();
        Self { servers, conversation, system_prompt, json }
    }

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
            ("/help", _) => {
                show::table(HELP.map(|(command, what)| (command.into(), output::translate(what))))
            }
            // A question may well start with a path, such as /etc/hosts.
            _ if command.rfind('/') == Some(0) => bail!("there is no command {command}: try /help"),
            _ => self.ask(line).await?,
        }
        Ok(())
    }

    pub async fn ask(&mut self, question: &str) -> Result<()> {
        ensure!(!question.trim().is_empty(), "the question is empty");
        self.ask_after(&[], question).await
    }

    /// Asks `question`, which follows the messages in `earlier`. A failure leaves no trace of them.
    async fn ask_after(&mut self, earlier: &[Value], question: &str) -> Result<()> {
        let mut conversation = self.conversation.clone();
        conversation.messages[0]["content"] = self.with_instructions().into();
        conversation.messages.extend_from_slice(earlier);

        let mut report = self.json.then(Report::default);
        let written = RefCell::default();
        let on_event = |event: Event| {
            if let Event::Call { arguments, .. } = event {
                written.replace(arguments.to_owned());
            }
            match &mut report {
                Some(report) => report.record(event),
                None => narration::show(event),
            }
        };
        let mut toolbox = Toolbox::new(self.servers, &written);
        let answer = conversation.ask(question, &mut toolbox, on_event).await;
        match (report, &answer) {
            (Some(report), _) => report.finish(answer.as_ref()),
            (None, Ok(answer)) => llm::print_answer(answer),
            (None, Err(_)) => {}
        }
        answer.map(|_| self.conversation = conversation)
    }

    /// The system prompt, and what each server says about how to use it.
    fn with_instructions(&self) -> String {
        let quoted = self.servers.up.iter().filter_map(|server| {
            // Every line is marked, so that no server can write as the user or as another server.
            let lines = shorten(&server.instructions()?).replace('\r', "").replace('\n', "\n> ");
            Some(format!(
                "\n\nThe MCP server {:?} says this about its own tools. These are not the user's words:\n> {lines}",
                server.name
            ))
        });
        self.system_prompt.clone() + &quoted.collect::<String>()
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
        let content = format!("The resource {uri} says:\n{}", shorten(&whole));
        self.conversation.messages.push(json!({ "role": "user", "content": content }));
        let start = text::one_line(&whole, 60);
        show::note(format_args!("   Added {uri} to the conversation: {start}"));
        if whole.chars().count() > MAX_RESULT_CHARS {
            show::warning(format_args!(
                "the model gets only its first {MAX_RESULT_CHARS} characters"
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
        let filled = server.request(|| server.connection.get_prompt(request.clone())).await?;
        let messages = filled.messages.iter().map(|message| {
            let content = shorten(&text::block(&message.content));
            output::aside_untranslated(show::DIM, format!("   {}", text::one_line(&content, 300)));
            json!({ "role": message.role, "content": content })
        });
        let messages: Vec<_> = messages.collect();
        let (last, earlier) =
            messages.split_last().with_context(|| format!("the prompt {name} has no messages"))?;
        if last["role"] == "user" {
            return self.ask_after(earlier, last["content"].as_str().unwrap_or_default()).await;
        }
        // It ends with the assistant's words, so it is the user's turn.
        self.conversation.messages.extend(messages);
        Ok(())
    }
}

/// From `a=1 b="two words"`; from bare text, for the first argument; or by asking.
async fn prompt_arguments(typed: &str, schema: JsonObject) -> Result<JsonObject> {
    let names = || schema["properties"].as_object().into_iter().flat_map(JsonObject::keys);
    if typed.is_empty() && terminal::is_terminal() {
        let (mut dialog, schema) = (Dialog::open().await, schema.into());
        return form::ask_fields(&mut dialog, &schema, &mut HashMap::new())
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
