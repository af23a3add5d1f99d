//! Gives the client a server whose tools and greeting it cannot know in advance.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: None,
    starter_lacks: "each tool's name",
    wrong_answers: &[
        WrongAnswer { replace: "\"text\": name", with: "\"text\": \"Ada\"", lacks: "one call" },
        WrongAnswer {
            replace: "println!(\"{}\", block.text)",
            with: "println!(\"Hello, {name}!\")",
            lacks: "the server's own text",
        },
        WrongAnswer {
            replace: "println!(\"{}\", block.text)",
            with: "println!(\"{block:?}\")",
            lacks: "the server's own text",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let (name, other_tool) = (fresh::word(), fresh::word());
    let greeting = format!("Hello, {name}! You are visitor {}.", fresh::number());
    let answer = greeting.clone();
    let tools = [("hello", "text"), (&other_tool, "text")];
    let server = StandIn::start(&tools, move |_, _| Ok(answer.clone())).await?;

    let situation = tr!(
        "the name {name}, and a server with the tools hello and {other_tool}",
        "名字 {name}，以及一个提供 hello 和 {other_tool} 两个工具的服务器"
    );
    let run = program.run(situation, &[&[&*name][..], &server.command()].concat()).await?;
    run.expect(
        run.got.contains("hello") && run.got.contains(&other_tool),
        tr!("each tool's name on stdout", "在 stdout 上打印每个工具的名字"),
    )?;
    let call = json!([["hello", { "text": name }]]);
    let expected = tr!("one call: {call}", "一次调用：{call}");
    run.showing(server.calls()).expect(server.calls() == call, expected)?;
    run.expect(
        run.got.lines().any(|line| line.trim() == greeting),
        tr!(
            "the server's own text as a line: {greeting}",
            "单独一行打印服务器返回的文本：{greeting}"
        ),
    )
}
