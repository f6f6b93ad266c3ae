//! Copies text with the desktop's clipboard tool where there is one, and through the terminal otherwise.

use base64::prelude::{BASE64_STANDARD, Engine};
use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// A program that puts its standard input on the clipboard.
struct Tool {
    program: &'static str,
    args: &'static [&'static str],
    /// The variable that names the desktop to which the tool talks, if it needs one.
    display_variable: Option<&'static str>,
}

/// The tools, in the order in which they are tried.
const TOOLS: &[Tool] = &[
    Tool { program: "wl-copy", args: &[], display_variable: Some("WAYLAND_DISPLAY") },
    Tool { program: "xclip", args: &["-selection", "clipboard"], display_variable: Some("DISPLAY") },
    Tool { program: "xsel", args: &["--clipboard", "--input"], display_variable: Some("DISPLAY") },
    Tool { program: "pbcopy", args: &[], display_variable: None },
];

impl Tool {
    /// Returns whether the tool has taken the text.
    fn copy(&self, text: &str) -> bool {
        if self.display_variable.is_some_and(|name| env::var_os(name).is_none()) {
            return false;
        }
        let mut command = Command::new(self.program);
        command.args(self.args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut child) = command.spawn() else { return false };
        let is_written = child.stdin.take().is_some_and(|mut input| input.write_all(text.as_bytes()).is_ok());
        let has_succeeded = child.wait().is_ok_and(|status| status.success());
        is_written && has_succeeded
    }
}

/// Copies the text, and returns what to tell the user.
pub fn copy(text: &str) -> &'static str {
    if copy_with_tool(text) {
        return "Copied to the clipboard.";
    }
    match send_to_terminal(text) {
        Ok(()) => "Sent to the terminal's clipboard. If nothing arrives, redirect the output to a file.",
        Err(_) => "Nothing was copied: there is no terminal or clipboard tool. Redirect the output to a file.",
    }
}

/// Returns whether one of the desktop's tools has taken the text.
pub fn copy_with_tool(text: &str) -> bool {
    // Over SSH, the desktop of this machine is not the user's.
    let is_remote = env::var_os("SSH_TTY").is_some();
    !is_remote && TOOLS.iter().any(|tool| tool.copy(text))
}

/// The escape sequence OSC 52, which asks a terminal to copy the text. It does not say whether it has obeyed.
pub fn terminal_request(text: &str) -> String {
    format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))
}

fn send_to_terminal(text: &str) -> io::Result<()> {
    File::options().write(true).open("/dev/tty")?.write_all(terminal_request(text).as_bytes())
}
