//! The load generator for stdio servers.

use std::ops::Range;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::messages::{self, INITIALIZE, INITIALIZED, greeting, hello};
use crate::programs::in_time;

pub struct Server {
    pub process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn spawn(command: &mut Command, input: impl Into<Stdio>) -> Result<Self> {
        let mut process = command.stdin(input).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let stdout = process.stdout.take().context("piped above")?;
        Ok(Self { process, replies: BufReader::with_capacity(1 << 16, stdout).lines() })
    }

    /// Starts it, and opens with the handshake, which every SDK knows.
    pub async fn connect(command: &mut Command) -> Result<Self> {
        let mut server = Self::spawn(command, Stdio::piped())?;
        messages::check_initialized(&in_time(server.request(INITIALIZE)).await?)?;
        server.send(INITIALIZED).await?;
        Ok(server)
    }

    async fn send(&mut self, message: &str) -> Result<()> {
        let stdin = self.process.stdin.as_mut().context("stdin is not a pipe")?;
        Ok(stdin.write_all(format!("{message}\n").as_bytes()).await?)
    }

    pub async fn request(&mut self, message: &str) -> Result<String> {
        self.send(message).await?;
        self.next().await?.context("the server has left")
    }

    pub async fn next(&mut self) -> Result<Option<String>> {
        Ok(self.replies.next_line().await?)
    }

    /// Sends a request for each id without waiting, and checks that each is answered once.
    pub async fn burst(
        &mut self,
        ids: Range<usize>,
        request: impl Fn(usize) -> String,
        right_text: impl Fn(usize) -> String,
    ) -> Result<()> {
        let requests: String = ids.clone().map(|id| request(id) + "\n").collect();
        let stdin = self.process.stdin.as_mut().context("stdin is not a pipe")?;
        let write = async { Ok(stdin.write_all(requests.as_bytes()).await?) };
        let read = async {
            let mut answered = Vec::new();
            for _ in ids.clone() {
                let reply = self.replies.next_line().await?.context("the server has left")?;
                answered.push(messages::check(&reply, &right_text)?);
            }
            answered.sort_unstable();
            ensure!(answered.into_iter().eq(ids), "a request was answered twice");
            Ok(())
        };
        in_time(async { tokio::try_join!(write, read).map(drop) }).await
    }

    pub async fn hellos(&mut self, ids: Range<usize>, padding: &str) -> Result<()> {
        self.burst(ids, |id| hello(id, padding, ""), |id| greeting(id, padding)).await
    }
}
