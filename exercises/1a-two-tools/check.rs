//! Lists both tools, and calls them on fixed and random numbers.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "a tool named sub_tool",
    wrong_answers: &[
        WrongAnswer { replace: "(x - y)", with: "6", lacks: "the number" },
        WrongAnswer { replace: "(x - y)", with: "(x - y).abs()", lacks: "the number -" },
        WrongAnswer { replace: "/// Subtract y from x.", with: "", lacks: "a description" },
        WrongAnswer { replace: "(x - y)", with: "(y - x)", lacks: "the number 6" },
        WrongAnswer { replace: "(x - y)", with: "((x - y) as f32)", lacks: "the number 16777217" },
        WrongAnswer {
            replace: "(x - y).to_string()",
            with: r#"format!("{:.2}", x - y)"#,
            lacks: "the number 0.375",
        },
        WrongAnswer { replace: "(x - y)", with: r#"print!("here"); (x - y)"#, lacks: "on stdout" },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let (add, subtract) = (server.tool("add_tool").await?, server.tool("sub_tool").await?);

    let small = program.random_number() as f64;
    let large = small + program.random_number() as f64 + 0.5;
    // The last has too many digits for an f32.
    let fixed = [
        (10.0, 4.0),
        (4.0, 10.0),
        (3.0, 3.0),
        (0.0, 2.0),
        (-2.5, -4.0),
        (0.5, 0.125),
        (16_777_217.0, 0.0),
    ];
    for (x, y) in fixed.into_iter().chain([(large, small), (small, large)]) {
        server.call("sub_tool", json!({ "x": x, "y": y })).await?.expect_number(x - y)?;
        server.call("add_tool", json!({ "x": x, "y": y })).await?.expect_number(x + y)?;
    }

    server.close().await?;

    let description = subtract.json["description"].as_str().unwrap_or_default();
    subtract.expect(
        !description.trim().is_empty() && add.json["description"] != description,
        tr!("a description of its own on sub_tool: a model chooses tools by it"),
    )
}
