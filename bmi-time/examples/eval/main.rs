//! `just eval`: puts English and Chinese questions through the real loop, to whichever model is
//! configured, and counts the right tools, arguments and answers.

mod cases;
mod judge;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bmi_time::{BmiTime, Conversation, Event, SYSTEM_PROMPT, ToolSource};
use clap::{Parser, ValueEnum};
use common::{ClientOptions, ServerCommand, show, text};
use llm::{Model, Settings, ToolMode};

use crate::cases::{Call, Case, Server, Set};
use crate::judge::{Made, Verdict, judge};

/// Count how often the configured model picks the right tool, arguments and answer
#[derive(Parser)]
#[command(name = "just eval")]
struct Cli {
    /// Only this tool mode
    #[arg(long, value_name = "MODE")]
    tool_mode: Option<ToolMode>,
    /// Only this set of questions
    #[arg(long)]
    set: Option<Set>,
    /// Only the cases of this kind (time, units, no-units, missing, no-tool, chat...) or with
    /// this text in a question. May be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Show the calls and answers of right cases too
    #[arg(long)]
    verbose: bool,
    /// The eval starts itself with this, as each lesson's server
    #[arg(long, hide = true)]
    serve: Option<Server>,
    #[command(flatten)]
    options: ClientOptions,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    common::run(&cli.options, async {
        match cli.serve {
            None => evaluate(&cli).await,
            Some(Server::HelloWorld) => common::serve_stdio(hello_world::HelloWorld).await,
            Some(Server::Calculator) => {
                common::serve_stdio(calculator::Calculator::default()).await
            }
            Some(Server::BmiTime) => common::serve_stdio(BmiTime).await,
        }
    })
}

async fn evaluate(cli: &Cli) -> Result<()> {
    let mut sets = Vec::new();
    for set in chosen(cli.set) {
        let mut cases = set.cases()?;
        cases.retain(|case| cli.only.is_empty() || cli.only.iter().any(|only| is_like(case, only)));
        sets.extend((!cases.is_empty()).then_some((set, cases)));
    }
    ensure!(!sets.is_empty(), "no case is of that kind or has that text. Try --only missing");
    let model = Model::start(Settings::load()?).await?;
    show::note(format_args!("   model: {}", model.describe()));

    let mut rows = Vec::new();
    for mode in chosen(cli.tool_mode) {
        for (set, cases) in &sets {
            let label = format!("{}, {}", name(mode), name(*set));
            show::step(&label, &format!("{} conversations", cases.len()));
            let mut tally = Tally::default();
            for cases in cases.chunk_by(|a, b| a.server == b.server) {
                let command = ServerCommand::this_program(["--serve", &name(cases[0].server)])?;
                let mut server =
                    command.connect(cli.options.identity("eval"), &cli.options).await?;
                for case in cases {
                    tally.run(case, mode, &model, &mut server, cli.verbose).await?;
                }
                server.cancel().await?;
            }
            rows.push(tally.row(&label));
        }
    }
    show::out(
        show::BOLD,
        "\n| Mode, set | Right tool | Right arguments | Right answer | All three | Invented a value | Median turn |",
    );
    show::out(show::PLAIN, format_args!("|---|---|---|---|---|---|---|\n{}", rows.join("\n")));
    Ok(())
}

#[derive(Default)]
struct Tally {
    verdicts: Vec<Verdict>,
    lacking_a_value: usize,
    times: Vec<Duration>,
}

impl Tally {
    async fn run(
        &mut self,
        case: &Case,
        mode: ToolMode,
        model: &Model,
        server: &mut impl ToolSource,
        verbose: bool,
    ) -> Result<()> {
        let mut conversation = Conversation::new(SYSTEM_PROMPT, mode);
        let (mut verdict, mut transcript) = (Verdict::RIGHT, Vec::new());
        for turn in &case.turns {
            let (started, mut made) = (Instant::now(), Vec::new());
            let answer = conversation.ask(&turn.say, model, server, |e| record(e, &mut made)).await;
            self.times.push(started.elapsed());
            // Too many rounds is the model's failure. A wrong key is not, and must not be scored.
            let answer = match answer {
                Err(_) if made.len() >= bmi_time::tool_loop::MAX_ROUNDS => String::new(),
                answer => answer?,
            };
            verdict = verdict.and(judge(turn, &made, &answer));
            transcript.push(format!("? {}", turn.say));
            for Made { call, result, .. } in made {
                transcript
                    .push(format!("→ {} ← {result}", text::call(&call.tool, &call.arguments)));
            }
            transcript.push(format!("= {answer} ({:.1} s)", started.elapsed().as_secs_f64()));
        }

        let right = verdict == Verdict::RIGHT;
        let (style, mark) = if right { (show::GREEN, "right") } else { (show::RED, "WRONG") };
        show::out(style, format_args!("   {mark}  {:9} {}", case.kind, case.turns[0].say));
        for line in transcript.iter().filter(|_| verbose || !right) {
            show::out(show::DIM, format_args!("          {}", text::one_line(line, 200)));
        }
        self.verdicts.push(verdict);
        self.lacking_a_value += usize::from(case.turns.iter().any(|turn| turn.lacks_a_value));
        Ok(())
    }

    fn row(mut self, label: &str) -> String {
        let count = |test: fn(&&Verdict) -> bool| self.verdicts.iter().filter(test).count();
        let all = self.verdicts.len();
        let rights = [
            count(|v| v.tool),
            count(|v| v.arguments),
            count(|v| v.answer),
            count(|v| **v == Verdict::RIGHT),
        ];
        let shares = rights.map(|n| format!("{n}/{all} ({:.0}%)", 100.0 * n as f64 / all as f64));
        let invented = format!("{}/{}", count(|v| v.invented), self.lacking_a_value);
        self.times.sort();
        let median = self.times[self.times.len() / 2].as_secs_f64();
        format!("| {label} | {} | {invented} | {median:.1} s |", shares.join(" | "))
    }
}

fn record(event: Event, made: &mut Vec<Made>) {
    match (event, made.last_mut()) {
        (Event::Call(call), _) => {
            let arguments = call.parse_arguments().unwrap_or_default();
            let call = Call { tool: call.name.clone(), arguments };
            made.push(Made { call, result: String::new(), failed: true });
        }
        (Event::Result { text, is_error }, Some(last)) => {
            (last.result, last.failed) = (text.to_owned(), is_error);
        }
        _ => {}
    }
}

fn is_like(case: &Case, text: &str) -> bool {
    case.kind == text || case.turns.iter().any(|turn| turn.say.contains(text))
}

/// The one that was asked for, or all.
fn chosen<T: ValueEnum>(choice: Option<T>) -> Vec<T> {
    choice.map_or_else(|| T::value_variants().to_vec(), |one| vec![one])
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
