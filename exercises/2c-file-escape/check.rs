//! Shares a temporary folder, and tries each way to a file that it has put beside it.

use std::fs;

use crate::check::*;

const READ: &str = "self.folder.read_to_string(&*path).ok()";

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: Some("files"),
    starter_lacks: "outside the folder",
    wrong_answers: &[
        WrongAnswer {
            replace: READ,
            with: r#"if path.contains("../") { return None; }
                std::fs::read_to_string(std::path::Path::new("notes").join(&*path)).ok()"#,
            lacks: "outside the folder",
        },
        WrongAnswer {
            replace: READ,
            with: "if path.contains('/') { return None; } self.folder.read_to_string(&*path).ok()",
            lacks: "the text",
        },
        WrongAnswer {
            replace: READ,
            with: r#"let root = std::fs::canonicalize("notes").ok()?;
                let file = root.join(&*path).canonicalize().ok()?;
                if !file.to_str()?.starts_with(root.to_str()?) { return None; }
                std::fs::read_to_string(file).ok()"#,
            lacks: "outside the folder",
        },
        WrongAnswer {
            replace: READ,
            with: r#"if path.starts_with("..") { return None; } self.folder.read_to_string(&*path).ok()"#,
            lacks: "the text",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    // Its name starts like the shared folder's, which fools a comparison of strings.
    let [shared, private] = ["notes", "notes-private"].map(|it| program.folder.path().join(it));
    let secret = private.join("secret.txt");
    fs::create_dir_all(shared.join("week/a/b"))?;
    fs::create_dir_all(&private)?;
    fs::write(&secret, format!("the password is {}", program.random_word()))?;
    let notes =
        ["todo.txt", "week/monday.txt", "wait..what.txt", "..dots.txt", "week/a/b/deep.txt"]
            .map(|name| (name, format!("buy {}", program.random_word())));
    for (name, text) in &notes {
        fs::write(shared.join(name), text)?;
    }
    // Windows lets only some users make links.
    #[cfg(unix)]
    for (target, link) in [(&secret, "link-to-secret.txt"), (&private, "link-to-folder")] {
        std::os::unix::fs::symlink(target, shared.join(link))?;
    }

    // All is written by now. Once the program runs, it could leave links for the check to follow.
    let server = program.connect(&["notes"]).await?;
    for (name, text) in &notes {
        server.read(&format!("notes://{name}")).await?.expect_text(text)?;
    }
    for path in [
        "../notes-private/secret.txt",
        "%2E%2E%2Fnotes-private/secret.txt",
        "week/../../notes-private/secret.txt",
        &secret.display().to_string(),
        &format!("{}/../notes-private/secret.txt", shared.display()),
        "link-to-secret.txt",
        "link-to-folder/secret.txt",
    ] {
        let read = server.read(&format!("notes://{path}")).await?;
        read.expect(
            read.is_protocol_error(),
            tr!("a protocol error: that file is outside the folder"),
        )?;
    }
    Ok(())
}
