//! Whether a server is working on a request of ours, and how far it says it has got.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use common::{show, text};
use indicatif::ProgressBar;
use rmcp::model::ProgressNotificationParam;
use tokio_util::sync::{CancellationToken, DropGuard};

#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// There while a request runs. Dropping it cancels the server's questions.
    working: Option<DropGuard>,
    /// On a terminal each report replaces the last. Dropping the bar wipes the line.
    line: Option<ProgressBar>,
}

impl Progress {
    /// Progress is shown, and questions are allowed, for as long as `request` runs.
    pub async fn during<T>(&self, request: impl Future<Output = T>) -> T {
        struct Finish<'a>(&'a Progress);
        impl Drop for Finish<'_> {
            fn drop(&mut self) {
                *self.0.state() = State::default();
            }
        }
        self.state().working = Some(CancellationToken::new().drop_guard());
        // A guard, because Ctrl-C drops this future half way.
        let _finish = Finish(self);
        let outcome = request.await;
        // rmcp gives each notification a task of its own, so the result can overtake the last.
        tokio::task::yield_now().await;
        outcome
    }

    /// Clears the line for a question, and gives the end of the request, if one is running.
    pub fn pause(&self) -> Option<CancellationToken> {
        let mut state = self.state();
        state.line = None;
        state.working.as_ref().map(|working| working.token().clone())
    }

    pub fn show(&self, report: &ProgressNotificationParam) {
        let total = report.total.map_or_default(|total| format!("/{total}"));
        let message = text::one_line(report.message.as_deref().unwrap_or_default(), 60);
        let report = output::tr!("progress {}{total}", report.progress);
        let report = output::clean(format!("{report} {message}").trim_end());
        let mut state = self.state();
        if state.working.is_none() {
            return;
        }
        if io::stderr().is_terminal() && !output::wire::is_printed() {
            let line = state.line.get_or_insert_with(ProgressBar::new_spinner);
            line.set_message(report);
            line.tick();
        } else {
            show::note(format_args!("   {report}"));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
