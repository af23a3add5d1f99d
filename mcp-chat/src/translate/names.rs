//! A model knows a tool by its name alone, and two servers may use the same one.

use std::collections::{HashMap, HashSet};

use rmcp::model::Tool;

/// A name for each `(server, tool)`: its own, or with its server's in front if others have it too.
pub fn distinct(tools: &[(String, Tool)]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    for (_, tool) in tools {
        *uses.entry(&tool.name).or_default() += 1;
    }
    let mut taken: HashSet<String> = uses.keys().map(|name| name.to_string()).collect();
    let name = |(server, tool): &(String, Tool)| {
        if uses[&*tool.name] == 1 {
            return tool.name.to_string();
        }
        let mut name = format!("{server}_{}", tool.name);
        // Yet another tool may really be called that.
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    tools.iter().map(name).collect()
}
