use common::{command_line, expand_home};

#[test]
fn a_target_is_a_command_line_or_a_script() {
    let words = command_line(r#"npx -y @scope/files "/my notes""#).unwrap();
    assert_eq!(words, ["npx", "-y", "@scope/files", "/my notes"]);

    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("我的 server.js").display().to_string();
    std::fs::write(&script, "").unwrap();
    assert_eq!(command_line(&script).unwrap(), ["node", &script]);
}

#[test]
fn a_tilde_is_the_home_folder() {
    let home = std::env::home_dir().unwrap().display().to_string();
    assert_eq!(command_line("~/server.py ~").unwrap()[1..], [format!("{home}/server.py"), home]);
    assert_eq!(expand_home("~draft.txt".into()), "~draft.txt");
}

#[test]
fn a_target_that_is_no_command_is_refused() {
    for (target, why) in
        [("python 'oops", "quote"), ("http://localhost:8000/mcp", "mcp-chat"), (" ", "empty")]
    {
        assert!(command_line(target).unwrap_err().to_string().contains(why), "{target}");
    }
}
