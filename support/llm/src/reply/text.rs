//! Decides how much of a reply's text can be shown while the rest is still on its way.

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

#[derive(Default)]
pub(super) struct Text {
    /// All of it, as it came.
    pub content: Option<String>,
    /// What may be the start of a call, each beginning with a punctuation mark. From there on,
    /// nothing is shown until the reply is whole.
    openings: &'static [&'static str],
    stage: Stage,
    /// Where the words for the user begin in `content`, and how far they have been shown.
    start: usize,
    shown: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Starting,
    /// The position is how far the search for the closing tag has come.
    Thinking(usize),
    Speaking,
    Holding,
}

impl Text {
    pub fn new(openings: &'static [&'static str]) -> Self {
        Self { openings, ..Self::default() }
    }

    pub fn push(&mut self, text: &str) {
        self.content.get_or_insert_default().push_str(text);
        self.skip_thinking();
    }

    /// The text that has become safe to show since the last call.
    pub fn ready(&mut self) -> &str {
        if self.stage != Stage::Speaking {
            return "";
        }
        let new = &self.content.as_deref().unwrap_or_default()[self.shown..];
        let opens = |at: &usize| self.openings.iter().any(|o| new[*at..].starts_with(o));
        let may_open = |at: &usize| self.openings.iter().any(|o| o.starts_with(&new[*at..]));
        let marks = new.match_indices(|c: char| c.is_ascii_punctuation());
        let end = marks.map(|(at, _)| at).find(|at| opens(at) || may_open(at));
        if end.as_ref().is_some_and(opens) {
            self.stage = Stage::Holding;
        }
        let end = end.unwrap_or(new.len());
        self.shown += end;
        &new[..end]
    }

    /// All the words for the user, without the model's thinking.
    pub fn answer(&self) -> &str {
        self.after(self.start).trim_end()
    }

    /// The words that have not been shown.
    pub fn rest(&self) -> &str {
        self.after(self.shown)
    }

    fn after(&self, position: usize) -> &str {
        match (&self.content, self.stage) {
            (None, _) | (_, Stage::Thinking(_)) => "",
            (Some(content), _) => &content[position..],
        }
    }

    fn skip_thinking(&mut self) {
        let content = self.content.as_deref().unwrap_or_default();
        loop {
            match self.stage {
                Stage::Starting => {
                    let rest = content[self.start..].trim_start();
                    self.start = content.len() - rest.len();
                    self.shown = self.start;
                    self.stage = match rest {
                        _ if rest.starts_with(THINK) => Stage::Thinking(self.start),
                        _ if THINK.starts_with(rest) => return,
                        _ => Stage::Speaking,
                    };
                }
                Stage::Thinking(from) => {
                    let Some(end) = content[from..].find(END_THINK) else {
                        let resume = content.len().saturating_sub(END_THINK.len());
                        self.stage = Stage::Thinking(content.floor_char_boundary(resume).max(from));
                        return;
                    };
                    self.start = from + end + END_THINK.len();
                    self.stage = Stage::Starting;
                }
                Stage::Speaking | Stage::Holding => return,
            }
        }
    }
}
