//! Text in which nothing can hide, for a person who is about to agree to it.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// `text` on one line, with the code of each character that draws nothing or looks like a space.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character) {
            _ if !is_invisible(character) => shown.push(character),
            code @ ..=0xffff => shown += &format!("\\u{code:04x}"),
            code => shown += &format!("\\u{{{code:x}}}"),
        }
    }
    shown
}

fn is_invisible(character: char) -> bool {
    match get_general_category(character) {
        Category::SpaceSeparator => character != ' ',
        Category::Control
        | Category::Format
        | Category::LineSeparator
        | Category::ParagraphSeparator
        | Category::PrivateUse
        | Category::Unassigned => true,
        // Unicode's other "default ignorable" characters, which count as letters or marks
        // (fillers and variation selectors), and the symbols that fonts draw as a blank.
        _ => matches!(character,
            '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}'
            | '\u{2800}' | '\u{fffc}' | '\u{16fe4}' | '\u{1d159}'),
    }
}
