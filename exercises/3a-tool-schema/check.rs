//! Compares the tools that reach the scripted endpoint with those that the server listed.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: Some("http"),
    starter_lacks: "under `parameters`",
    wrong_answers: &[
        WrongAnswer {
            replace: "tool.input_schema",
            with: r#"{ "type": "object", "properties": {} }"#,
            lacks: "under `parameters`",
        },
        WrongAnswer {
            replace: "tool.description.as_deref().unwrap_or_default()",
            with: "tool.name",
            lacks: "under `description`",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let [name, parameter] = [fresh::word(), fresh::word()];
    let tools = [("read_note", "title"), (&name, &*parameter)];
    let server = StandIn::start(&tools, |_, _| Ok(String::new())).await?;
    let model = Endpoint::start([Reply::call("read_note", json!({ "title": "plans" }))]);
    let situation = tr!(
        "a server with the tools read_note(title) and {name}({parameter})",
        "一个提供 read_note(title) 和 {name}({parameter}) 的服务器"
    );
    let run = program.ask(situation, &model, &server).await?;

    let request = model.requests().first().map(|request| request.body.clone()).unwrap_or_default();
    for (position, tool) in items(&server.tools()).iter().enumerate() {
        let function = &request["tools"][position]["function"];
        let (schema, description) = (&tool["inputSchema"], &tool["description"]);
        run.showing(function).expect(
            function["parameters"] == *schema,
            tr!("the schema under `parameters`: {schema}", "schema 放在 `parameters` 下：{schema}"),
        )?;
        run.showing(function).expect(
            function["description"] == *description,
            tr!("{description} under `description`", "`description` 的值为 {description}"),
        )?;
    }
    run.expect_accepted_by(&model)?;
    run.expect_printed("plans")
}
