use crate::harness::*;

#[test]
fn lists_servers_on_three_transports_and_follows_pages() {
    let (sse, http) = (sse_demo(), http_demo(None));
    let args = [
        "list",
        "--server",
        &calculator(),
        "--server",
        &sse,
        "--server",
        &http,
        "--server",
        &awkward(),
    ];
    let listed = run(&[&args[..], &["--json"]].concat()).json();
    let servers = listed["servers"].as_array().unwrap().iter();
    let summary: Vec<_> = servers
        .map(|s| (s["transport"].as_str().unwrap(), s["tools"].as_array().unwrap().len()))
        .collect();
    assert_eq!(summary, [("stdio", 4), ("HTTP+SSE", 2), ("streamable HTTP", 3), ("stdio", 7)]);
    let shown = run(&args);
    assert!(shown.stderr.contains("the shelf is locked"), "{shown:#?}");
    for expected in
        ["add(a, b)", "the server claims: read-only", "greeting://{name}", "math_tutor(problem)"]
    {
        assert!(shown.answer().contains(expected), "{shown:#?}");
    }
}

#[test]
fn calls_with_pairs_or_json_on_every_transport() {
    assert_eq!(run(&["call", "add", "a=0.1", "b=0.2", "--server", &calculator()]).answer(), "0.3");
    assert_eq!(
        run(&["call", "plus_tool", r#"{"a":3,"b":5}"#, "--server", &sse_demo()]).answer(),
        "8"
    );
    assert_eq!(
        run(&["call", "hello", "text=007", "--server", &http_demo(None)]).answer(),
        "Hello, 007!"
    );
    let result = run(&["--json", "--server", &calculator(), "call", "add", "a=1", "b=-3"]).json();
    assert_eq!(result["content"][0]["text"], "-2");
}

#[test]
fn servers_may_be_named_on_both_sides_of_the_command() {
    let without_scheme = sse_demo().replace("http://", "");
    let listed = run(&["--server", &calculator(), "list", "--json", "--server", &without_scheme]);
    assert_eq!(listed.json()["servers"].as_array().unwrap().len(), 2);
}

#[test]
fn a_call_that_cannot_work_says_why() {
    let (calculator, http) = (calculator(), http_demo(None));
    for (words, why) in [
        (&["divide", "a=1", "b=0"][..], "cannot divide by zero"),
        (&["sqrt"], "The tools are: [add, divide"),
        (&["hello", "txt=Ada"], "the arguments are text"),
        (&["plus_tool", "a=three", "b=1"], "a: expected number"),
        (&["add", "{a:1,b:2}"], "write a=3 b=5"),
        (&["add", "3"], "name=value"),
        (&["add", "a=1", "b=2", "a=3"], "`a` is given twice"),
    ] {
        run(&[&["--server", &calculator, "--server", &http, "call"], words].concat())
            .assert_fails_with(why);
    }
    run(&["list"]).assert_fails_with("--server TARGET or --config FILE");
}

#[test]
fn a_name_that_two_servers_have_needs_the_server() {
    let call = |name| run(&["--server", &calculator(), "--server", &awkward(), "call", name]);
    call("add").assert_fails_with("mcp-chat/add or awkward_server/add");
    assert_eq!(call("awkward_server/add").answer(), "the awkward server's add");
}

#[test]
fn reads_a_resource_from_the_server_that_has_it() {
    let read = |uri| run(&["read", uri, "--server", &awkward(), "--server", &calculator()]);
    assert_eq!(read("greeting://张三").answer(), "Hello, 张三!");
    read("user://99").assert_fails_with("the users are 1 and 2");
}

#[test]
fn progress_goes_to_stderr() {
    let run = run(&["call", "slow_count", "steps=2", "--server", &http_demo(None)]);
    assert_eq!(run.answer(), "Counted to 2.");
    assert!(run.stderr.contains("progress 1/2"), "{run:#?}");
}

/// Windows gives the main thread 1 MiB, and a debug build copies large futures on the stack.
#[cfg(unix)]
#[test]
fn every_transport_fits_in_the_stack_that_windows_gives() {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", r#"ulimit -s 1024 && exec "$0" "$@""#, PROGRAM, "list", "--json"]);
    for server in [calculator(), sse_demo(), http_demo(None)] {
        command.args(["--server", &server]);
    }
    let output = command.env_remove("MCP_TOKEN").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""failed":[]"#));
}
