//! Finds the numbers in a text, in digits, English words or Chinese numerals, with their units.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::units::{METRE, Unit};

/// A number without its sign: "10-3" may or may not hold a minus three.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    pub value: f64,
    pub unit: Option<Unit>,
}

impl Quantity {
    /// As so many `unit`, if it is that kind of thing. A conversion keeps four digits.
    pub fn to(self, unit: Unit) -> Option<f64> {
        let own = self.unit.filter(|own| own.dimension == unit.dimension)?;
        let digits = if own == unit { 14 } else { 3 };
        format!("{:.digits$e}", self.value * (own.size / unit.size)).parse().ok()
    }
}

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
                     thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const CHINESE_DIGITS: &str = "零一二三四五六七八九";
const SCALES: [(&str, f64); 9] = [
    ("hundred", 1e2),
    ("thousand", 1e3),
    ("million", 1e6),
    ("billion", 1e9),
    ("十", 1e1),
    ("百", 1e2),
    ("千", 1e3),
    ("万", 1e4),
    ("亿", 1e8),
];

/// Words that stand for a number in a sum.
const IMPLIED: [(&str, &[f64]); 6] = [
    ("double twice square 翻倍 加倍 平方", &[2.0]),
    ("half halve 半", &[2.0, 0.5]),
    ("triple third cube 立方", &[3.0]),
    ("quadruple quarter", &[4.0, 0.25]),
    ("dozen", &[12.0]),
    ("% percent 百分", &[100.0]),
];

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"[0-9]{1,3}(?:,[0-9]{3})+(?-u:\b)(?:\.[0-9]+)?|[0-9]*\.?[0-9]+(?:e[+-]?[0-9]+)?";
    let scale = r" ?(?:(?:hundred|thousand|million|billion)(?-u:\b)|[万亿])";
    let word = format!("{SMALL} {TENS} hundred thousand million billion").replace(' ', "|");
    let word = format!(r"(?:{word})(?-u:\b)");
    let joined = format!("(?:hundred and |thousand and |{word}(?: point |[ -]))");
    let chinese = format!("[{CHINESE_DIGITS}〇两十百千万亿]+(?:点[{CHINESE_DIGITS}]+)?");
    let pattern = format!(r"({digits})({scale})?|(?-u:\b){joined}*{word}|{chinese}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A JSON number, or a string that is one.
pub fn of_value(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok().filter(|n: &f64| n.is_finite()))
}

pub fn quantities(text: &str) -> Vec<Quantity> {
    let text = normalise(text);
    let mut found: Vec<Quantity> = Vec::new();
    let mut previous_end = 0;
    for (value, span) in numbers(&text) {
        let after = text[span.end..].trim_start_matches([' ', '-']);
        let unit = Unit::at_start_of(after);
        let quantity = Quantity { value, unit: unit.map(|(unit, _)| unit) };
        let gap = text.get(previous_end..span.start).unwrap_or("overlap");
        match found.last().and_then(|last| join(*last, gap, quantity, &text[span.clone()])) {
            Some(whole) => *found.last_mut().expect("it was just read") = whole,
            None => found.push(quantity),
        }
        previous_end = unit.map_or(span.end, |(_, length)| text.len() - after.len() + length);
    }
    found
}

/// Every other value that a reader could take from `text`: parts, percentages and "double".
pub fn other_readings(text: &str) -> Vec<f64> {
    let text = normalise(text);
    let mut values: Vec<f64> = numbers(&text).map(|(value, _)| value).collect();
    // "1,500" may be a list, and "1,5" one and a half.
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    for run in runs.map(|run| run.trim_matches([',', '.'])).filter(|run| run.contains(',')) {
        let readings = run.split(',').map(String::from).chain([run.replace(',', ".")]);
        values.extend(readings.filter_map(|reading| reading.parse::<f64>().ok()));
    }
    for (words, implied) in IMPLIED {
        if words.split(' ').any(|word| text.contains(word)) {
            if implied == [100.0] {
                values.extend(values.iter().map(|value| value / 100.0).collect::<Vec<_>>());
            }
            values.extend(implied);
        }
    }
    values
}

