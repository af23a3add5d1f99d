//! Shows progress: a bar on a terminal, and otherwise a line for each report.

use std::io::{IsTerminal, stdout};
use std::pin::pin;

use common::{show, wire};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rmcp::model::ProgressNotificationParam;
use tokio::sync::mpsc::Receiver;

type Reports = Receiver<ProgressNotificationParam>;

pub struct Bar(Option<ProgressBar>);

impl Bar {
    pub fn new() -> Self {
        Self((stdout().is_terminal() && !wire::is_printed()).then(|| {
            let style = ProgressStyle::with_template("   ← {bar:30.green} {pos}/{len}");
            ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout())
                .with_style(style.expect("the template is valid"))
        }))
    }

    /// Shows each report until `call` ends.
    pub async fn follow<T>(self, reports: &mut Reports, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        let outcome = loop {
            tokio::select! {
                Some(report) = reports.recv() => self.show(&report),
                outcome = &mut call => break outcome,
            }
        };
        // rmcp gives each notification a task of its own, so the result can overtake the last.
        tokio::task::yield_now().await;
        while let Ok(report) = reports.try_recv() {
            self.show(&report);
        }
        outcome
    }

    /// Shows `count` reports, or fewer if `call` ends first.
    pub async fn follow_for(self, count: usize, reports: &mut Reports, call: impl Future) {
        let mut call = pin!(call);
        for _ in 0..count {
            tokio::select! {
                Some(report) = reports.recv() => self.show(&report),
                _ = &mut call => break,
            }
        }
    }

    fn show(&self, report: &ProgressNotificationParam) {
        match (&self.0, report.total) {
            (Some(bar), Some(total)) => bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(report.progress as u64);
            }),
            (None, Some(total)) => {
                show::received(format_args!("progress {}/{total}", report.progress))
            }
            (_, None) => show::received(format_args!("progress {}", report.progress)),
        }
    }
}

impl Drop for Bar {
    /// Leaves the bar where it got to, and the cursor on the next line.
    fn drop(&mut self) {
        if let Some(bar) = self.0.take().filter(|bar| bar.length().is_some()) {
            bar.abandon();
            drop(bar);
            show::out(show::PLAIN, "");
        }
    }
}
