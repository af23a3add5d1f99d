//! Exact decimal numbers. With `f64`, 0.1 + 0.2 is 0.30000000000000004; `Decimal` gets that
//! right, but rounds in silence near its limits. Here a result is exact, or it is an error.

use std::borrow::Cow;
use std::fmt;

use rmcp::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::Value;

/// A JSON number arrives as a double. With more digits than this, it may not be the one sent.
const DIGITS_OF_A_DOUBLE: usize = f64::DIGITS as usize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "Value")]
pub struct Number(Decimal);

impl Number {
    pub fn plus(self, other: Self) -> Result<Self, String> {
        let places = self.places().max(other.places());
        let shifted = |n: Self| shift(n.0.mantissa(), places - n.places());
        let digits = shifted(self).zip(shifted(other)).and_then(|(a, b)| a.checked_add(b));
        Self::exact(digits, places).ok_or_else(|| does_not_fit("the result"))
    }

    pub fn minus(self, other: Self) -> Result<Self, String> {
        self.plus(Self(-other.0))
    }

    pub fn times(self, other: Self) -> Result<Self, String> {
        let (mut a, mut b) = (self.0.mantissa(), other.0.mantissa());
        let mut places = self.places() + other.places();
        // Zeros that the product will lose must not make it overflow first.
        for (from_a, from_b) in [(10, 1), (1, 10), (2, 5), (5, 2)] {
            while places > 0 && a % from_a == 0 && b % from_b == 0 {
                (a, b, places) = (a / from_a, b / from_b, places - 1);
            }
        }
        Self::exact(a.checked_mul(b), places).ok_or_else(|| does_not_fit("the result"))
    }

    /// The one operation that rounds, because a quotient such as 1 / 3 never ends.
    pub fn divided_by(self, other: Self) -> Result<Self, String> {
        if other.0.is_zero() {
            return Err("cannot divide by zero".to_owned());
        }
        match self.0.checked_div(other.0) {
            Some(quotient) if quotient.is_zero() == self.0.is_zero() => {
                Ok(Self(quotient.normalize()))
            }
            _ => Err(does_not_fit("the result")),
        }
    }

    fn places(self) -> i64 {
        self.0.scale().into()
    }

    /// `digits` with the decimal point `places` from the right, if that can be held exactly.
    fn exact(digits: Option<i128>, mut places: i64) -> Option<Self> {
        let mut digits = digits?;
        if digits == 0 {
            return Some(Self(Decimal::ZERO));
        }
        while places > 0 && digits % 10 == 0 {
            (digits, places) = (digits / 10, places - 1);
        }
        let digits = shift(digits, (-places).max(0))?;
        Decimal::try_from_i128_with_scale(digits, places.max(0).try_into().ok()?).ok().map(Self)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let shown = format!("{text:.60}");
        if text.parse::<f64>().is_err() || !text.contains(|c: char| c.is_ascii_digit()) {
            return Err(format!("\"{shown}\" is not a number: write one like 3, -0.5 or 1e6"));
        }
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let parts = Decimal::from_str_exact(digits).ok().zip(exponent.parse::<i32>().ok());
        parts
            .and_then(|(n, exponent)| {
                Self::exact(Some(n.mantissa()), i64::from(n.scale()) - i64::from(exponent))
            })
            .ok_or_else(|| does_not_fit(&shown))
    }
}

/// `digits` with `zeros` more on the right.
fn shift(digits: i128, zeros: i64) -> Option<i128> {
    digits.checked_mul(10_i128.checked_pow(zeros.try_into().ok()?)?)
}

fn may_be_rounded(double: &serde_json::Number) -> bool {
    // Rust writes a double with no exponent, and with no more digits than it needs.
    let written = double.as_f64().unwrap_or_default().to_string();
    written.trim_start_matches(['-', '0', '.']).replace('.', "").len() > DIGITS_OF_A_DOUBLE
}

fn does_not_fit(what: &str) -> String {
    format!("{what} is too large, or has too many decimal places, to hold exactly (28 digits)")
}

impl TryFrom<Value> for Number {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::Number(n) if n.is_f64() && may_be_rounded(&n) => Err(format!(
                "{n} may have been rounded on its way here, as a JSON number keeps only \
                 {DIGITS_OF_A_DOUBLE} digits: send it as a string"
            )),
            // Models often put a number in quotes.
            Value::String(text) => Self::parse(text.trim()),
            other => Self::parse(&other.to_string()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    // Not every model follows a `$ref`.
    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"] })
    }
}
