//! English or Chinese: `COURSE_LANG` decides, or else the system's locale.

/// `format!` in the learner's language.
macro_rules! tr {
    ($english:literal, $chinese:literal) => {
        if output::is_chinese() { format!($chinese) } else { format!($english) }
    };
}
