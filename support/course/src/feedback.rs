//! Tells the learner what a check found, and what to do next.

use common::show::{self, DIM, GREEN, PLAIN, RED, YELLOW};
use common::text::one_line;

use crate::check::Verdict;
use crate::exercise::Exercise;

/// Prints a verdict on `file`, and says whether it is a pass.
pub fn report(exercise: &Exercise, file: &str, verdict: Verdict) -> bool {
    let name = exercise.name;
    // The compiler saw a copy. The learner's editor should jump to the original.
    let located = |text: &str| text.replace(&format!(" {name}.rs:"), &format!(" {file}:"));
    let compiler_says = |messages: &str| {
        for line in located(messages).trim_end().lines().take(120) {
            let styles = [("error", RED), ("warning", YELLOW)];
            let style = styles.iter().find(|(word, _)| line.starts_with(word));
            show::out_untranslated(style.map_or(PLAIN, |it| it.1), line);
        }
    };
    match verdict {
        Verdict::Passed => {
            show::out(GREEN, tr!("✓ {name} passes"));
            return true;
        }
        Verdict::Broken(messages) => {
            compiler_says(&messages);
            show::out(RED, tr!("✗ {name} does not compile"));
            if messages.contains("IntoToolRoute") {
                explain_tool_signature();
            }
        }
        Verdict::Failed(failure) => {
            compiler_says(&failure.warnings);
            show::out(RED, tr!("✗ {name} does not pass yet"));
            show::line(&failure);
            let stderr = located(&failure.stderr);
            let lines: Vec<_> = stderr.lines().filter(|line| !line.is_empty()).collect();
            for line in &lines[lines.len().saturating_sub(8)..] {
                show::out(DIM, format!("   stderr | {}", one_line(line, 300)));
            }
            suggest(&format!("hint {name}"), tr!("if you are stuck"));
        }
    }
    false
}

/// rustc blames the `#[tool_router]` line for any mistake in a tool's signature, and names none.
fn explain_tool_signature() {
    show::out(
        PLAIN,
        tr!("   `IntoToolRoute is not satisfied` means that a #[tool] function takes or returns a type
   that rmcp cannot use. Look for one of these:
   - It returns a number, a bool or a Vec. Return a String: `(x - y).to_string()`.
     For structured output, return `Json<T>`.
   - It returns anyhow::Result. Return `Result<String, String>`, and convert an error with
     `.map_err(|error| error.to_string())?`.
   - It takes bare arguments, such as `x: f64`. Put them in a struct that derives `Deserialize`
     and `schemars::JsonSchema`, and take `Parameters(Numbers {{ x, y }}): Parameters<Numbers>`.
   - It takes `&mut self`. Take `&self`, and keep what changes in a Mutex."),
    );
}

pub fn suggest(command: &str, why: String) {
    show::line(format!("cargo course {command:26} # {why}"));
}
