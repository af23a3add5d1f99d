use std::fs;

use rmcp::ErrorData;
use rmcp::model::{ErrorCode, GetPromptRequestParams, ProtocolVersion, ReadResourceRequestParams};

use crate::{Client, connect, connect_with};

async fn read(client: &Client, uri: &str) -> Result<String, ErrorData> {
    match client.read_resource(ReadResourceRequestParams::new(uri)).await {
        Ok(resource) => Ok(common::text::resource(&resource.contents)),
        Err(error) => Err(common::refusal(&error).expect("the server answers").clone()),
    }
}

#[tokio::test]
async fn values_keep_their_case_and_are_decoded_once() {
    let client = connect().await;
    for (uri, expected) in [
        ("greeting://张三", "Hello, 张三!"),
        ("greeting://%E5%BC%A0%E4%B8%89", "Hello, 张三!"),
        ("greeting://Alice", "Hello, Alice!"),
        ("greeting://a%2520b", "Hello, a%20b!"),
        ("product://a%2Fb/%22", r#"{"category":"a/b","product_id":"\""}"#),
    ] {
        assert_eq!(read(&client, uri).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn everything_listed_can_be_read() {
    let client = connect().await;
    let fixed = client.list_all_resources().await.unwrap();
    assert_eq!(read(&client, &fixed[0].uri).await.unwrap(), "3.141592653589793");
    assert_eq!(client.list_all_resource_templates().await.unwrap().len(), 5);
    let versions = client.complete_resource_simple("docs://api/{version}", "version", "");
    assert_eq!(versions.await.unwrap(), ["v1", "v2"]);
    let versions = client.complete_resource_simple("docs://api/{version}", "version", "v2");
    assert_eq!(versions.await.unwrap(), ["v2"]);
}

#[tokio::test]
async fn what_does_not_exist_is_the_not_found_error_of_each_version() {
    for (version, code) in [
        (ProtocolVersion::V_2025_11_25, ErrorCode::RESOURCE_NOT_FOUND),
        (ProtocolVersion::V_2026_07_28, ErrorCode::INVALID_PARAMS),
    ] {
        let client = connect_with(&[], Some(version)).await;
        for uri in [
            "user://99",
            "docs://api/v3",
            "greeting://",
            "greeting://%FF",
            "file://src/lib.rs",
            "nonsense",
        ] {
            assert_eq!(read(&client, uri).await.unwrap_err().code, code, "{uri}");
        }
    }
}

#[tokio::test]
async fn a_prompt_needs_its_argument() {
    let error =
        connect().await.get_prompt(GetPromptRequestParams::new("math_tutor")).await.unwrap_err();
    assert!(error.to_string().contains("problem"), "{error}");
}

#[tokio::test]
async fn files_come_only_from_the_visible_part_of_the_root() {
    let outside = tempfile::tempdir().unwrap();
    let root = outside.path().join("共享 folder");
    let docs = root.join("Docs");
    fs::create_dir_all(docs.join("inner")).unwrap();
    fs::write(outside.path().join("x"), "secret").unwrap();
    fs::write(docs.join(".env"), "secret").unwrap();
    fs::write(docs.join("笔记 1.txt"), "notes").unwrap();
    fs::write(docs.join("utf16.txt"), b"\xff\xfen\0o\0t\0e\0s\0").unwrap();
    fs::write(docs.join("binary"), b"\x89PNG\xff").unwrap();
    fs::File::create(docs.join("huge")).unwrap().set_len(50 << 20).unwrap();
    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink("../../x", docs.join("out")).unwrap();
        symlink(outside.path(), root.join("up")).unwrap();
        symlink(".env", docs.join("hidden")).unwrap();
    }

    let client = connect_with(&["--root", root.to_str().unwrap()], None).await;
    assert_eq!(read(&client, "file://Docs/笔记%201.txt").await.unwrap(), "notes");
    assert_eq!(read(&client, "file://Docs/utf16.txt").await.unwrap(), "notes");
    for path in [
        "../x",
        "%2E%2E/x",
        "Docs/..%2F..%2Fx",
        "Docs/..%5C..%5Cx",
        "Docs/.env",
        "Docs/%2Eenv",
        "Docs/a%00b",
        "Docs/out",
        "up/x",
        "Docs/hidden",
        "Docs/huge",
        "Docs/binary",
        "Docs/inner",
        "Docs/missing",
    ] {
        let outcome = read(&client, &format!("file://{path}")).await;
        assert!(outcome.is_err(), "{path}: {outcome:?}");
    }
}
