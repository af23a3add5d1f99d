//! A server that fails often repeats what it was given: its arguments and its variables.
//! Any of those could be a key, so all of them are blanked out of its complaint.

const BLANK: &str = "[hidden]";
/// Shorter values are words such as `run` or `-y`, and blanking them would garble the text.
const SHORTEST_VALUE: usize = 4;
/// For the same reason, the parts of a value must be longer still.
const SHORTEST_PART: usize = 8;
/// What stands between the parts of a URL, a connection string or a JSON object.
const SEPARATORS: &str = "/\\:;=@?&,\"'{}[] \n\r";

#[derive(Clone, Default)]
pub struct Withheld(Vec<String>);

impl Withheld {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut texts = Vec::new();
        for value in values.into_iter().filter(|value| value.len() >= SHORTEST_VALUE) {
            // The server may repeat only the password in `postgres://me:password@host`.
            let parts = value.split(|c| SEPARATORS.contains(c));
            texts.extend(parts.filter(|part| part.len() >= SHORTEST_PART).map(String::from));
            texts.push(value.to_owned());
        }
        // Longest first, since a value contains its parts.
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self(texts)
    }

    pub fn blank_out(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, withheld| text.replace(withheld, BLANK))
    }
}
