//! Keeps invented numbers out of calls.
//!
//! Asked for a value that it was never told, the model writes a typical one, and no wording of
//! the prompt stops it. So each number in a call must be traced to the user, the system prompt
//! or a tool's result. The model cannot convert units either, so that is done here too.

use serde_json::Value;

use super::numbers::{self, Quantity};
use super::units::Unit;
use crate::conversation::{Conversation, Object, Tool};

/// How far the model's own conversion may be off, and still show which quantity it meant.
const TOLERANCE: f64 = 0.03;

#[derive(Default)]
pub struct Sources {
    /// What the user has said since a tool last answered a question. The latest message is last.
    fresh: Vec<Vec<Quantity>>,
    /// Older words, results and arguments.
    older: Vec<Quantity>,
    other_readings: Vec<f64>,
}

impl Sources {
    pub fn of(conversation: &Conversation) -> Self {
        let mut this = Self::default();
        this.add_older(&conversation.system);
        for exchange in conversation.exchanges() {
            this.fresh.push(numbers::quantities(&exchange.question));
            this.other_readings.extend(numbers::other_readings(&exchange.question));
            // An error may quote an example, which is nobody's value.
            for outcome in exchange.outcomes.iter().filter(|outcome| !outcome.failed()) {
                this.add_older(&outcome.result);
                let tool = conversation.tools.iter().find(|tool| tool.name == outcome.call.name);
                this.older.extend(outcome.call.arguments.iter().filter_map(|(name, value)| {
                    let unit = tool.and_then(|tool| unit_of(tool, name));
                    Some(Quantity { value: numbers::of_value(value)?.abs(), unit })
                }));
                if exchange.answer.is_some() {
                    this.older.extend(this.fresh.drain(..).flatten());
                }
            }
        }
        this
    }

    fn add_older(&mut self, text: &str) {
        self.older.extend(numbers::quantities(text));
    }

    /// Removes the arguments that hold an invented number, and converts the others' units.
    pub fn keep_given(&self, tool: &Tool, arguments: &mut Object) {
        let mut bare_uses = Vec::new();
        arguments.retain(|name, value| {
            let schema = &tool.parameters["properties"][name];
            if schema["enum"].is_array() || schema["type"] == "string" && value.is_string() {
                return true;
            }
            let (Some(number), Some(unit)) = (numbers::of_value(value), unit_of(tool, name)) else {
                return self.has_all(value);
            };
            if let Some(exact) = self.measured(number.abs(), unit) {
                *value = to_json(exact.copysign(number));
            } else if let Some(source) = self.bare(number.abs()) {
                bare_uses.push((name.clone(), source, unit.dimension));
            } else if let Some(only) = self.only_fresh(unit) {
                *value = to_json(only.copysign(number));
            } else {
                return false;
            }
            true
        });
        // One "175" cannot be both a length and a mass, unless it was said twice.
        for (name, source, dimension) in &bare_uses {
            let rivals = bare_uses.iter().filter(|(_, s, d)| s == source && d != dimension).count();
            if self.fresh_bare().filter(|value| value == source).count() <= rivals {
                arguments.shift_remove(name);
            }
        }
    }

    /// Whether every number in `value`, which has no known unit, was given in some form.
    fn has_all(&self, value: &Value) -> bool {
        match (value, numbers::of_value(value).map(f64::abs)) {
            (Value::Array(items), _) => items.iter().all(|item| self.has_all(item)),
            (Value::Object(fields), _) => fields.values().all(|field| self.has_all(field)),
            (_, None) => true,
            (_, Some(number)) => {
                let in_base_unit = |found: &Quantity| {
                    found.unit.is_some_and(|unit| is_near(number, found.value * unit.size))
                };
                self.all().any(|found| is_same(number, found.value) || in_base_unit(found))
                    || self.other_readings.iter().any(|&reading| is_same(number, reading))
            }
        }
    }

    /// The stated quantity that `number` is, converted or just copied, as so many `unit`.
    fn measured(&self, number: f64, unit: Unit) -> Option<f64> {
        let converted = || self.all().filter_map(|found| Some((found, convert(found, unit)?)));
        let distance = |exact: &f64| (exact - number).abs();
        let exact = converted().map(|(_, exact)| exact);
        let nearest = exact.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let copied = converted().find(|(found, _)| is_same(number, found.value));
        let said_bare = self.fresh_bare().any(|value| is_same(number, value));
        let nearest = nearest.filter(|&exact| is_near(number, exact));
        copied.map(|(_, exact)| exact).or(nearest).filter(|_| !said_bare)
    }

    /// The number without a unit that `number` came from, as it is or moved to another prefix.
    fn bare(&self, number: f64) -> Option<f64> {
        let shifts = [1.0, 1e-2, 1e2, 1e-3, 1e3];
        shifts.iter().find_map(|shift| self.fresh_bare().find(|n| is_same(number, n * shift)))
    }

    /// For when the model garbles "5 foot 9": the only length that the user has just stated.
    fn only_fresh(&self, unit: Unit) -> Option<f64> {
        let mut messages = self.fresh.iter().rev().map(|message| {
            message.iter().filter_map(|found| convert(found, unit)).collect::<Vec<_>>()
        });
        match messages.find(|fitting| !fitting.is_empty())?[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn fresh_bare(&self) -> impl Iterator<Item = f64> {
        self.fresh.iter().flatten().filter(|found| found.unit.is_none()).map(|found| found.value)
    }

    /// The latest first.
    fn all(&self) -> impl Iterator<Item = &Quantity> {
        self.older.iter().chain(self.fresh.iter().flatten()).rev()
    }
}

fn unit_of(tool: &Tool, name: &str) -> Option<Unit> {
    let description = tool.parameters["properties"][name]["description"].as_str();
    Unit::of_parameter(name, description.unwrap_or_default())
}

fn convert(quantity: &Quantity, to: Unit) -> Option<f64> {
    let from = quantity.unit.filter(|from| from.dimension == to.dimension)?;
    let exact = quantity.value * (from.size / to.size);
    // Twelve digits hide a double's noise; six are plenty for a conversion.
    let digits = if from == to { 11 } else { 5 };
    format!("{exact:.digits$e}").parse().ok()
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= b * 4.0 * f64::EPSILON
}

fn is_near(number: f64, exact: f64) -> bool {
    (number - exact).abs() <= exact * TOLERANCE
}

/// `70` rather than `70.0`, which a parameter of type integer would refuse.
fn to_json(number: f64) -> Value {
    number.to_string().parse().unwrap_or_default()
}
