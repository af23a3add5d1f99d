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
        WrongAnswer {
            replace: "unwrap_or_default()",
            with: "unwrap()",
            lacks: "a request to the model",
        },
        WrongAnswer {
            replace: "tool.input_schema",
            with: r#"{ "type": "object", "properties": tool.input_schema["properties"],
                "required": tool.input_schema["required"] }"#,
            lacks: "under `parameters`",
        },
        WrongAnswer { replace: "tool.name", with: r#""read_note""#, lacks: "under `name`" },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let [name, parameter] = [program.random_word(), program.random_word()];
    let mut tools = [tool("read_note", "title"), tool(&name, &parameter), tool("bare", "text")];
    tools[2].description = None;
    let server = program.stand_in(tools, |_, _| Ok(String::new())).await?;
    let model = Endpoint::start([Reply::call("read_note", json!({ "title": "plans" }))]);
    let situation = tr!(
        "a server with the tools read_note(title), {name}({parameter}), and bare(text), which has no description"
    );
    let run = program.ask(situation, &model, &server).await?;

    let Some(request) = model.requests().into_iter().next() else {
        return Err(run.failure(tr!("a request to the model")));
    };
    for (position, tool) in items(&server.tools()).iter().enumerate() {
        let function = &request.body["tools"][position]["function"];
        let (name, schema) = (&tool["name"], &tool["inputSchema"]);
        let description = tool["description"].as_str().unwrap_or_default();
        run.showing(function).expect(function["name"] == *name, tr!("{name} under `name`"))?;
        run.showing(function).expect(
            function["parameters"] == *schema,
            tr!("the schema under `parameters`: {schema}"),
        )?;
        run.showing(function).expect(
            function["description"].as_str().unwrap_or_default() == description,
            tr!("{description:?} under `description`"),
        )?;
    }
    run.expect_accepted_by(&model)?;
    run.expect_printed("plans")
}
