//! What servers list and say about themselves, and what reaches the model of it.

use serde_json::{Value, json};
use testkit::{Endpoint, Reply};

use crate::conversation::{one_call, talk};
use crate::harness::*;
use crate::scripted::*;

#[test]
fn a_cursor_that_repeats_ends_the_list_and_keeps_its_tools() {
    let page = |tools: Value| json!({ "tools": tools, "nextCursor": "2" });
    let pages = [page(json!([tool("a")])), page(json!([tool("a"), tool("b")]))];
    let server = Scripted::new(json!({ "tools/list": pages }));
    let run = run(&["list", "--json", "--config", &server.plain_config()]);
    assert_eq!(run.json()["servers"][0]["tools"], json!([tool("a"), tool("b")]));
    assert!(run.stderr.contains("repeats a `nextCursor`"), "{run:#?}");
    assert_eq!(server.received("tools/list").len(), 2);
}

#[test]
fn a_tool_that_a_call_adds_is_offered_in_the_next_round_even_if_the_list_may_be_cached() {
    let cacheable = json!({ "resultType": "complete", "ttlMs": 3_600_000, "cacheScope": "public" });
    let with = |field: &str, value| {
        let mut result = cacheable.clone();
        result[field] = value;
        result
    };
    let lists = [with("tools", json!([tool("t")])), with("tools", json!([tool("t"), tool("new")]))];
    let mut discover = with("supportedVersions", json!(["2026-07-28"]));
    discover["capabilities"] = json!({ "tools": { "listChanged": true } });
    for version in ["2026-07-28", "2025-11-25"] {
        let server = Scripted::new(json!({ "server/discover": [discover], "tools/list": lists }));
        let calls = ["t", "new"].map(|name| Reply::call(name, json!({})));
        let endpoint = Endpoint::start(calls.into_iter().chain([Reply::text("Done.")]));
        let args = ["ask", "go", "-y", "--protocol", version, "--config", &server.plain_config()];
        assert_eq!(talk(&endpoint, &args, "").answer(), "Done.");
        assert_eq!(endpoint.requests()[1].tool_names(), ["t", "new"]);
        assert_eq!(server.received("tools/call")[1]["name"], "new");
    }
}

#[test]
fn instructions_are_listed_and_reach_the_model_as_that_servers() {
    let server =
        Scripted::new(json!({ "initialize": [initialize(Some("List first.\nBe kind."))] }));
    let config = server.config("notes", json!({}));
    assert!(run(&["list", "--config", &config]).answer().contains("List first.\n   Be kind."));
    let listed = run(&["list", "--json", "--config", &config]).json();
    assert_eq!(listed["servers"][0]["instructions"], "List first.\nBe kind.");

    let endpoint = Endpoint::answering(|_| Reply::text("Fine."));
    talk(&endpoint, &["chat", "--system", "Mine.", "--config", &config], "a\nb\n/clear\nc\n");
    assert_eq!(endpoint.requests().len(), 3);
    for request in endpoint.requests() {
        let system = request.texts("system").concat();
        assert!(system.starts_with("Mine.\n\nThe MCP server \"notes\" says"), "{system}");
        assert!(system.ends_with(":\n> List first.\n> Be kind."), "{system}");
        assert_eq!(system.matches("List first.").count(), 1);
    }
}

#[test]
fn a_tool_that_cannot_be_read_is_left_out_by_name_and_said_once() {
    let tools = json!([{ "name": "bare" }, tool("t"), { "name": "odd", "inputSchema": "text" }]);
    for page in [
        json!({ "tools": tools }),
        json!({ "tools": tools, "resultType": "complete", "_meta": {} }),
    ] {
        let server = Scripted::new(json!({ "tools/list": [page] }));
        let endpoint = one_call("t", json!({}));
        let run = talk(&endpoint, &["ask", "go", "--yes", "--config", &server.plain_config()], "");
        assert_eq!(run.answer(), "Done.");
        assert_eq!(endpoint.requests()[1].tool_names(), ["t"]);
        for name in ["\"bare\" is left out", "\"odd\" is left out"] {
            assert_eq!(run.stderr.matches(name).count(), 1, "{run:#?}");
        }
    }
}

#[test]
fn an_empty_list_may_be_null_and_a_cursor_a_number() {
    let pages = [json!({ "tools": null, "nextCursor": 2 }), json!({ "tools": [tool("t")] })];
    let server = Scripted::new(json!({ "tools/list": pages }));
    assert_eq!(run(&["call", "t", "--config", &server.plain_config()]).answer(), "ok");
    assert_eq!(server.received("tools/list")[1]["cursor"], "2");
}

#[test]
fn more_tools_than_a_provider_takes_are_explained_and_the_question_is_answered() {
    let tools = Vec::from_iter((1..=130).map(|number| tool(&format!("t{number}"))));
    let server = Scripted::new(json!({ "tools/list": [{ "tools": tools }] }));
    let endpoint = one_call("t1", json!({}));
    let mut ask = mcp_chat(&["ask", "go", "--yes", "--config", &server.plain_config()]);
    let run = Run::of(endpoint.configure(&mut ask), "");
    assert_eq!(run.answer(), "Done.");
    for expected in ["128", "t130", "includeTools"] {
        assert!(run.stderr.contains(expected), "{run:#?}");
    }
}

#[test]
fn a_tool_that_the_config_excludes_is_neither_listed_nor_offered_nor_callable() {
    let server = Scripted::new(json!({ "tools/list": [{ "tools": [tool("t"), tool("wipe")] }] }));
    for entry in [json!({ "excludeTools": ["wipe"] }), json!({ "includeTools": ["t"] })] {
        let config = server.config("s", entry);
        assert!(!run(&["list", "--config", &config]).answer().contains("wipe"));
        run(&["call", "s/wipe", "--config", &config]).assert_fails_with("there is no tool");
        let endpoint = one_call("wipe", json!({}));
        talk(&endpoint, &["ask", "go", "--yes", "--config", &config], "").answer();
        assert_eq!(endpoint.requests()[0].tool_names(), ["t"]);
    }
    assert_eq!(server.received("tools/call"), [] as [Value; 0]);
}

#[test]
fn a_misspelt_exclusion_is_named() {
    let server = Scripted::new(json!({}));
    let run = run(&["list", "--config", &server.config("s", json!({ "excludeTools": ["tt"] }))]);
    assert!(run.stderr.contains("names the tool `tt`"), "{run:#?}");
}

#[test]
fn a_list_that_ends_with_an_empty_cursor_is_complete() {
    let server =
        Scripted::new(json!({ "tools/list": [{ "tools": [tool("t")], "nextCursor": "" }] }));
    let run = run(&["call", "t", "--config", &server.plain_config()]);
    assert_eq!((run.answer(), &*run.stderr), ("ok", ""));
}
