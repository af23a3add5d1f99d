//! Downloads from a mirror on loopback, and the folders that users bring.

use std::sync::{Arc, Mutex};

use candle_core::quantized::gguf_file::Content;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::{llama, quantized_llama};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::*;
use crate::testing;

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
    release: Release,
    options: Options,
    manner: Arc<Mutex<Manner>>,
    /// Where each request for the weights asked to start.
    starts: Arc<Mutex<Vec<usize>>>,
    snapshot: TempDir,
    _home: TempDir,
}

impl Mirror {
    async fn start(manner: Manner) -> Self {
        let (snapshot, release) = testing::snapshot();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let home = TempDir::with_prefix("缓存 with spaces").unwrap();
        let options = Options {
            local_dir: None,
            hf_endpoint: Some(format!("http://{}/mirror/", listener.local_addr().unwrap())),
            hf_home: Some(home.path().to_owned()),
        };
        let (manner, starts) = (Arc::new(Mutex::new(manner)), Arc::default());
        let folder = snapshot.path().to_owned();
        tokio::spawn(serve(listener, folder, manner.clone(), Arc::clone(&starts)));
        Self { release, options, manner, starts, snapshot, _home: home }
    }

    async fn prepare(&self) -> Result<PathBuf> {
        prepare(&self.release, &self.options).await
    }

    async fn refusal(&self) -> String {
        format!("{:#}", self.prepare().await.unwrap_err())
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
        if name == "model.safetensors" {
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
    assert!(!cache.join("download").exists());
    assert_eq!(mirror.prepare().await.unwrap(), cache);
    assert_eq!(mirror.starts(), [0]);
}

#[tokio::test]
async fn two_lessons_at_once_download_it_once() {
    let mirror = Mirror::start(Manner::Honest).await;
    let (first, second) = tokio::try_join!(mirror.prepare(), mirror.prepare()).unwrap();
    testing::load(&first);
    assert_eq!((first, mirror.starts()), (second, vec![0]));
}

#[tokio::test]
async fn a_line_that_keeps_breaking_still_delivers() {
    let mirror = Mirror::start(Manner::CutsEachReply(400_000)).await;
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
    export(&mirror.release, &mirror.options, &folder).await.unwrap();
    mirror.options.local_dir = Some(folder.clone());
    export(&mirror.release, &mirror.options, &folder).await.unwrap();
    assert_eq!(mirror.prepare().await.unwrap(), folder);
    testing::load(&folder);
}

#[tokio::test]
async fn a_snapshot_is_converted_without_a_download_or_a_change_to_it() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let config = mirror.snapshot.path().join("config.json");
    fs::write(&config, fs::read_to_string(&config).unwrap().replace('\n', "\r\n")).unwrap();
    mirror.options.local_dir = Some(mirror.snapshot.path().to_owned());
    testing::load(&mirror.prepare().await.unwrap());
    assert_eq!(fs::read_dir(mirror.snapshot.path()).unwrap().count(), 3);
    assert!(mirror.starts().is_empty());
}

#[tokio::test]
async fn a_folder_without_the_whole_model_is_refused() {
    let mut mirror = Mirror::start(Manner::Honest).await;
    let weights = mirror.snapshot.path().join("model.safetensors");
    mirror.options.local_dir = Some(mirror.snapshot.path().to_owned());
    fs::write(&weights, "version https://git-lfs.github.com/spec/v1").unwrap();
    assert!(mirror.refusal().await.contains("model.safetensors is damaged"));
    fs::remove_file(&weights).unwrap();
    assert!(mirror.refusal().await.contains("just model DIR"));
}

#[test]
fn the_converted_model_computes_what_the_original_does() -> Result<()> {
    let folder = testing::converted();
    let path = |name| folder.path().join(name);
    let tokens = Tensor::arange(10_u32, 40, &Device::Cpu)?.unsqueeze(0)?;

    let config: llama::LlamaConfig = serde_json::from_slice(&fs::read(path("config.json"))?)?;
    let config = config.into_config(false);
    let weights = candle_core::safetensors::load(path("model.safetensors"), &Device::Cpu)?;
    let weights = candle_nn::VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
    let mut cache = llama::Cache::new(false, DType::F32, &config, &Device::Cpu)?;
    let original = llama::Llama::load(weights, &config)?.forward(&tokens, 0, &mut cache)?;

    let mut file = File::open(path(WEIGHTS))?;
    let index = Content::read(&mut file)?;
    let mut model = quantized_llama::ModelWeights::from_gguf(index, &mut file, &Device::Cpu)?;
    let similarity = testing::similarity(&original, &model.forward(&tokens, 0)?);
    assert!(similarity > 0.95, "{similarity}");
    Ok(())
}
