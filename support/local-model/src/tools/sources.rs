//! Keeps invented numbers out of calls.
//!
//! Asked for a value that it was never told, the model writes a typical one, and no wording of
//! the prompt stops it. So each number in a call must be traced to the user, the system prompt
//! or a tool's result. This only ever refuses a value. It never supplies or changes one.

use serde_json::Value;

use super::numbers::{self, Quantity};
use super::units::Unit;
use crate::conversation::{Conversation, Object, Tool};

/// How much a conversion may be rounded.
const ROUNDING: f64 = 0.005;
/// How far a number may be off, and still show which quantity the model meant.
const RESEMBLANCE: f64 = 0.1;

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
                    let unit = tool.and_then(|tool| tool.unit_of(name));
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

    /// The arguments that hold a number which nobody gave, or gave in another unit.
    pub fn unfounded(&self, tool: &Tool, arguments: &Object) -> Vec<String> {
        let (mut unfounded, mut bare_uses) = (Vec::new(), Vec::new());
        for (name, value) in arguments {
            let schema = &tool.parameters["properties"][name];
            let founded = match (numbers::of_value(value).map(f64::abs), tool.unit_of(name)) {
                _ if schema["enum"].is_array() || schema["type"] == "string" => true,
                (Some(number), Some(unit)) if self.is_measured(number, unit) => true,
                (Some(number), Some(unit)) => {
                    let source = self.bare(number);
                    bare_uses.extend(source.map(|source| (name, source, unit.dimension)));
                    source.is_some()
                }
                _ => self.has_all(value),
            };
            unfounded.extend((!founded).then(|| name.clone()));
        }
        // One "175" cannot be both a length and a mass, unless it was said twice.
        for (name, source, dimension) in &bare_uses {
            let rivals = bare_uses.iter().filter(|(_, s, d)| s == source && d != dimension).count();
            if self.fresh_bare().filter(|value| value == source).count() <= rivals {
                unfounded.push(name.to_string());
            }
        }
        unfounded
    }

    /// What to tell a model that copied a quantity without converting it, or converted it badly.
    pub fn conversion_advice(&self, tool: &Tool, arguments: &Object) -> Option<String> {
        let advise = |name: &String| {
            let (number, unit) = (numbers::of_value(&arguments[name])?.abs(), tool.unit_of(name)?);
            let meant = self.fresh.iter().flatten().rev().filter_map(|found| {
                let converted = found.to(unit)?;
                let distance = [found.value, converted].map(|value| (number / value - 1.0).abs());
                Some((converted, distance[0].min(distance[1]))).filter(|(_, d)| *d <= RESEMBLANCE)
            });
            let (converted, _) = meant.min_by(|a, b| a.1.total_cmp(&b.1))?;
            Some(format!("{name} must be in {}. For {number}, use {converted}.", unit.symbol()))
        };
        let advice: Vec<_> = self.unfounded(tool, arguments).iter().filter_map(advise).collect();
        (!advice.is_empty()).then(|| format!("Error: {}", advice.join(" ")))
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

    fn is_measured(&self, number: f64, unit: Unit) -> bool {
        self.all().any(|found| match found.unit == Some(unit) {
            true => is_same(number, found.value),
            false => found.to(unit).is_some_and(|converted| is_near(number, converted)),
        })
    }

    /// The number without a unit that `number` came from, as it is or moved to another prefix.
    fn bare(&self, number: f64) -> Option<f64> {
        // The 一 of 一下 and the "one" of "this one" must not turn into a hundred of anything.
        let shifted =
            |shift: f64| self.fresh_bare().find(|&n| n != 1.0 && is_same(number, n * shift));
        let as_it_is = self.fresh_bare().find(|&n| is_same(number, n));
        as_it_is.or_else(|| [1e-2, 1e2, 1e-3, 1e3].into_iter().find_map(shifted))
    }

    fn fresh_bare(&self) -> impl Iterator<Item = f64> {
        self.fresh.iter().flatten().filter(|found| found.unit.is_none()).map(|found| found.value)
    }

    fn all(&self) -> impl Iterator<Item = &Quantity> {
        self.older.iter().chain(self.fresh.iter().flatten())
    }
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= b * 2.0 * f64::EPSILON
}

fn is_near(number: f64, exact: f64) -> bool {
    (number - exact).abs() <= exact * ROUNDING
}
