//! The model's chat template: `<|im_start|>role\ntext<|im_end|>\n`.
//!
//! The two special tokens are kept as control characters that no text may contain, and the
//! tokenizer treats their spelled-out names as ordinary words. So no text can end its own turn.

pub const TURN_START: char = '\u{1}';
pub const TURN_END: char = '\u{2}';

#[derive(Clone, Debug, Default)]
pub struct Prompt(String);

impl Prompt {
    pub fn turn(&mut self, role: &str, text: &str) -> &mut Self {
        self.open(role).text(text).close()
    }

    pub fn open(&mut self, role: &str) -> &mut Self {
        self.0.push(TURN_START);
        self.text(role).text("\n")
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.push_str(&text.replace([TURN_START, TURN_END], "\u{fffd}"));
        self
    }

    pub fn close(&mut self) -> &mut Self {
        self.0.extend([TURN_END, '\n']);
        self
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Prompt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0.replace(TURN_START, "<|im_start|>").replace(TURN_END, "<|im_end|>"))
    }
}
