//! English or Chinese. The source is English, and `zh-CN.txt` has each sentence in Chinese.

use std::sync::{LazyLock, OnceLock};

static CHINESE: OnceLock<bool> = OnceLock::new();

static CATALOGUE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let lines = |language| {
        let lines = include_str!("../zh-CN.txt").lines();
        lines.filter_map(move |line| line.strip_prefix(language)).map(Template::parse)
    };
    let mut entries: Vec<_> = lines("en: ").zip(lines("zh: ")).collect();
    // Where several fit a text, the one with the most words of its own is meant.
    entries.sort_by_key(|(english, _)| std::cmp::Reverse(english.texts.concat().len()));
    entries
});

/// An English sentence, and the Chinese one.
type Entry = (Template, Template);

/// `COURSE_LANG` decides, or else the system's locale.
pub fn is_chinese() -> bool {
    *CHINESE.get_or_init(|| {
        // A terminal's own locale comes before the desktop's, which is all that Windows has.
        let variables = ["COURSE_LANG", "LC_ALL", "LC_MESSAGES", "LANG"].map(std::env::var);
        let locale = variables.into_iter().flatten().find(|value| !value.is_empty());
        let locale = locale.or_else(sys_locale::get_locale).unwrap_or_default();
        locale.trim().to_lowercase().starts_with("zh")
    })
}

/// Call it before any text is made.
pub fn use_english() {
    CHINESE.get_or_init(|| false);
}

/// A sentence of ours in the learner's language. Any other text comes back as it is.
pub fn translate(text: &str) -> String {
    if is_chinese() { to_chinese(text) } else { text.to_owned() }
}

fn to_chinese(text: &str) -> String {
    let sentence = text.trim();
    // A bar at the left marks someone else's words.
    if sentence.starts_with(['|', '│']) {
        return text.to_owned();
    }
    let has_lines = sentence.contains('\n');
    let mut fitting = CATALOGUE.iter().filter(|(english, _)| english.has_lines || !has_lines);
    let found = fitting.find_map(|(english, chinese)| {
        Some(chinese.fill(&english.names, &english.values_in(sentence)?))
    });
    match found {
        Some(chinese) => text.replacen(sentence, &chinese, 1),
        None if has_lines => text.split_inclusive('\n').map(to_chinese).collect(),
        None => text.to_owned(),
    }
}

/// A format string: the names of its placeholders, and the texts before, between and after them.
struct Template {
    texts: Vec<String>,
    names: Vec<String>,
    has_lines: bool,
}

impl Template {
    fn parse(line: &str) -> Self {
        let line = line.replace(r"\n", "\n");
        let (mut texts, mut names) = (Vec::new(), Vec::new());
        let mut text = String::new();
        let mut characters = line.chars().peekable();
        while let Some(c) = characters.next() {
            let is_doubled = matches!(c, '{' | '}') && characters.next_if_eq(&c).is_some();
            if c != '{' || is_doubled {
                text.push(c);
                continue;
            }
            let placeholder: String = characters.by_ref().take_while(|&c| c != '}').collect();
            // A placeholder with no name is known by its position.
            let name = placeholder.split(':').next().filter(|name| !name.is_empty());
            names.push(name.map_or(names.len().to_string(), String::from));
            texts.push(std::mem::take(&mut text));
        }
        texts.push(text);
        Self { texts, names, has_lines: line.contains('\n') }
    }

    /// What stands in `sentence` for each placeholder, if it was made from this template.
    fn values_in<'a>(&self, sentence: &'a str) -> Option<Vec<&'a str>> {
        let (first, others) = self.texts.split_first()?;
        let rest = sentence.strip_prefix(first)?;
        let Some((last, between)) = others.split_last() else {
            return rest.is_empty().then(Vec::new);
        };
        let mut rest = rest.strip_suffix(last)?;
        let mut values = Vec::new();
        for text in between {
            let (value, after) = rest.split_once(text)?;
            values.push(value);
            rest = after;
        }
        values.push(rest);
        Some(values)
    }

    /// A value is data and stays as it is, unless `{name!}` marks it as a sentence of ours.
    fn fill(&self, names: &[String], values: &[&str]) -> String {
        let mut filled = self.texts[0].clone();
        for (name, text) in self.names.iter().zip(&self.texts[1..]) {
            let position = names.iter().position(|known| known == name.trim_end_matches('!'));
            let value = position.map_or("", |position| values[position]);
            filled += &if name.ends_with('!') { to_chinese(value) } else { value.to_owned() };
            filled += text;
        }
        filled
    }
}
