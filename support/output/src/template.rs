//! A format string, used backwards: from a finished text to the values that went into it.

use crate::translate;

/// The names of the placeholders, and the texts before, between and after them.
pub struct Template {
    texts: Vec<String>,
    names: Vec<String>,
}

impl Template {
    pub fn parse(line: &str) -> Self {
        let line = line.replace(r"\n", "\n");
        let (mut texts, mut names) = (Vec::new(), Vec::new());
        let mut text = String::new();
        let mut characters = line.chars().peekable();
        while let Some(c) = characters.next() {
            let is_doubled = matches!(c, '{' | '}') && characters.next_if_eq(&c).is_some();
            // `{"a": 1}` is JSON in a plain string.
            if c != '{' || is_doubled || characters.peek() == Some(&'"') {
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
        Self { texts, names }
    }

    /// All but the placeholders.
    pub fn own_text(&self) -> String {
        self.texts.concat()
    }

    /// `other`, filled with the values in `text`, if `text` was made from this template.
    pub fn rewrite(&self, text: &str, other: &Self) -> Option<String> {
        let values = self.values_in(text)?;
        let mut filled = other.texts[0].clone();
        for (name, after) in other.names.iter().zip(&other.texts[1..]) {
            let value = values[self.names.iter().position(|n| n == name.trim_end_matches('!'))?];
            // A value is data and stays as it is, unless `{name!}` marks it as a sentence of ours.
            filled += &if name.ends_with('!') { translate(value) } else { value.to_owned() };
            filled += after;
        }
        Some(filled)
    }

    fn values_in<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let (first, others) = self.texts.split_first()?;
        let rest = text.strip_prefix(first)?;
        let Some((last, between)) = others.split_last() else {
            return rest.is_empty().then(Vec::new);
        };
        let mut rest = rest.strip_suffix(last)?;
        let mut values = Vec::new();
        for separator in between {
            let (value, after) = rest.split_once(separator)?;
            values.push(value);
            rest = after;
        }
        values.push(rest);
        Some(values)
    }
}
