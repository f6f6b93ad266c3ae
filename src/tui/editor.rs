//! Opens the user's editor at a line.

use super::signals::{Signal, Signals};
use anyhow::{Context, Result, bail};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AfterEditing {
    Resume,
    /// The workbench was told to end while the editor was open.
    Quit,
}

/// Runs the editor on this terminal until it ends.
pub async fn open(file: &Path, line: u32, signals: &mut Signals) -> Result<AfterEditing> {
    let argv = command(&chosen_editor(), file, line)?;
    let mut editor = tokio::process::Command::new(&argv[0])
        .args(&argv[1..])
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start `{}`. Set VISUAL or EDITOR to your editor", argv[0]))?;
    loop {
        tokio::select! {
            biased;
            signal = signals.next() => match signal {
                Signal::Terminate | Signal::HangUp => return Ok(AfterEditing::Quit),
                Signal::Interrupt => {}
                Signal::Stop => crate::sandbox::stop_self(),
            },
            _ = editor.wait() => break,
        }
    }
    // A Ctrl-C just before the editor ended was the editor's, and must not end the workbench.
    signals.forget_interrupts().await;
    Ok(AfterEditing::Resume)
}

fn chosen_editor() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(variable)
            && !editor.trim().is_empty()
        {
            return editor;
        }
    }
    "vi".to_owned()
}

/// The argv that opens `file` at `line`. The editor may come with arguments, which are split as a shell would.
fn command(editor: &str, file: &Path, line: u32) -> Result<Vec<String>> {
    let mut argv = shell_words::split(editor).unwrap_or_default();
    let Some(program) = argv.first() else {
        bail!("`{editor}` is no command. Correct VISUAL or EDITOR");
    };
    let file = file.display();
    let place = match program.rsplit('/').next().unwrap_or_default() {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), format!("{file}:{line}")],
        "hx" | "helix" | "subl" | "zed" => vec![format!("{file}:{line}")],
        "idea" | "pycharm" | "goland" | "rustrover" | "webstorm" | "kate" | "mate" => {
            vec!["--line".into(), line.to_string(), file.to_string()]
        }
        _ => vec![format!("+{line}"), file.to_string()],
    };
    argv.extend(place);
    Ok(argv)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_in_its_own_way() {
        let argv = |editor| command(editor, Path::new("/a b.py"), 7).unwrap();
        assert_eq!(argv("vim"), ["vim", "+7", "/a b.py"]);
        assert_eq!(argv("'/my apps/code' -w"), ["/my apps/code", "-w", "--goto", "/a b.py:7"]);
        assert_eq!(argv("hx"), ["hx", "/a b.py:7"]);
    }

    #[test]
    fn an_unclosed_quote_is_refused() {
        assert!(command("'vim", Path::new("a"), 1).is_err());
    }
}
