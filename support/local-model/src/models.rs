//! The models on offer. The first is the default.

use anyhow::{Context, Result};
use candle_core::quantized::GgmlDType;

use crate::files::{Published, Quantisation, Release, TOKENIZER};
use crate::template::Template;

pub struct Model {
    /// The value of `LLM_LOCAL_MODEL` that chooses it.
    pub setting: &'static str,
    pub name: &'static str,
    pub maker: &'static str,
    /// What the first run says of it.
    pub summary: &'static str,
    pub release: Release,
    /// The file that the release is converted to.
    pub weights: &'static str,
    pub disk_gb: f64,
    /// With a short conversation.
    pub memory_gb: f64,
    /// How many tokens it holds. Both could hold more, but each token takes memory and time.
    pub context: usize,
    pub template: Template,
}

pub static MODELS: [Model; 2] = [
    Model {
        setting: "granite",
        name: "granite-3.3-2b-instruct",
        maker: "IBM",
        summary: "English and Chinese, and the better with tools",
        release: Release {
            repository: "ibm-granite/granite-3.3-2b-instruct",
            revision: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
            config: Published {
                name: "config.json",
                size: 787,
                sha256: "9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6",
            },
            tokenizer: Published {
                name: TOKENIZER,
                size: 3_476_578,
                sha256: "91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e",
            },
            weights: &[
                Published {
                    name: "model-00001-of-00002.safetensors",
                    size: 4_999_999_840,
                    sha256: "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254",
                },
                Published {
                    name: "model-00002-of-00002.safetensors",
                    size: 67_121_712,
                    sha256: "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa",
                },
            ],
            // At four bits it gets a third fewer questions right.
            quantisation: Quantisation { matrices: GgmlDType::Q8_0, embeddings: GgmlDType::Q8_0 },
        },
        weights: "granite-3.3-2b-q8.gguf",
        disk_gb: 2.7,
        memory_gb: 3.3,
        context: 8192,
        template: Template::Granite,
    },
    Model {
        setting: "smollm2",
        name: "SmolLM2-1.7B-Instruct",
        maker: "Hugging Face",
        summary: "for small machines; English only, and often wrong",
        release: Release {
            repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            revision: "31b70e2e869a7173562077fd711b654946d38674",
            config: Published {
                name: "config.json",
                size: 908,
                sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
            },
            tokenizer: Published {
                name: TOKENIZER,
                size: 2_104_556,
                sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
            },
            weights: &[Published {
                name: "model.safetensors",
                size: 3_422_777_952,
                sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
            }],
            quantisation: Quantisation { matrices: GgmlDType::Q4K, embeddings: GgmlDType::Q6K },
        },
        weights: "model-q4k.gguf",
        disk_gb: 1.0,
        memory_gb: 2.1,
        context: 4096,
        template: Template::SmolLm2,
    },
];

/// The models that `LLM_LOCAL_MODEL` allows: the one that it names, or all.
pub fn allowed(setting: Option<&str>) -> Result<&'static [Model]> {
    let Some(setting) = setting else { return Ok(&MODELS) };
    let is_it = |model: &&Model| {
        [model.setting, model.name].iter().any(|name| name.eq_ignore_ascii_case(setting))
    };
    let model = MODELS.iter().find(is_it).with_context(|| {
        let known = MODELS.each_ref().map(|model| model.setting).join(", ");
        format!("LLM_LOCAL_MODEL is {setting}, but it must be one of these: {known}")
    })?;
    Ok(std::slice::from_ref(model))
}
