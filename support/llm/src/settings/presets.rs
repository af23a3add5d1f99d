//! The providers that work with one setting. A renamed model is a one-line change here.

#[derive(Debug, PartialEq)]
pub(crate) struct Preset {
    /// The value of `LLM_PROVIDER` that chooses it.
    pub name: &'static str,
    pub base_url: &'static str,
    /// `None` means the first model that the server lists.
    pub model: Option<&'static str>,
    /// The settings that may hold its key, and the one that may move it.
    pub key_names: &'static [&'static str],
    pub url_name: &'static str,
    pub token_limit_field: &'static str,
    /// The fields that tell its models not to think, as a JSON object.
    pub no_thinking: &'static str,
    pub if_unauthorized: &'static str,
    pub if_not_found: &'static str,
    pub if_unreachable: &'static str,
}

/// Any OpenAI-compatible endpoint, and what the presets have in common.
pub(crate) const CUSTOM: Preset = Preset {
    name: "custom",
    base_url: "",
    // A server with one model, such as llama.cpp's, takes any name.
    model: Some("default"),
    key_names: &[],
    url_name: "LLM_BASE_URL",
    token_limit_field: "max_tokens",
    no_thinking: "{}",
    if_unauthorized: "",
    if_not_found: "",
    if_unreachable: "Check that the server is running, and your network and proxy (HTTPS_PROXY).",
};

pub(crate) static PRESETS: [Preset; 4] = [
    Preset {
        name: "deepseek",
        base_url: "https://api.deepseek.com",
        model: Some("deepseek-flash"),
        key_names: &["DEEPSEEK_API_KEY"],
        no_thinking: r#"{"thinking": {"type": "disabled"}}"#,
        ..CUSTOM
    },
    Preset {
        name: "qwen",
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        model: Some("qwen-plus"),
        key_names: &["QWEN_API_KEY", "DASHSCOPE_API_KEY"],
        url_name: "QWEN_BASE_URL",
        no_thinking: r#"{"enable_thinking": false}"#,
        if_unauthorized: "A key works only in its own region or workspace: \
                          set QWEN_BASE_URL to the address that the console shows.",
        ..CUSTOM
    },
    Preset {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        model: Some("gpt-6-luna"),
        key_names: &["OPENAI_API_KEY"],
        url_name: "OPENAI_BASE_URL",
        token_limit_field: "max_completion_tokens",
        if_unauthorized: "OpenAI also refuses requests from some countries.",
        ..CUSTOM
    },
    Preset {
        name: "ollama",
        base_url: "http://127.0.0.1:11434/v1",
        model: None,
        no_thinking: r#"{"reasoning_effort": "none"}"#,
        if_not_found: "`ollama list` shows your models, and `ollama pull NAME` gets one.",
        if_unreachable: "Start Ollama with `ollama serve`.",
        ..CUSTOM
    },
];
