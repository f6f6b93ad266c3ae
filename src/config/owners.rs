//! Who owns a file, by CODEOWNERS.

use super::file;
use super::scan::Globs;
use std::path::Path;

const PLACES: [&str; 4] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

pub fn of(root: &Path, path: &str) -> Option<String> {
    find(&PLACES.iter().find_map(|place| file::read_text(&root.join(place)).ok()?)?, path)
}

/// The last matching line decides, even one that names nobody.
fn find(text: &str, path: &str) -> Option<String> {
    let owners = text.lines().rev().find_map(|line| {
        let line = line.replace("\\ ", "\0");
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let pattern = words.next()?.replace('\0', " ");
        // Unlike in .gitignore, `docs/*` stops at that folder's own files.
        let is_too_deep = pattern.ends_with("/*")
            && !pattern.contains("**")
            && pattern.trim_start_matches('/').matches('/').count() != path.matches('/').count();
        let matches =
            !pattern.starts_with(['[', '^']) && !is_too_deep && Globs::try_from(vec![pattern]).ok()?.matches(path);
        matches.then(|| words.collect::<Vec<_>>().join(" "))
    });
    owners.filter(|owners| !owners.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_matching_line_decides() {
        let text = "* @all\r\n# /api/ @old\n/api/ @api @ops # both\n*.go @go\napi/free\nweb/* @web\nmy\\ app/ @app\n";
        let owners = ["a.py", "api/t/a.py", "api/a.go", "api/free/a.py", "web/a.js", "web/t/a.js", "my app/a.py"];
        let want = [Some("@all"), Some("@api @ops"), Some("@go"), None, Some("@web"), Some("@all"), Some("@app")];
        assert_eq!(owners.map(|path| super::find(text, path)).each_ref().map(Option::as_deref), want);
    }
}
