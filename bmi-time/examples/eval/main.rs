//! `just eval`: puts English and Chinese questions through the real loop, to whichever model is
//! configured, and counts the right tools, arguments, answers and languages.

mod cases;
mod judge;
mod servers;
mod tally;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use bmi_time::options::ToolMode;
use bmi_time::tool_loop::{Conversation, Event, MAX_ROUNDS, SYSTEM_PROMPT};
use clap::{Parser, ValueEnum};
use common::{ClientOptions, show, text};
use llm::embedded::guard_actions;

use crate::cases::{Call, Case, Set};
use crate::judge::{Made, Verdict, judge};
use crate::servers::Client;
use crate::tally::Tally;

/// Count how often the configured model picks the right tool, arguments, answer and language
#[derive(Parser)]
#[command(name = "just eval")]
struct Cli {
    /// Only this tool mode
    #[arg(long, value_name = "MODE")]
    tool_mode: Option<ToolMode>,
    /// Only this set of questions
    #[arg(long)]
    set: Option<Set>,
    /// Only the cases of this kind (direct, derived, look-up, missing, no-tool, time, units...) or
    /// with this text in a question. May be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Show the calls and answers of right cases too
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    options: ClientOptions,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    common::supervise(&cli.options, evaluate(&cli)).await
}

async fn evaluate(cli: &Cli) -> Result<()> {
    let mut sets = Vec::new();
    for set in chosen(cli.set) {
        let mut cases = set.cases()?;
        cases.retain(|case| cli.only.is_empty() || cli.only.iter().any(|only| is_like(case, only)));
        sets.extend((!cases.is_empty()).then_some((set, cases)));
    }
    ensure!(!sets.is_empty(), "no case is of that kind or has that text. Try --only missing");
    let provider = llm::connect().await?;

    let mut rows = Vec::new();
    for mode in chosen(cli.tool_mode) {
        let mut start = Conversation::new(provider.client(), provider.model(), SYSTEM_PROMPT);
        start.prompt_mode = mode == ToolMode::Prompt;
        for (set, cases) in &sets {
            let label = format!("{}, {}", name(mode), name(*set));
            show::step(&label, &format!("{} conversations", cases.len()));
            let mut tally = Tally::default();
            for cases in cases.chunk_by(|a, b| a.server == b.server) {
                let mut server = servers::connect(&cases[0].server, &cli.options).await?;
                for case in cases {
                    run(case, start.clone(), &mut server, &mut tally, cli.verbose).await?;
                }
                server.cancel().await?;
            }
            rows.push(tally.row(&label));
        }
    }
    output::data(&format!("\n{}\n{}\n", tally::HEADING, rows.join("\n")));
    Ok(())
}

async fn run(
    case: &Case,
    mut conversation: Conversation,
    server: &mut Client,
    tally: &mut Tally,
    verbose: bool,
) -> Result<()> {
    let (mut verdict, mut transcript) = (Verdict::RIGHT, Vec::new());
    let actions_before = guard_actions();
    for turn in &case.turns {
        let (started, mut made) = (Instant::now(), Vec::new());
        let answer = conversation.ask(&turn.say, server, |event| record(event, &mut made)).await;
        tally.times.push(started.elapsed());
        // Too many rounds is the model's failure. A wrong key is not, and must not be scored.
        let answer = match answer {
            Err(_) if made.len() >= MAX_ROUNDS => String::new(),
            answer => answer?,
        };
        verdict = verdict.and(judge(turn, &made, &answer));
        transcript.push(format!("? {}", turn.say));
        for Made { call, result, .. } in made {
            transcript.push(format!("→ {} ← {result}", text::call(&call.tool, &call.arguments)));
        }
        transcript.push(format!("= {answer} ({:.1} s)", started.elapsed().as_secs_f64()));
    }

    let right = verdict == Verdict::RIGHT;
    let (style, mark) = if right { (output::GREEN, "right") } else { (output::RED, "WRONG") };
    let Case { kind, turns, .. } = case;
    output::out_untranslated(style, format_args!("   {mark}  {kind:9} {}", turns[0].say));
    for line in transcript.iter().filter(|_| verbose || !right) {
        let line = output::one_line(line, 200);
        output::out_untranslated(output::DIM, format_args!("          {line}"));
    }
    tally.verdicts.push(verdict);
    tally.lacking_a_value += usize::from(turns.iter().any(|turn| turn.lacks_a_value));
    tally.guarded += usize::from(guard_actions() > actions_before);
    Ok(())
}

fn record(event: Event, made: &mut Vec<Made>) {
    match (event, made.last_mut()) {
        (Event::Call { name, arguments }, _) => {
            let arguments = serde_json::from_str(arguments).unwrap_or_default();
            let call = Call { tool: name.to_owned(), arguments };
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
    value.to_possible_value().map_or_default(|value| value.get_name().to_owned())
}
