//! Reads `go.work`. Below one, Go refuses to build a module that it does not list, unless the workspace is turned off.

use crate::runner::files::read_text;
use std::path::Path;

/// Whether the repository has a `go.work` at or above a module that does not use it.
pub fn leaves_out(root: &Path, module: &Path) -> bool {
    let mut folders = module.ancestors().map(|folder| root.join(folder));
    let Some(workspace) = folders.find(|folder| folder.join("go.work").is_file()) else { return false };
    let own_folder = root.join(module).canonicalize().ok();
    let text = read_text(&workspace.join("go.work"));
    used_folders(&text).iter().all(|used| workspace.join(used).canonicalize().ok() != own_folder)
}

/// The folders of the `use` directives, which stand alone or in a block.
fn used_folders(text: &str) -> Vec<&str> {
    let mut folders = Vec::new();
    let mut is_in_block = false;
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or_default().trim();
        let Some(rest) = (if is_in_block { Some(line) } else { line.strip_prefix("use") }) else { continue };
        is_in_block = (is_in_block || rest.trim_start().starts_with('(')) && !rest.ends_with(')');
        let folder = rest.trim_matches([' ', '\t', '(', ')', '"', '`']);
        if !folder.is_empty() {
            folders.push(folder);
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_used_alone_or_in_a_block() {
        let text = "go 1.22\nuse ./a // first\n// use ./old\nuse (\n\t.\n\t\"./b c\"\n)\nreplace (\n\tx => ./x\n)\n";
        assert_eq!(used_folders(text), ["./a", ".", "./b c"]);
    }
}
