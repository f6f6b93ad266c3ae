//! Copying: the desktop's clipboard tool where there is one, and the terminal's own (OSC 52) otherwise.

use base64::Engine;
use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

/// A variable that shows the tool has a desktop to talk to, and the tool.
const TOOLS: [(&str, &[&str]); 4] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--clipboard", "--input"]),
    ("PATH", &["pbcopy"]),
];

fn through_tool(argv: &[&str], text: &str) -> std::io::Result<bool> {
    let mut tool = Command::new(argv[0])
        .args(&argv[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = tool.stdin.take().is_some_and(|mut input| input.write_all(text.as_bytes()).is_ok());
    Ok(tool.wait()?.success() && written)
}

/// Returns what to tell the user.
pub fn copy(text: &str) -> &'static str {
    // Over SSH the desktop here is not the user's.
    let mut tools = TOOLS.iter().filter(|(sign, _)| env::var_os(sign).is_some() && env::var_os("SSH_TTY").is_none());
    if tools.any(|(_, argv)| through_tool(argv, text).unwrap_or(false)) {
        return "Copied to the clipboard.";
    }
    let request = format!("\x1b]52;c;{}\x07", base64::engine::general_purpose::STANDARD.encode(text));
    match fs::File::options()
        .write(true)
        .open("/dev/tty")
        .and_then(|mut terminal| terminal.write_all(request.as_bytes()))
    {
        Ok(()) => "Sent to the terminal's clipboard. If nothing arrives, redirect the output to a file.",
        Err(_) => "Nothing was copied: there is no terminal or clipboard tool. Redirect the output to a file.",
    }
}
