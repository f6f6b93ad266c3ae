//! The command that opens the user's editor at a line.

use anyhow::{Context, Result};
use std::path::Path;

/// `editor` is `VISUAL` or `EDITOR`, which may hold arguments.
pub fn command(editor: &str, file: &Path, line: u32) -> Result<Vec<String>> {
    let mut argv = shell_words::split(editor)
        .ok()
        .filter(|argv| !argv.is_empty())
        .with_context(|| format!("`{editor}` is no command. Correct VISUAL or EDITOR"))?;
    let (program, file) = (argv[0].rsplit('/').next().unwrap_or_default().to_owned(), file.display());
    argv.extend(match &*program {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), format!("{file}:{line}")],
        "hx" | "helix" | "subl" | "zed" => vec![format!("{file}:{line}")],
        "idea" | "pycharm" | "goland" | "rustrover" | "webstorm" | "kate" | "mate" => {
            vec!["--line".into(), line.to_string(), file.to_string()]
        }
        _ => vec![format!("+{line}"), file.to_string()],
    });
    Ok(argv)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_in_its_own_way() {
        let words = |editor| command(editor, Path::new("/a b.py"), 7).unwrap().join("|");
        assert_eq!(
            ["vim", "'/my apps/code' -w", "hx"].map(words),
            ["vim|+7|/a b.py", "/my apps/code|-w|--goto|/a b.py:7", "hx|/a b.py:7"]
        );
        assert!(command("'vim", Path::new("a"), 1).is_err());
    }
}
