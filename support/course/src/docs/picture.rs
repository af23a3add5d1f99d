//! A transcript as a picture of a terminal, in the colours that the lesson printed.

use unicode_width::UnicodeWidthChar;

const FONTS: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const COLUMNS: usize = 104;
const COLUMN_WIDTH: f64 = 8.4;
const LINE_HEIGHT: usize = 20;

/// Each stretch of text, after the ANSI code that styles it.
fn spans(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut pieces = text.split("\x1b[");
    let unstyled = pieces.next().map(|text| ("0", text));
    unstyled.into_iter().chain(pieces.filter_map(|piece| piece.split_once('m')))
}

pub fn without_colour(text: &str) -> String {
    spans(text).map(|(_, text)| text).collect()
}

pub fn draw(transcript: &str) -> String {
    let (mut row, mut column, mut text) = (0, 0, String::new());
    let mut after_wide = false;
    for (code, span) in spans(transcript) {
        let style = match code {
            "1" => r##"fill="#ffffff" font-weight="bold""##,
            "2" => r##"fill="#9aa4b2""##,
            "32" => r##"fill="#7ee787""##,
            "33" => r##"fill="#e3b341""##,
            "36" => r##"fill="#79c0ff""##,
            _ => r##"fill="#e6edf3""##,
        };
        text += &format!("<tspan {style}>");
        for c in span.chars() {
            let width = c.width().unwrap_or(1);
            if c == '\n' || column + width > COLUMNS {
                (row, column) = (row + 1, 0);
            }
            if c == '\n' {
                continue;
            }
            // A terminal gives a Chinese character two columns, and a font gives it less. So
            // what follows one is put in its own column.
            if column == 0 || after_wide {
                let (x, y) = (20.0 + column as f64 * COLUMN_WIDTH, 34 + row * LINE_HEIGHT);
                text += &format!(r#"</tspan><tspan x="{x:.1}" y="{y}" {style}>"#);
            }
            (column, after_wide) = (column + width, width > 1);
            match c {
                '&' | '<' | '>' => text += &format!("&#{};", u32::from(c)),
                _ => text.push(c),
            }
        }
        text += "</tspan>";
    }
    let height = 54 + row * LINE_HEIGHT;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="920" viewBox="0 0 920 {height}">
<rect width="920" height="{height}" rx="8" fill="#161b22"/>
<text font-family="{FONTS}" font-size="14" xml:space="preserve">{text}</text>
</svg>
"##
    )
}
