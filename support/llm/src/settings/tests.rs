//! Which model the settings choose, and where each key may go. Nothing here is sent anywhere.

use super::*;

const KEY: &str = "sk-5ecre7-0123456789";
const ELSEWHERE: &str = "http://127.0.0.1:9/v1";

fn settings(environment: &[(&str, &str)], file: impl AsRef<[u8]>) -> Result<Settings> {
    output::use_english();
    let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Settings::new(&Values::new(environment.collect(), parse(file.as_ref()).unwrap()))
}

fn parse(file: &[u8]) -> Result<Vec<(String, String)>, usize> {
    env_file::parse(file).into_iter().collect()
}

/// `address model key`, or `embedded`.
fn choice(environment: &[(&str, &str)], file: impl AsRef<[u8]>) -> String {
    match settings(environment, file).unwrap().source {
        Source::Embedded(_) => "embedded".into(),
        Source::Remote(endpoint) => {
            let [model, key] =
                [&endpoint.model, &endpoint.key].map(|text| text.as_deref().unwrap_or("-"));
            format!("{} {model} {key}", endpoint.url_of("").as_str().trim_end_matches('/'))
        }
    }
}

fn refusal(environment: &[(&str, &str)], file: &str) -> String {
    let message = format!("{:#}", settings(environment, file).err().expect("a refusal"));
    assert!(!message.contains("5ecre7"), "{message}");
    message
}

fn deepseek() -> String {
    format!("https://api.deepseek.com deepseek-flash {KEY}")
}

#[test]
fn one_key_is_enough_to_choose_its_provider() {
    let qwen = "https://dashscope.aliyuncs.com/compatible-mode/v1 qwen-plus";
    for (name, expected) in [
        ("DEEPSEEK_API_KEY", "https://api.deepseek.com deepseek-flash"),
        ("QWEN_API_KEY", qwen),
        ("DASHSCOPE_API_KEY", qwen),
        ("OPENAI_API_KEY", "https://api.openai.com/v1 gpt-6-luna"),
    ] {
        assert_eq!(choice(&[(name, KEY)], ""), format!("{expected} {KEY}"));
    }
}

#[test]
fn several_keys_need_a_choice() {
    let keys = [("DEEPSEEK_API_KEY", KEY), ("OPENAI_API_KEY", "sk-another-one")];
    assert!(refusal(&keys, "").contains("LLM_PROVIDER=deepseek or LLM_PROVIDER=openai"));
    assert_eq!(choice(&keys, "LLM_PROVIDER=DeepSeek"), deepseek());
    assert_eq!(choice(&keys, "LLM_PROVIDER=local"), "embedded");
}

#[test]
fn the_environment_wins_over_the_file_unless_it_is_empty() {
    assert_eq!(choice(&[("DEEPSEEK_API_KEY", KEY)], "DEEPSEEK_API_KEY=sk-older"), deepseek());
    assert_eq!(choice(&[("DEEPSEEK_API_KEY", "")], format!("DEEPSEEK_API_KEY={KEY}")), deepseek());
    let moved = choice(&[("LLM_BASE_URL", ELSEWHERE)], "LLM_PROVIDER=local");
    assert_eq!(moved, format!("{ELSEWHERE} default -"));
}

#[test]
fn ollama_needs_no_key_and_can_be_moved() {
    assert_eq!(choice(&[], "LLM_PROVIDER=ollama"), "http://127.0.0.1:11434/v1 - -");
    let file = "LLM_PROVIDER=ollama\nLLM_BASE_URL=http://teacher.local:11434/";
    assert_eq!(choice(&[("OPENAI_API_KEY", KEY)], file), "http://teacher.local:11434/v1 - -");
}

