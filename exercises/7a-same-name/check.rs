//! Starts two servers with the same tool, and follows a call to each.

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
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let tool = format!("find_{}", fresh::word());
    let names = ["home", "work_notes"];
    let offered = names.map(|name| format!("{name}_{tool}"));
    for (chosen, wanted) in offered.iter().enumerate() {
        let (found, arguments) = (fresh::word(), json!({ "text": fresh::word() }));
        let mut servers = Vec::new();
        for _ in names {
            let found = found.clone();
            servers.push(StandIn::start(&[(&tool, "text")], move |_, _| Ok(found.clone())).await?);
        }
        let json = arguments.to_string();
        let mut words = vec![wanted.as_str(), &json];
        for (name, server) in names.iter().zip(&servers) {
            words.extend(["--", name].into_iter().chain(server.command()));
        }
        let situation = tr!(
            "the servers home and work_notes, each with {tool}, and a call of {wanted}",
            "服务器 home 和 work_notes 都提供 {tool}，现在调用 {wanted}"
        );
        let run = program.run(situation, &words).await?;

        run.expect(
            offered.iter().all(|name| run.got.lines().any(|line| line == name)),
            tr!("a line for each of {offered:?}", "{offered:?} 各打印一行"),
        )?;
        let (call, name) = (json!([[tool, arguments]]), names[chosen]);
        let calls = json!({ "home": servers[0].calls(), "work_notes": servers[1].calls() });
        run.showing(&calls).expect(
            calls[name] == call && items(&calls[names[1 - chosen]]).is_empty(),
            tr!("only the call {call}, on {name}", "只有 {name} 收到调用 {call}"),
        )?;
        run.expect_printed(&found)?;
    }
    Ok(())
}
