//! Everyday units, in English and Chinese.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dimension {
    Mass,
    Length,
    Volume,
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// In kilograms, metres, litres or seconds.
    pub size: f64,
}

const fn unit(dimension: Dimension, size: f64) -> Unit {
    Unit { dimension, size }
}

use Dimension::{Length, Mass, Time, Volume};

pub const METRE: Unit = unit(Length, 1.0);
const CENTIMETRE: Unit = unit(Length, 0.01);
const FOOT: Unit = unit(Length, 0.3048);
const INCH: Unit = unit(Length, 0.0254);
const STONE: Unit = unit(Mass, 6.350_293_18);
const POUND: Unit = unit(Mass, 0.453_592_37);

/// An English name of more than one letter may also have a plural `s`.
const UNITS: &[(Unit, &str)] = &[
    (unit(Mass, 1.0), "kg kilo kilogram kilogramme 公斤 千克"),
    (unit(Mass, 0.001), "g gram gramme 克"),
    (unit(Mass, 0.000_001), "mg milligram 毫克"),
    (unit(Mass, 1000.0), "tonne 吨"),
    (unit(Mass, 0.5), "jin 斤 市斤"),
    (unit(Mass, 0.028_349_523_125), "oz ounce 盎司"),
    (POUND, "lb pound 磅"),
    (STONE, "st stone"),
    (METRE, "m meter metre 米 公尺"),
    (CENTIMETRE, "cm centimeter centimetre 厘米 公分"),
    (unit(Length, 0.001), "mm millimeter millimetre 毫米"),
    (unit(Length, 1000.0), "km kilometer kilometre 公里 千米"),
    (unit(Length, 1609.344), "mi mile 英里"),
    (FOOT, "ft foot feet ' ’ ′ 英尺"),
    (INCH, "in inch inches \" '' ” ″ 英寸"),
    (unit(Volume, 1.0), "l liter litre 升"),
    (unit(Volume, 0.001), "ml milliliter millilitre 毫升"),
    (unit(Time, 0.001), "ms millisecond 毫秒"),
    (unit(Time, 1.0), "s sec second 秒"),
    (unit(Time, 60.0), "min minute 分钟"),
    (unit(Time, 3600.0), "hr hour 小时"),
    (unit(Time, 86_400.0), "day 天"),
    (unit(Time, 604_800.0), "week 周"),
    (unit(Time, 31_557_600.0), "yr year yo 岁 年"),
];

impl Unit {
    /// The unit that lower-case `text` starts with, and the length of its name.
    pub fn at_start_of(text: &str) -> Option<(Self, usize)> {
        let word = &text[..text.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(text.len())];
        let next_word = text[word.len()..].trim_start();
        // "70 in the morning" is no length.
        let preposition = word == "in"
            && next_word.starts_with(|c: char| c.is_ascii_lowercase())
            && !["and", "tall", "high", "long", "wide"].iter().any(|w| next_word.starts_with(w));
        let length = |name: &str| match word {
            "" => text.starts_with(name).then_some(name.len()),
            _ if word == name || name.len() > 1 && word.strip_suffix('s') == Some(name) => {
                Some(word.len())
            }
            _ => None,
        };
        let names = UNITS.iter().flat_map(|(unit, names)| names.split(' ').map(|n| (*unit, n)));
        let found = names.filter_map(|(unit, name)| Some((unit, length(name)?)));
        found.max_by_key(|&(_, length)| length).filter(|_| !preposition)
    }

    /// The unit that a parameter asks for: `distance_km`, or "The distance in kilometres".
    pub fn of_parameter(name: &str, description: &str) -> Option<Self> {
        let (name, description) = (name.to_lowercase(), description.to_lowercase());
        let whole = |word: &str| Self::at_start_of(word).filter(|&(_, n)| n == word.len());
        // A bare `year` or `min` is a point in time or a minimum, not a duration.
        let suffix = name.rsplit_once('_').and_then(|(_, suffix)| whole(suffix));
        let suffix = suffix.filter(|(unit, _)| unit.dimension != Time || name.ends_with('s'));
        let stated = || description.split(" in ").skip(1).find_map(Self::at_start_of);
        let per_something = name.contains("_per_") || description.contains(" per ");
        suffix.or_else(stated).map(|(unit, _)| unit).filter(|_| !per_something)
    }

    pub fn symbol(self) -> &'static str {
        let names = UNITS.iter().find(|(unit, _)| *unit == self).map(|(_, names)| names);
        names.and_then(|names| names.split(' ').next()).unwrap_or_default()
    }

    /// The unit of the second number in "5 foot 9" or "1米75".
    pub fn minor(self) -> Option<Self> {
        let pairs = [(METRE, CENTIMETRE), (FOOT, INCH), (STONE, POUND)];
        pairs.into_iter().find(|&(major, _)| major == self).map(|(_, minor)| minor)
    }
}
