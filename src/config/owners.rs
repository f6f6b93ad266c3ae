//! Finds out who owns a file, from the repository's CODEOWNERS.

use super::globs::Globs;
use crate::model::encoding::decode;
use std::fs;
use std::path::Path;

/// Where GitHub and GitLab look for the file. The first one that exists is used.
const LOCATIONS: [&str; 4] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

/// Stands in for an escaped space while a line is split into words.
const ESCAPED_SPACE: &str = "\0";

/// The rules of a CODEOWNERS file. A repository without one has none.
pub struct Owners(Vec<Rule>);

impl Owners {
    pub fn read(root: &Path) -> Self {
        let bytes = LOCATIONS.iter().find_map(|location| fs::read(root.join(location)).ok());
        Self::parse(&decode(&bytes.unwrap_or_default()))
    }

    fn parse(codeowners: &str) -> Self {
        Self(codeowners.lines().filter_map(Rule::parse).collect())
    }

    /// The owners of a file, separated by spaces. The last line that matches decides, even if it names nobody.
    pub fn of(&self, path: &str) -> Option<String> {
        let rule = self.0.iter().rfind(|rule| rule.matches(path))?;
        if rule.owners.is_empty() { None } else { Some(rule.owners.join(" ")) }
    }
}

struct Rule {
    pattern: String,
    globs: Globs,
    owners: Vec<String>,
}

impl Rule {
    /// Gives `None` for a blank line, a comment, or the heading of one of GitLab's sections.
    fn parse(line: &str) -> Option<Self> {
        let line = line.replace("\\ ", ESCAPED_SPACE);
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let pattern = words.next().filter(|word| !word.starts_with(['[', '^']))?;
        let pattern = pattern.replace(ESCAPED_SPACE, " ");
        let globs = Globs::try_from(vec![pattern.clone()]).ok()?;
        Some(Self { pattern, globs, owners: words.map(str::to_owned).collect() })
    }

    fn matches(&self, path: &str) -> bool {
        // Unlike in `.gitignore`, `docs/*` covers only the files that are directly in that folder.
        let is_for_one_folder = self.pattern.ends_with("/*") && !self.pattern.contains("**");
        if is_for_one_folder && depth(&self.pattern) != depth(path) {
            return false;
        }
        self.globs.matches(path)
    }
}

fn depth(path: &str) -> usize {
    path.trim_start_matches('/').matches('/').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODEOWNERS: &str = "* @all\r\n# /api/ @old\n/api/ @api @ops # both\n*.go @go\napi/free\n\
                              web/* @web\nmy\\ app/ @app\n";

    fn owners(path: &str) -> Option<String> {
        Owners::parse(CODEOWNERS).of(path)
    }

    #[test]
    fn the_last_matching_line_decides() {
        assert_eq!(owners("a.py").as_deref(), Some("@all"));
        assert_eq!(owners("api/t/a.py").as_deref(), Some("@api @ops"));
        assert_eq!(owners("api/a.go").as_deref(), Some("@go"));
        assert_eq!(owners("api/free/a.py"), None);
        assert_eq!(owners("my app/a.py").as_deref(), Some("@app"));
    }

    #[test]
    fn a_star_after_a_folder_stops_at_its_own_files() {
        assert_eq!(owners("web/a.js").as_deref(), Some("@web"));
        assert_eq!(owners("web/t/a.js").as_deref(), Some("@all"));
    }

    #[test]
    fn a_comment_in_latin1_hides_no_owner() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("CODEOWNERS"), b"# Ren\xe9's team\n* @rene\n").unwrap();
        assert_eq!(Owners::read(root.path()).of("a.py").as_deref(), Some("@rene"));
    }
}