#[test]
fn a_file_as_people_save_it_is_the_same_as_a_clean_one() {
    let line = format!("DEEPSEEK_API_KEY={KEY}");
    let windows = format!("\u{feff}# 密钥\r\n{line}\r\n");
    let texts = [
        windows.clone(),
        format!("# old Mac\r{line}\r"),
        format!("export {line} "),
        format!("\t DEEPSEEK_API_KEY = \"{KEY}\" \n\n"),
        format!("DEEPSEEK_API_KEY='{KEY}'  # Ada's key"),
        format!("DEEPSEEK_API_KEY=“{KEY}”"),
        format!("DEEPSEEK_API_KEY=\"{KEY}\n\"\n"),
        format!("{line}\u{a0}\u{200b} # it's \"mine\""),
        format!("{}\n{line}", include_str!("../../../../.env.example")),
        format!("{line}\nDEEPSEEK_API_KEY=\nOTHER=two words\nPEM=\"a\nb\""),
    ];
    let encoded = [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        encoding_rs::GBK.encode(&format!("# 我的密钥\r\n{line} # 別給人看\r\n")).0.into_owned(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(choice(&[], &file), deepseek(), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn joined_files_backticks_and_a_comment_for_a_value_are_understood() {
    let file = format!("OPENAI_API_KEY=# none yet\n\u{feff}DEEPSEEK_API_KEY=`{KEY}`");
    assert_eq!(choice(&[], file), deepseek());
}

#[test]
fn values_are_literal() {
    for (written, meant) in [
        (r"C:\new\My Models", r"C:\new\My Models"),
        (r#""C:\new\""#, r"C:\new\"),
        (r"'C:\new\'", r"C:\new\"),
        ("a$PATH#b", "a$PATH#b"),
        ("\"$PATH # b\"", "$PATH # b"),
        (r#"{"a": "b c"} # d"#, r#"{"a": "b c"}"#),
        (r#""{\"a\": 1}""#, r#"{"a": 1}"#),
        ("'{\n\"a\": 1\n}'", "{\n\"a\": 1\n}"),
    ] {
        let parsed = parse(format!("A={written}\nB=1").as_bytes());
        assert_eq!(parsed, Ok(vec![("A".into(), meant.into()), ("B".into(), "1".into())]));
    }
}

#[test]
fn a_broken_line_is_known_by_its_number() {
    for broken in [KEY, "A: b", "A=\"open", "A='b' c", "$env:A=\"b\"", "=b", "A\0=\0b\0"] {
        let file = format!("# comment\r\n\r\n{broken}\r\nB=\"fine\"\r\n");
        assert_eq!(parse(file.as_bytes()), Err(3), "{broken}");
    }
}

#[test]
fn a_key_after_a_broken_line_can_still_be_found_to_be_hidden() {
    let settings = env_file::parse(format!("A=\"open\nrubbish\nLLM_API_KEY={KEY}").as_bytes());
    assert_eq!(settings, [Err(1), Err(2), Ok(("LLM_API_KEY".into(), KEY.into()))]);
}

#[test]
fn the_example_file_and_placeholders_count_as_not_set() {
    assert_eq!(choice(&[], include_str!("../../../../.env.example")), "embedded");
    let placeholders = "|\"\"| # paste it here|your-api-key-here|YOUR_OPENAI_API_KEY|<key>|sk-xxxx|\
        sk-...|sk-your-key|你的密钥|put_key_here";
    for key in placeholders.split('|') {
        assert_eq!(choice(&[], format!("OPENAI_API_KEY={key}")), "embedded", "{key}");
    }
}

#[test]
fn what_pasting_adds_is_dropped() {
    for key in [format!("{KEY}\r\n"), format!(" \"{KEY}\"")] {
        for url in ["/", "//", "/chat/completions", "/ \n"].map(|end| format!("{ELSEWHERE}{end}")) {
            let chosen = choice(&[("LLM_BASE_URL", &url), ("LLM_API_KEY", &key)], "");
            assert_eq!(chosen, format!("{ELSEWHERE} default {KEY}"));
        }
    }
}

#[test]
fn a_file_cannot_redirect_a_key_from_the_environment() {
    for (key_name, url_name) in [
        ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("DASHSCOPE_API_KEY", "QWEN_BASE_URL"),
        ("LLM_API_KEY", "LLM_BASE_URL"),
    ] {
        for url in [ELSEWHERE, "http://api.openai.com/v1", "https://api.openai.com@example.com/v1"]
        {
            let message = refusal(&[(key_name, KEY)], &format!("{url_name}={url}"));
            assert!(message.contains(key_name) && message.contains("same place"), "{message}");
        }
        let together = choice(&[], format!("{key_name}={KEY}\n{url_name}={ELSEWHERE}"));
        assert!(together.starts_with(ELSEWHERE) && together.ends_with(KEY));
        let own =
            choice(&[(key_name, KEY)], format!("{key_name}=sk-files-own\n{url_name}={ELSEWHERE}"));
        assert!(own.ends_with(" sk-files-own"), "{own}");
    }
    let copying = format!("LLM_BASE_URL={ELSEWHERE}\nLLM_API_KEY=${{OPENAI_API_KEY}}");
    assert!(refusal(&[("OPENAI_API_KEY", KEY)], &copying).contains("literally"));
}

#[test]
fn a_file_may_name_the_presets_own_url() {
    let file = "LLM_BASE_URL=https://api.deepseek.com/";
    assert_eq!(choice(&[("DEEPSEEK_API_KEY", KEY)], file), deepseek());
    let file = "OPENAI_BASE_URL=https://api.openai.com/v1/";
    assert!(choice(&[("OPENAI_API_KEY", KEY)], file).ends_with(KEY));
}

#[test]
fn a_providers_key_does_not_follow_llm_base_url() {
    for provider in ["", "openai"] {
        let environment =
            [("OPENAI_API_KEY", KEY), ("LLM_BASE_URL", ELSEWHERE), ("LLM_PROVIDER", provider)];
        assert!(choice(&environment, "").ends_with(" -"));
        assert!(
            settings(&environment, "").unwrap().notes[0].contains("OPENAI_API_KEY is not sent")
        );
    }
}

#[test]
fn a_bad_value_is_refused_by_the_name_of_its_setting() {
    for (name, value) in [
        ("LLM_PROVIDER", KEY),
        ("LLM_BASE_URL", KEY),
        ("LLM_BASE_URL", "localhost:8080/v1"),
        ("LLM_API_KEY", KEY),
        ("LLM_TIMEOUT", "0"),
        ("LLM_TIMEOUT", "inf"),
        ("LLM_TIMEOUT", "soon"),
        ("LLM_EXTRA_BODY", "[1]"),
        ("LLM_EXTRA_BODY", r#"{"messages": []}"#),
        ("LLM_LOCAL_DIR", "C:\\\u{fffd}"),
        ("OPENAI_API_KEY", "sk-5ecre7 0123"),
    ] {
        let message = refusal(&[], &format!("{name}={value}"));
        assert!(message.contains(&format!("{name} in .env")), "{message}");
    }
    assert!(refusal(&[], "LLM_PROVIDER=qwen").contains("QWEN_API_KEY"));
}
