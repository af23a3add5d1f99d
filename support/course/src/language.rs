//! English or Chinese: `COURSE_LANG` decides, or else the system's locale.

use std::sync::OnceLock;

static CHINESE: OnceLock<bool> = OnceLock::new();

pub fn is_chinese() -> bool {
    *CHINESE.get_or_init(|| {
        // A terminal's own locale comes before the desktop's, which is all that Windows has.
        let variables = ["COURSE_LANG", "LC_ALL", "LC_MESSAGES", "LANG"].map(std::env::var);
        let locale = variables.into_iter().flatten().find(|value| !value.is_empty());
        let locale = locale.or_else(sys_locale::get_locale).unwrap_or_default();
        locale.trim().to_lowercase().starts_with("zh")
    })
}

/// Call it before any text is made.
pub fn use_english() {
    CHINESE.get_or_init(|| false);
}

/// `format!` in the learner's language.
macro_rules! tr {
    ($english:literal, $chinese:literal) => {
        if $crate::language::is_chinese() { format!($chinese) } else { format!($english) }
    };
}
