//! Shows the loop's steps. They go to stderr, so that the answer alone can be piped.

use common::{show, text};

use crate::tool_loop::Event;

const MAX_LINE_CHARS: usize = 300;

pub fn show(event: Event) {
    let (style, line) = match event {
        Event::Round(round) => {
            return show::note(format_args!("   round {round}: asking the model"));
        }
        Event::Cut => return show::warning("the answer was cut off at the model's length limit"),
        Event::Call { name, arguments } => match serde_json::from_str(arguments) {
            Ok(arguments) => (show::CYAN, format!("→ {}", text::call(name, &arguments))),
            Err(_) => (show::CYAN, format!("→ {name}({})", arguments.trim())),
        },
        Event::Result { text, is_error } => {
            let style = if is_error { show::YELLOW } else { show::GREEN };
            (style, format!("← {}", text.trim().replace('\n', " | ")))
        }
    };
    output::aside_untranslated(style, format_args!("   {}", text::one_line(&line, MAX_LINE_CHARS)));
}
