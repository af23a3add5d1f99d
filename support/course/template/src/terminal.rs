//! What the user sees and types. Only answers go to stdout.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use crate::tool_loop::Event;

/// `None` at the end of input.
pub fn read_line(prompt: &str) -> Result<Option<String>> {
    eprint!("{prompt}");
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.map(|line| line.trim().to_owned()))
}

pub fn show_event(event: Event) {
    match event {
        Event::Round(_) => {}
        Event::Call { name, arguments } => eprintln!("→ {} {}", visible(name), visible(arguments)),
        Event::Result { text, .. } => eprintln!("← {}", visible(text)),
        Event::Cut => eprintln!("The answer was cut short at the model's length limit."),
    }
}

/// A pipe or a file gets the answer as it is. A terminal would obey control characters in it.
pub fn show_answer(answer: &str) -> Result<()> {
    let mut stdout = io::stdout();
    let is_left_out = |c: char| c.is_control() && !"\n\t".contains(c) && stdout.is_terminal();
    let answer = answer.replace(is_left_out, "");
    Ok(writeln!(stdout, "{answer}")?)
}

/// Spells out control characters and invisible ones, so that the user sees all that is there.
pub fn visible(text: &str) -> String {
    let spell_out = |c: char| match c {
        '\n' | '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(spell_out).collect()
}
