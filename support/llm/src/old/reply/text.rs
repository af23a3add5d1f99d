//! Decides how much of a reply's text can be shown while the rest is still on its way.

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

pub(super) struct Text<'a> {
    content: Option<String>,
    stage: Stage,
    /// Where the words for the user begin in `content`, and how far they have been shown.
    start: usize,
    shown: usize,
    may_hold_calls: bool,
    key: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Opening,
    /// The position is how far the search for the closing tag has come.
    Thinking(usize),
    Speaking,
    /// What follows may be a prompt-mode call, which only the whole reply can tell.
    Holding,
}

impl<'a> Text<'a> {
    pub fn new(may_hold_calls: bool, key: &'a str) -> Self {
        Self { content: None, stage: Stage::Opening, start: 0, shown: 0, may_hold_calls, key }
    }

    pub fn push(&mut self, text: &str) {
        self.content.get_or_insert_default().push_str(text);
    }

    pub fn content(&self) -> Option<&str> {
        self.content.as_deref()
    }

    /// The text that has become safe to show since the last call.
    pub fn ready(&mut self) -> &str {
        self.skip_thinking();
        if self.stage != Stage::Speaking {
            return "";
        }
        let mut new = &self.content.as_deref().unwrap_or_default()[self.shown..];
        if self.may_hold_calls
            && let Some(call) = new.find(['{', '[', '`', '<'])
        {
            new = &new[..call];
            self.stage = Stage::Holding;
        } else {
            new = &new[..new.len() - unfinished_key(new, self.key)];
        }
        self.shown += new.len();
        new
    }

    fn skip_thinking(&mut self) {
        let content = self.content.as_deref().unwrap_or_default();
        loop {
            match self.stage {
                Stage::Opening => {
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
                    self.stage = Stage::Opening;
                }
                Stage::Speaking | Stage::Holding => return,
            }
        }
    }

    /// All the words for the user, and those of them that have not been shown.
    pub fn finish(self, has_calls: bool) -> (String, String) {
        let content = self.content.unwrap_or_default();
        let end = match self.stage {
            Stage::Thinking(_) => self.start,
            Stage::Holding if has_calls => self.shown,
            _ => content.len(),
        };
        (content[self.start..end].trim_end().into(), content[self.shown..end].into())
    }
}

/// How many bytes at the end of `text` could be the start of `key`. They have to wait, since a
/// key that is echoed in two pieces would get past redaction.
fn unfinished_key(text: &str, key: &str) -> usize {
    let tail = text.rsplit(key).next().unwrap_or(text).as_bytes();
    (1..key.len()).rfind(|&length| tail.ends_with(&key.as_bytes()[..length])).unwrap_or(0)
}