/// `text`, with a note for a model that cannot convert units and misreads long Chinese numerals.
pub fn with_note(text: &str, wanted: &[Unit]) -> String {
    let convert = |found: Quantity| wanted.iter().find_map(|&unit| Some((found.to(unit)?, unit)));
    let converted: Vec<_> = quantities(text).into_iter().filter_map(convert).collect();
    let normal = normalise(text);
    let in_digits = || numbers(&normal).filter(|(_, span)| normal[span.clone()].is_ascii());
    let is_plain = |value: &f64| in_digits().any(|(written, _)| written == *value);
    if !converted.iter().all(|(value, _)| is_plain(value)) {
        let notes = converted.iter().map(|(value, unit)| format!("{value} {}", unit.symbol()));
        return format!("{text} (That is {}.)", Vec::from_iter(notes).join(" and "));
    }
    let spans = numbers(&normal).map(|(value, span)| (value, &normal[span]));
    let long = spans.filter(|(_, written)| !written.is_ascii() && written.chars().count() > 1);
    let notes: Vec<_> = long.map(|(value, written)| format!("{written} = {value}")).collect();
    if notes.is_empty() { text.to_owned() } else { format!("{text} ({})", notes.join(", ")) }
}

/// Lower case, ASCII in place of full-width forms, and a point for the comma in "1,75 m".
fn normalise(text: &str) -> String {
    static DECIMAL_COMMA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|[^0-9.,])([0-9]+),([0-9]{1,2} ?[a-z]+)").expect("the pattern is valid")
    });
    let narrow = |c: char| match c {
        '０'..='９' | 'ａ'..='ｚ' | '．' | '％' => char::from((c as u32 - 0xFEE0) as u8),
        _ => c,
    };
    let text: String = text.to_lowercase().chars().map(narrow).collect();
    let replace = |parts: &regex::Captures| {
        let unit = parts[3].trim_start_matches(|c: char| !c.is_ascii_lowercase());
        // Nobody is "175,70kg" heavy, but a space may be missing between two values.
        match Unit::at_start_of(unit).is_some() && parts[2].len() + parts[3].len() - unit.len() < 5
        {
            true => format!("{}{}.{}", &parts[1], &parts[2], &parts[3]),
            false => parts[0].to_owned(),
        }
    };
    DECIMAL_COMMA.replace_all(&text, replace).into_owned()
}

fn numbers(text: &str) -> impl Iterator<Item = (f64, Range<usize>)> {
    NUMBER.captures_iter(text).filter_map(|parts| {
        let mut span = parts.get(0)?.range();
        if let Some(digits) = parts.get(1) {
            let scale = parts.get(2).and_then(|word| scale(word.as_str().trim()));
            let value: f64 = digits.as_str().replace(',', "").parse().ok()?;
            return Some((value * scale.unwrap_or(1.0), span));
        }
        // The 千 of 千克 belongs to the unit.
        if text[span.clone()].ends_with('千') && text[span.end..].starts_with(['克', '米']) {
            span.end -= '千'.len_utf8();
        }
        (!span.is_empty()).then(|| (spelled(&text[span.clone()]), span))
    })
}

/// "5 foot" and "9", or "一米" and "七五", as one quantity.
fn join(first: Quantity, gap: &str, second: Quantity, written: &str) -> Option<Quantity> {
    let (major, minor) = (first.unit?, first.unit?.minor()?);
    let adjacent = gap.trim().is_empty() || second.unit.is_some() && gap.trim() == "and";
    // "一米八" is 1.8 m, not 1.08 m.
    let tenths = major == METRE && second.unit.is_none() && written.chars().count() == 1;
    let part = second.value * minor.size / major.size * if tenths { 10.0 } else { 1.0 };
    let fits = first.value.fract() == 0.0 && part < 1.0 && second.unit.is_none_or(|u| u == minor);
    // Without the rounding, 1 + 0.66 is 1.6600000000000001.
    let value = ((first.value + part) * 1e9).round() / 1e9;
    (adjacent && fits).then_some(Quantity { value, unit: first.unit })
}

/// The value of "one hundred and five", "one seventy-five", "一百八" or "三点五".
fn spelled(text: &str) -> f64 {
    let words: Vec<&str> = match text.is_ascii() {
        true => text.split([' ', '-']).collect(),
        false => text.split_inclusive(|_| true).collect(),
    };
    let mut halves = words.splitn(2, |word| ["point", "点"].contains(word));
    let whole = integer(halves.next().unwrap_or_default());
    let decimals = halves.next().unwrap_or_default().iter().map_while(|word| small(word));
    let decimals: String = decimals.map(|digit| digit.to_string()).collect();
    format!("{whole}.{decimals}0").parse().unwrap_or(whole)
}

