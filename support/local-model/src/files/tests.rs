//! Downloads from a mirror on loopback, and the folders that users bring.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::*;
use crate::models::MODELS;
use crate::testing::{self, SHARDS};

/// How the mirror treats a request for the weights.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Honest,
    /// Hangs up after this many bytes of each reply.
    CutsEachReply(usize),
    /// Sends nothing past this place in the file.
    StopsAt(usize),
    IgnoresRanges,
    FlipsAByte,
    ShowsALoginPage,
}

struct Mirror {
    models: &'static [Model],
    options: Options,
    manner: Arc<Mutex<Manner>>,
    /// Where each request for the weights asked to start.
    starts: Arc<Mutex<Vec<usize>>>,
    snapshot: TempDir,
    home: TempDir,
}

impl Mirror {
    async fn start(manner: Manner) -> Self {
        let (snapshot, model) = testing::snapshot(&MODELS[0], json!({}));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let home = TempDir::with_prefix("缓存 with spaces").unwrap();
        let options = Options {
            model: None,
            local_dir: None,
            hf_endpoint: Some(format!("http://{}/mirror/", listener.local_addr().unwrap())),
            hf_home: Some(home.path().to_owned()),
        };
        let (manner, starts) = (Arc::new(Mutex::new(manner)), Arc::default());
        let folder = snapshot.path().to_owned();
        tokio::spawn(serve(listener, folder, manner.clone(), Arc::clone(&starts)));
        Self { models: std::slice::from_ref(model), options, manner, starts, snapshot, home }
    }

    async fn prepare(&self) -> Result<Installed> {
        prepare(self.models, &self.options).await
    }

    async fn refusal(&self) -> String {
        format!("{:#}", self.prepare().await.err().unwrap())
    }

    fn turn(&self, manner: Manner) {
        *self.manner.lock().unwrap() = manner;
    }

    fn starts(&self) -> Vec<usize> {
        self.starts.lock().unwrap().clone()
    }
}

async fn serve(
    listener: TcpListener,
    folder: PathBuf,
    manner: Arc<Mutex<Manner>>,
    starts: Arc<Mutex<Vec<usize>>>,
) {
    while let Ok((mut socket, _)) = listener.accept().await {
        let (mut lines, mut head) = (BufReader::new(&mut socket).lines(), String::new());
        while let Some(line) = lines.next_line().await.unwrap().filter(|line| !line.is_empty()) {
            head += &format!("{line} ");
        }
        let after = |marker| head.split_once(marker).unwrap().1.split(' ').next().unwrap();
        let name = after("GET /mirror/test/tiny/resolve/abc/");
        let mut start: usize = after("range: bytes=").trim_end_matches('-').parse().unwrap();
        let mut bytes = fs::read(folder.join(name)).unwrap();
        let mut end = bytes.len();
        if name == SHARDS[0] {
            starts.lock().unwrap().push(start);
            match *manner.lock().unwrap() {
                Manner::Honest => {}
                Manner::CutsEachReply(length) => end = end.min(start + length),
                Manner::StopsAt(place) => end = place,
                Manner::IgnoresRanges => start = 0,
                Manner::FlipsAByte => bytes[end - 1] ^= 1,
                Manner::ShowsALoginPage => (bytes, start, end) = (b"<html>".to_vec(), 0, 6),
            }
        }
        let (status, length) = (if start == 0 { 200 } else { 206 }, bytes.len() - start);
        let head = format!("HTTP/1.1 {status} OK\r\nconnection: close\r\ncontent-length: {length}");
        let _ =
            socket.write_all(&[head.as_bytes(), b"\r\n\r\n", &bytes[start..end]].concat()).await;
    }
}

async fn nothing_listens() -> Option<String> {
    Some(format!(
        "http://{}",
        TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap()
    ))
}

#[tokio::test]
async fn the_model_is_downloaded_once_and_then_needs_no_network() {
    let mirror = Mirror::start(Manner::Honest).await;
    let cache = mirror.prepare().await.unwrap();
    testing::load(&cache);
    assert!(!cache.folder.join("download").exists());
    assert_eq!(mirror.prepare().await.unwrap().folder, cache.folder);
    assert_eq!(mirror.starts(), [0]);
}

#[tokio::test]
async fn two_lessons_at_once_download_it_once() {
    let mirror = Mirror::start(Manner::Honest).await;
    let (first, second) = tokio::try_join!(mirror.prepare(), mirror.prepare()).unwrap();
    testing::load(&first);
    assert_eq!((first.folder, mirror.starts()), (second.folder, vec![0]));
}

#[tokio::test]
async fn a_line_that_keeps_breaking_still_delivers() {
    let mirror = Mirror::start(Manner::CutsEachReply(300_000)).await;
    testing::load(&mirror.prepare().await.unwrap());
    assert!(mirror.starts().len() >= 3, "{:?}", mirror.starts());
}

