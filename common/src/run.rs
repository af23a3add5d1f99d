//! A runtime around `supervise`.

use std::process::ExitCode;

use anyhow::Result;
use tokio::runtime::Builder;

use crate::{ClientOptions, supervise};

pub fn run(options: &ClientOptions, lesson: impl Future<Output = Result<()>>) -> ExitCode {
    run_on(Builder::new_current_thread(), options, lesson)
}

pub fn run_on_all_cores(
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> ExitCode {
    run_on(Builder::new_multi_thread(), options, lesson)
}

fn run_on(
    mut builder: Builder,
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> ExitCode {
    let runtime = builder.enable_all().build().expect("a runtime");
    let code = runtime.block_on(supervise(options, lesson));
    runtime.shutdown_background();
    code
}
