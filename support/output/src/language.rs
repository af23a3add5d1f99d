//! English or Chinese. The source is English, and `zh-CN.txt` has each sentence in Chinese.

use std::cmp::Reverse;
use std::sync::{LazyLock, OnceLock};

use crate::template::Template;

static CHINESE: OnceLock<bool> = OnceLock::new();

/// The sentences that [`translate`] knows, each in English and in Chinese.
static SENTENCES: LazyLock<Vec<(Template, Template)>> = LazyLock::new(|| {
    let parse = |(english, chinese)| (Template::parse(english), Template::parse(chinese));
    let mut sentences: Vec<_> = entries("en: ").map(parse).collect();
    // Where several fit a text, the one with the most words of its own is meant.
    sentences.sort_by_key(|(english, _)| Reverse(english.own_text().len()));
    sentences
});

pub(crate) fn entries(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../zh-CN.txt").lines();
    let pairs = lines.clone().zip(lines.skip(1));
    pairs.filter_map(move |(line, next)| line.strip_prefix(kind).zip(next.strip_prefix("zh: ")))
}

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
    let sentence = text.trim();
    // A bar at the left marks someone else's words.
    if !is_chinese() || sentence.starts_with(['|', '│']) {
        return text.to_owned();
    }
    let has_lines = sentence.contains('\n');
    let found = (SENTENCES.iter())
        .filter(|(english, _)| !has_lines || english.own_text().contains('\n'))
        .find_map(|(english, chinese)| english.rewrite(sentence, chinese));
    match found {
        Some(chinese) => text.replacen(sentence, &chinese, 1),
        None if has_lines => text.split_inclusive('\n').map(translate).collect(),
        None => text.to_owned(),
    }
}

/// `format!` in the learner's language, for a phrase that [`translate`] must not look for: it is
/// part of a longer text, or so short that someone else's words could fit it.
#[macro_export]
macro_rules! tr {
    ($template:literal $($arguments:tt)*) => {
        $crate::translate_phrase($template, format!($template $($arguments)*))
    };
}

#[doc(hidden)]
pub fn translate_phrase(template: &str, text: String) -> String {
    if !is_chinese() {
        return text;
    }
    let (english, key) = (template.trim(), template.trim().replace('\n', r"\n"));
    let chinese = entries("tr: ").find(|(known, _)| *known == key);
    let chinese = chinese.map(|(_, chinese)| template.replacen(english, chinese, 1));
    chinese
        .and_then(|chinese| Template::parse(template).rewrite(&text, &Template::parse(&chinese)))
        .unwrap_or(text)
}
