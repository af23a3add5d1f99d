//! The tools that a config leaves switched on.

use std::sync::{Arc, OnceLock};

use rmcp::model::Tool;

#[derive(Clone, Default)]
pub struct ToolFilter {
    /// A tool must be in each of these lists.
    pub(super) included: Vec<Vec<String>>,
    pub(super) excluded: Vec<String>,
    /// The file excludes these for every server, so this one need not have them.
    pub(super) excluded_for_all: Vec<String>,
    /// Set once the names have been compared with the server's tools.
    pub(super) checked: Arc<OnceLock<()>>,
}

impl ToolFilter {
    pub fn allows(&self, tool: &str) -> bool {
        let names_it = |list: &Vec<String>| list.iter().any(|name| name == tool || name == "*");
        self.included.iter().all(names_it)
            && !names_it(&self.excluded)
            && !names_it(&self.excluded_for_all)
    }

    /// A misspelled name would leave its tool switched on, with nobody the wiser.
    pub fn warn_of_unknown_names(&self, server: &str, tools: &[Tool]) {
        self.checked.get_or_init(|| {
            for name in self.included.iter().flatten().chain(&self.excluded) {
                if name != "*" && tools.iter().all(|tool| tool.name != *name) {
                    output::warning(format_args!(
                        "the config of {server} names the tool `{name}`, which it does not have"
                    ));
                }
            }
        });
    }
}
