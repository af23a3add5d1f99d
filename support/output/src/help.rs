//! `--help` in the learner's language.

use std::cmp::Reverse;

use clap::Command;

use crate::language::{entries, is_chinese};

/// Use as `#[command(defer(output::translate_help))]`.
pub fn translate_help(command: Command) -> Command {
    // Any other run is spared the work, and may still choose English, as `--json` does.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let asks = words.iter().any(|word| word == "-h" || word == "--help" || word == "help");
    if !((asks || words.is_empty()) && is_chinese()) {
        return command;
    }
    // Only a command that is built has the global flags in its subcommands.
    let mut built = command.clone();
    built.build();
    command.override_help(in_chinese(&mut built)).mut_subcommands(|subcommand| {
        let help = built.find_subcommand_mut(subcommand.get_name()).map(in_chinese);
        subcommand.override_help(help.unwrap_or_default())
    })
}

fn in_chinese(command: &mut Command) -> String {
    let mut texts: Vec<_> = entries("help: ").chain(entries("clap: ")).collect();
    // A short text may be part of a longer one.
    texts.sort_by_key(|(english, _)| Reverse(english.len()));
    let help = command.render_help().to_string();
    texts.iter().fold(help, |help, (english, chinese)| help.replace(english, chinese))
}