#[tokio::test]
async fn an_interrupted_download_is_not_complete_and_the_next_run_goes_on_from_it() {
    for later in [Manner::Honest, Manner::IgnoresRanges] {
        let mirror = Mirror::start(Manner::StopsAt(500_000)).await;
        assert!(mirror.refusal().await.contains("go on where it stopped"));
        mirror.turn(Manner::ShowsALoginPage);
        assert!(mirror.refusal().await.contains("size is wrong"));
        mirror.turn(later);
        testing::load(&mirror.prepare().await.unwrap());
        assert_eq!(mirror.starts().last(), Some(&500_000));
    }
}

#[tokio::test]
async fn a_wrong_checksum_is_refused_and_not_kept() {
    let mirror = Mirror::start(Manner::FlipsAByte).await;
    assert!(mirror.refusal().await.contains("wrong checksum"));
    mirror.turn(Manner::Honest);
    testing::load(&mirror.prepare().await.unwrap());
    assert_eq!(mirror.starts(), [0, 0]);
}

#[tokio::test]
async fn no_network_names_every_way_out_and_no_password() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    mirror.options.hf_endpoint = nothing_listens().await.map(|url| url.replace("//", "//me:hush@"));
    let message = mirror.refusal().await;
    for name in ["HF_ENDPOINT", "LLM_LOCAL_DIR", "DEEPSEEK_API_KEY", "OPENAI_API_KEY"] {
        assert!(message.contains(name), "{message}");
    }
    assert!(!message.contains("hush"), "{message}");
}

#[tokio::test]
async fn an_exported_folder_works_elsewhere_and_survives_an_export_onto_itself() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let stick = TempDir::new().unwrap();
    let folder = stick.path().join("模型 copy");
    export(mirror.models, &mirror.options, &folder).await.unwrap();
    mirror.options.local_dir = Some(folder.clone());
    export(mirror.models, &mirror.options, &folder).await.unwrap();
    let installed = mirror.prepare().await.unwrap();
    assert_eq!(installed.folder, folder);
    testing::load(&installed);
}

#[tokio::test]
async fn a_snapshot_is_converted_without_a_download_or_a_change_to_it() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let config = mirror.snapshot.path().join("config.json");
    fs::write(&config, fs::read_to_string(&config).unwrap().replace('\n', "\r\n")).unwrap();
    mirror.options.local_dir = Some(mirror.snapshot.path().to_owned());
    testing::load(&mirror.prepare().await.unwrap());
    assert_eq!(fs::read_dir(mirror.snapshot.path()).unwrap().count(), 4);
    assert!(mirror.starts().is_empty());
}

#[tokio::test]
async fn a_folder_without_the_whole_model_is_refused() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let weights = mirror.snapshot.path().join(SHARDS[0]);
    mirror.options.local_dir = Some(mirror.snapshot.path().to_owned());
    fs::write(&weights, "version https://git-lfs.github.com/spec/v1").unwrap();
    assert!(mirror.refusal().await.contains("model-1.safetensors is damaged"));
    fs::remove_file(&weights).unwrap();
    assert!(mirror.refusal().await.contains("just model DIR"));
}

#[tokio::test]
async fn a_model_that_is_here_already_is_used_in_place_of_the_default() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let (folder, light) = testing::converted(&MODELS[1], json!({}));
    let both = [&mirror.models[0], light.model].map(|model| Model { ..*model });
    let both = Vec::from(both).leak();
    // The name and the files of a folder that holds SmolLM2 are stored data, and must not change.
    let in_cache = mirror.home.path().join("mcp-lessons/SmolLM2-1.7B-Instruct-abc");
    fs::create_dir_all(&in_cache).unwrap();
    for name in ["model-q4k.gguf", "tokenizer.json"] {
        fs::copy(folder.path().join(name), in_cache.join(name)).unwrap();
    }
    assert_eq!(prepare(both, &mirror.options).await.unwrap().folder, in_cache);

    mirror.options.local_dir = Some(in_cache.clone());
    assert_eq!(prepare(both, &mirror.options).await.unwrap().model.setting, "smollm2");
    assert!(mirror.starts().is_empty());

    mirror.options.local_dir = None;
    let error = export(mirror.models, &mirror.options, &in_cache).await.err().unwrap();
    assert!(error.to_string().contains("holds SmolLM2-1.7B-Instruct already"), "{error}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_named_and_costs_no_second_download() {
    let mirror = Mirror::start(Manner::Honest).await;
    let folder = cache(&mirror.models[0], mirror.home.path());
    fs::create_dir_all(&folder).unwrap();
    let partial = folder.join(mirror.models[0].weights).with_added_extension("part");
    std::os::unix::fs::symlink("/dev/full", partial).unwrap();
    let message = mirror.refusal().await;
    assert!(message.contains("Make room") && message.contains("No space left"), "{message}");
    testing::load(&mirror.prepare().await.unwrap());
    assert_eq!(mirror.starts(), [0]);
}
