//! The server: two things that a model cannot know or reliably work out by itself.
//!
//! All that a model knows of a tool is its name, its descriptions and its errors. Write them
//! for that reader.

use rmcp::handler::server::{tool::schema_for_output, wrapper::Parameters};
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::{schemars, tool, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Body {
    /// Weight in kilograms (体重, 公斤).
    pub weight_kg: f64,
    /// Height in metres (身高, 米).
    pub height_m: f64,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Bmi {
    /// The body mass index, to two decimal places.
    pub bmi: f64,
    /// The World Health Organization's class for adults.
    pub class: &'static str,
}

#[derive(Clone)]
pub struct BmiTime;

#[tool_router(server_handler, vis = "pub")]
impl BmiTime {
    /// Get the current local date and time (现在的日期和时间).
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    pub fn get_time() -> String {
        // Said twice, because a small model turns 18:28 into 5:28 PM.
        let format = "%A %Y-%m-%d %H:%M:%S %:z (%-I:%M %p, %B %-d)";
        jiff::ZonedDateTime::now().strftime(format).to_string()
    }

    /// Calculate the body mass index (BMI) from the weight and height that the user gave.
    #[tool(
        output_schema = schema_for_output::<Bmi>(),
        annotations(read_only_hint = true, open_world_hint = false)
    )]
    pub fn calculate_bmi(Parameters(body): Parameters<Body>) -> Result<CallToolResult, String> {
        let Body { weight_kg, height_m } = body;
        // An error goes back to the model, so it says how to do better.
        if !(0.5..=2.8).contains(&height_m) {
            let advice = match height_m {
                100.0..=280.0 => format!("For {height_m} cm, use {:.3}.", height_m / 100.0),
                _ => format!("{height_m} is no height: ask the user for theirs."),
            };
            return Err(format!("height_m must be in metres, not centimetres. {advice}"));
        }
        if !(2.0..=650.0).contains(&weight_kg) {
            return Err(format!(
                "weight_kg must be in kilograms, from 2 to 650; it was {weight_kg}. \
                 Convert it and call again, or ask the user for their weight."
            ));
        }
        // In floating point, 64 / 1.6² is 24.999… and not 25. Nine decimals undo that.
        let exact = (weight_kg / height_m.powi(2) * 1e9).round() / 1e9;
        let (class, highest) = match exact {
            ..18.5 => ("underweight", 18.49),
            ..25.0 => ("normal weight", 24.99),
            ..30.0 => ("overweight", 29.99),
            _ => ("obese", f64::MAX),
        };
        // Rounding must not carry the figure into the next class: 24.996 is shown as 24.99.
        let bmi = ((exact * 100.0).round() / 100.0).min(highest);
        // Text for a model or a person, and the same as data for a program.
        let text = [bmi.to_string(), format!("WHO class: {class}")];
        let mut result = CallToolResult::success(text.map(ContentBlock::text).into());
        result.structured_content = Some(json!(Bmi { bmi, class }));
        Ok(result)
    }
}
