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
        WrongAnswer {
            replace: "list_all_tools().await?",
            with: "list_all_tools().await?.iter().take(2)",
            lacks: "each tool's name",
        },
        WrongAnswer {
            replace: r#"new("hello")"#,
            with: "new(client.list_all_tools().await?[0].name.clone())",
            lacks: "one call",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    // The quotation marks break JSON that is glued together from strings.
    let name = format!("张三 \"{}\"", program.random_word());
    let names = [program.random_word(), "hello".to_owned(), program.random_word()];
    let greeting = format!("Hello, {name}! You are visitor {}.", program.random_number());
    let answer = greeting.clone();
    let tools = names.each_ref().map(|name| tool(name, "text"));
    let server = program.stand_in(tools, move |_, _| Ok(answer.clone())).await?;

    let situation = tr!("the name {name}, and a server with the tools {names:?}");
    let run = program.run(situation, &[&[&*name][..], &server.command()].concat()).await?;
    run.expect(names.iter().all(|name| run.got.contains(name)), tr!("each tool's name on stdout"))?;
    let call = json!([["hello", { "text": name }]]);
    let expected = tr!("one call: {call}");
    run.showing(server.calls()).expect(server.calls() == call, expected)?;
    run.expect(
        run.got.lines().any(|line| line.trim() == greeting),
        tr!("the server's own text, alone on a line of stdout: {greeting}"),
    )
}