fn integer(words: &[&str]) -> f64 {
    // As in "two million | three hundred | forty".
    let (mut total, mut group, mut pending) = (0.0, 0.0, 0.0_f64);
    for word in words {
        match (small(word), scale(word)) {
            (Some(n), _)
                if n < 10.0 && pending >= 20.0 && pending % 10.0 == 0.0 && word.is_ascii() =>
            {
                pending += n;
            }
            (Some(n), _) => pending = pending * if n < 10.0 { 10.0 } else { 100.0 } + n,
            (_, Some(scale)) if scale < 1e3 || *word == "千" => {
                (group, pending) = (group + pending.max(1.0) * scale, 0.0);
            }
            (_, Some(scale)) => {
                (total, group, pending) = (total + (group + pending).max(1.0) * scale, 0.0, 0.0);
            }
            _ => {}
        }
    }
    // Chinese leaves out the last scale: 一百八 is 180.
    if let [.., before, _] = words
        && let Some(scale) = scale(before).filter(|_| !before.is_ascii())
    {
        pending *= scale / 10.0;
    }
    total + group + pending
}

fn small(word: &str) -> Option<f64> {
    let word = word.replace('两', "二").replace('〇', "零");
    let position = |list: &str| list.split(' ').position(|known| known == word);
    let chinese = || CHINESE_DIGITS.chars().position(|digit| word.starts_with(digit));
    let value = position(SMALL).or_else(|| Some(20 + 10 * position(TENS)?)).or_else(chinese);
    value.map(|value| value as f64)
}

fn scale(word: &str) -> Option<f64> {
    SCALES.iter().find(|(name, _)| *name == word).map(|&(_, scale)| scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each quantity in kilograms, metres, litres or seconds, or as it is without a unit.
    fn read(text: &str) -> Vec<f64> {
        let base = |found: &Quantity| found.value * found.unit.map_or(1.0, |unit| unit.size);
        quantities(text).iter().map(|found| (base(found) * 1e4).round() / 1e4).collect()
    }

    #[test]
    fn numbers_are_read_however_they_are_written() {
        let cases: &[(&str, &[f64])] = &[
            ("15 plus -8.5, .5 and 1e3.", &[15.0, 8.5, 0.5, 1000.0]),
            ("1,234,567.5 or 2 million or 3万", &[1_234_567.5, 2e6, 3e4]),
            ("Twenty-five and six, someone", &[25.0, 6.0]),
            ("one hundred and five, two thousand three hundred", &[105.0, 2300.0]),
            ("one seventy-five, one point seven five, seventeen", &[175.0, 1.75, 17.0]),
            ("十五加二十三，一百八，一百零八", &[15.0, 23.0, 180.0, 108.0]),
            ("两千五，三万零五十，三点二五，一七五", &[2500.0, 30_050.0, 3.25, 175.0]),
            ("７０．５", &[70.5]),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), *expected, "{text}");
        }
    }

    #[test]
    fn units_are_read_with_their_numbers() {
        let cases: &[(&str, &[f64])] = &[
            ("70KG, 175 cm, 1,75 m", &[70.0, 1.75, 1.75]),
            ("154 lbs, 11 stone 4, 140斤, 七十千克", &[69.8532, 71.6676, 70.0, 70.0]),
            ("5'9\", 5 ft 9 in, 5 feet and 9 inches, 6 foot", &[1.7526, 1.7526, 1.7526, 1.8288]),
            ("一米七五，1米8，一米零五，1m75", &[1.75, 1.8, 1.05, 1.75]),
            ("2 m 90 kg, 1.8m 75", &[2.0, 90.0, 1.8, 75.0]),
            ("175,70kg", &[175.0, 70.0]),
            ("70 in the morning, 5 mice", &[70.0, 5.0]),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), *expected, "{text}");
        }
    }

    #[test]
    fn only_what_the_model_would_misread_gets_a_note() {
        let noted = |text| with_note(text, &[METRE]);
        assert_eq!(noted("二十三乘以四"), "二十三乘以四 (二十三 = 23)");
        assert_eq!(noted("5'9\" by 一米八"), "5'9\" by 一米八 (That is 1.753 m and 1.8 m.)");
        for plain in ["算一下 15 plus eight", "1.80 m and 154 lb"] {
            assert_eq!(noted(plain), plain);
        }
    }
}
