//! Starts three servers with the same tool, and follows a call to each.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: Some("http"),
    starter_lacks: "a line for each of",
    wrong_answers: &[
        WrongAnswer { replace: "own_name.clone()", with: "wanted.clone()", lacks: "only the call" },
        WrongAnswer {
            replace: "own_name.clone()",
            with: "wanted.split_once('_').unwrap_or_default().1.to_owned()",
            lacks: "only the call",
        },
        WrongAnswer {
            replace: "own_name.clone()",
            with: r#"wanted.replace("work_notes_", "").replace("work_", "").replace("home_", "")"#,
            lacks: "only the call",
        },
        WrongAnswer {
            replace: r#"format!("{server}_{}", tool.name)"#,
            with: r#"if tool.name.starts_with(server) { tool.name.to_string() } else { format!("{server}_{}", tool.name) }"#,
            lacks: "a line for each of",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    // One server's name starts with another's, and one tool's name with its server's.
    let shared = format!("find_{}", program.random_word());
    let tools: [(&str, &[&str]); 3] =
        [("home", &[&shared, "home_address"]), ("work", &[&shared]), ("work_notes", &[&shared])];
    let routes: Vec<_> = tools
        .iter()
        .flat_map(|&(server, tools)| tools.iter().map(move |&it| (server, it)))
        .collect();
    let offered: Vec<_> = routes.iter().map(|(server, tool)| format!("{server}_{tool}")).collect();

    for ((chosen, own_name), wanted) in routes.iter().zip(&offered) {
        let (found, arguments) = (program.random_word(), json!({ "text": program.random_word() }));
        let mut servers = Vec::new();
        for (name, tools) in tools {
            let (tools, found) =
                (Vec::from_iter(tools.iter().map(|it| tool(it, "text"))), found.clone());
            servers.push((name, program.stand_in(tools, move |_, _| Ok(found.clone())).await?));
        }
        let json = arguments.to_string();
        let mut words = vec![wanted.as_str(), &json];
        for (name, server) in &servers {
            words.extend(["--", name].into_iter().chain(server.command()));
        }
        let situation = tr!("servers with the tools {tools:?}, and a call of {wanted}");
        let run = program.run(situation, &words).await?;

        run.expect(
            offered.iter().all(|name| run.got.lines().any(|line| line == name)),
            tr!("a line for each of {offered:?}"),
        )?;
        let call = json!([[own_name, arguments]]);
        let calls = servers.iter().map(|(name, server)| (*name, server.calls()));
        let calls = Value::from_iter(calls.filter(|(_, calls)| !items(calls).is_empty()));
        run.showing(&calls)
            .expect(calls == json!({ *chosen: call }), tr!("only the call {call}, on {chosen}"))?;
        run.expect_printed(&found)?;
    }
    Ok(())
}
