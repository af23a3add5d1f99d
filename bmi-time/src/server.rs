//! The server: two things that a model cannot know or reliably work out by itself.
//!
//! All that a model knows of a tool is its name, its descriptions and its errors. Write them
//! for that reader.

use std::sync::LazyLock;

use rmcp::handler::server::{tool::ToolRouter, tool::schema_for_output, wrapper::Parameters};
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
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

#[tool_router(vis = "pub")]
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
        let bmi = (weight_kg / height_m.powi(2) * 100.0).round() / 100.0;
        let class = match bmi {
            ..18.5 => "underweight",
            ..25.0 => "normal weight",
            ..30.0 => "overweight",
            _ => "obese",
        };
        // Text for a model or a person, and the same as data for a program.
        let text = [bmi.to_string(), format!("WHO class: {class}")];
        let mut result = CallToolResult::success(text.map(ContentBlock::text).into());
        result.structured_content = Some(json!(Bmi { bmi, class }));
        Ok(result)
    }
}

static TOOLS: LazyLock<ToolRouter<BmiTime>> = LazyLock::new(BmiTime::tool_router);

#[tool_handler(name = "bmi-time", router = TOOLS)]
impl ServerHandler for BmiTime {}
