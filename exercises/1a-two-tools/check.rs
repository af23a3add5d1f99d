//! Lists both tools, and calls them on fresh numbers.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "a tool named sub_tool",
    wrong_answers: &[
        WrongAnswer { replace: "(x - y)", with: "6", lacks: "the number" },
        WrongAnswer { replace: "(x - y)", with: "(x - y).abs()", lacks: "the number -" },
        WrongAnswer { replace: "/// Subtract y from x.", with: "", lacks: "a description" },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let (add, subtract) = (server.tool("add_tool").await?, server.tool("sub_tool").await?);

    let small = fresh::number() as f64;
    let large = small + fresh::number() as f64 + 0.5;
    for (x, y) in [(large, small), (small, large)] {
        server.call("sub_tool", json!({ "x": x, "y": y })).await?.expect_number(x - y)?;
        server.call("add_tool", json!({ "x": x, "y": y })).await?.expect_number(x + y)?;
    }

    let description = subtract.json["description"].as_str().unwrap_or_default();
    subtract.expect(
        !description.trim().is_empty() && add.json["description"] != description,
        tr!(
            "a description of its own on sub_tool: a model chooses tools by it",
            "sub_tool 有自己的描述：模型靠描述来挑选工具"
        ),
    )
}
