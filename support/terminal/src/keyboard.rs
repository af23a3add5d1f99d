//! Reads one line from the person at the terminal, with editing.

use std::io::{self, IsTerminal};

#[cfg(unix)]
use nix::sys::termios;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

/// Whether a person is typing.
pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// Blocks until a line is typed. Ctrl-C is `Interrupted`, and Ctrl-D is `Eof`.
pub fn read_line(prompt: &str, draft: &str, history: &[String]) -> Result<String, ReadlineError> {
    // A new editor for each line, because one that is kept would also keep Ctrl-C to itself.
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    let mut editor = DefaultEditor::with_config(config)?;
    for line in history {
        editor.add_history_entry(line)?;
    }
    editor.readline_with_initial(prompt, (draft, ""))
}

/// Runs `read` on a thread of its own, so that servers are still listened to in the meantime.
pub async fn wait_for<T: Send + 'static>(
    read: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    #[cfg(unix)]
    let _restore = termios::tcgetattr(io::stdin()).map(Restore);
    Ok(tokio::task::spawn_blocking(read).await?)
}

/// Forgets what was typed so far, which cannot be meant for a question that is yet to be shown.
pub fn discard_typed_ahead() {
    #[cfg(unix)]
    let _ = termios::tcflush(io::stdin(), termios::FlushArg::TCIFLUSH);
    #[cfg(windows)]
    #[expect(unsafe_code, reason = "it takes only a handle, and fails if that is no console")]
    unsafe {
        use std::os::windows::io::AsRawHandle;
        windows_sys::Win32::System::Console::FlushConsoleInputBuffer(io::stdin().as_raw_handle());
    }
}

/// A read cannot be cancelled. If SIGTERM ends the program during one, this turns echo back on.
#[cfg(unix)]
struct Restore(termios::Termios);

#[cfg(unix)]
impl Drop for Restore {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(io::stdin(), termios::SetArg::TCSANOW, &self.0);
    }
}
