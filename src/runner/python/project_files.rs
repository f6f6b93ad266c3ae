//! What a Python project's own files say about how it is tested. They are read as text, whatever their format.

use crate::runner::files::{entries, read_text};
use std::path::{Path, PathBuf};

/// The files in which a project lists its dependencies or writes down its test command.
const TELLING_FILES: [&str; 13] = [
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    "Pipfile",
    "environment.yml",
    "Makefile",
    "justfile",
    ".gitlab-ci.yml",
    ".travis.yml",
    ".circleci/config.yml",
];
const WORKFLOWS: &str = ".github/workflows";
/// Mentions of pytest that do not show that it is used: ignore lists have the one, and linters' settings the other.
const IDLE_MENTIONS: [&str; 2] = [".pytest_cache", "flake8-pytest-style"];
/// Options that change nothing about which tests run or how they end.
const IDLE_OPTIONS: [&str; 10] =
    ["-v", "--verbose", "-q", "--quiet", "-f", "--failfast", "--noinput", "--no-input", "--keepdb", "--parallel"];

/// The text of those files, for one project.
pub struct ProjectFiles {
    own: String,
    /// The repository's workflows, if the project is in a folder of its own. They may be about other projects.
    shared: String,
}

impl ProjectFiles {
    /// `folder` is relative to `root`.
    pub fn read(root: &Path, folder: &Path) -> Self {
        let text_of = |files: Vec<PathBuf>| files.iter().map(|file| read_text(file) + "\n").collect::<String>();
        let is_at_root = folder.as_os_str().is_empty();
        let shared = if is_at_root { String::new() } else { text_of(telling_files(root)) };
        Self { own: text_of(telling_files(&root.join(folder))), shared }
    }

    pub fn mention_pytest(&self) -> bool {
        let mentions = |line: &str| line.contains("pytest") && !IDLE_MENTIONS.iter().any(|idle| line.contains(idle));
        lines(&self.own).chain(lines(&self.shared)).any(mentions)
    }

    /// Whether a line runs a command such as `-m unittest`.
    pub fn name(&self, command: &str) -> bool {
        lines(&self.own).any(|line| arguments_after(command, line).is_some())
    }

    /// The different lists of arguments that the project gives to a command. A list is `None` if only a shell
    /// could work it out.
    pub fn arguments_of(&self, command: &str) -> Vec<Option<Vec<String>>> {
        let mut lists: Vec<_> = lines(&self.own).filter_map(|line| literal_arguments(command, line)).collect();
        lists.sort();
        lists.dedup();
        lists
    }
}

fn telling_files(folder: &Path) -> Vec<PathBuf> {
    let is_list = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().contains("requirements"));
    let mut files: Vec<PathBuf> = entries(folder).into_iter().filter(is_list).collect();
    files.extend(TELLING_FILES.map(|name| folder.join(name)));
    files.extend(entries(&folder.join("requirements")));
    files.extend(entries(&folder.join(WORKFLOWS)));
    files
}

/// The lines that are no comments.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with('#'))
}

/// The rest of the line after `command`, up to the next command.
fn arguments_after<'a>(command: &str, line: &'a str) -> Option<&'a str> {
    let (before, rest) = line.split_once(command)?;
    let is_whole_word = rest.is_empty() || rest.starts_with([' ', '"', '\'', ';']);
    // The whole command may be a string of TOML or YAML.
    let open_quote = ['"', '\''].into_iter().find(|&quote| before.matches(quote).count() % 2 == 1);
    let is_end = |character| Some(character) == open_quote || "&|;>#".contains(character);
    is_whole_word.then(|| rest.split(is_end).next().unwrap_or_default().trim_end_matches(" 2"))
}

/// Gives `None` if the line does not run the command, and `Some(None)` if its arguments cannot be known.
fn literal_arguments(command: &str, line: &str) -> Option<Option<Vec<String>>> {
    let text = arguments_after(command, line)?;
    let Ok(words) = shell_words::split(&text.replace("{posargs}", "")) else { return Some(None) };
    let mut kept: Vec<String> = Vec::new();
    let mut previous = "";
    for word in &words {
        let is_idle =
            IDLE_OPTIONS.contains(&word.as_str()) || word.starts_with("--verbosity") || word.starts_with("-v");
        let is_idle_value = word == "auto" || word.parse::<u32>().is_ok();
        let follows_idle_option = matches!(previous, "-v" | "--verbosity" | "--parallel");
        if previous == "--settings" {
            kept.pop();
            kept.push(format!("--settings={word}"));
        } else if !(is_idle || (is_idle_value && follows_idle_option)) {
            kept.push(word.clone());
        }
        previous = word;
    }
    let needs_shell = |word: &String| word.contains(['$', '{', '`']) || (word.contains('*') && word.contains('/'));
    let is_literal = !kept.iter().any(needs_shell) && !line.contains("cd ") && !line.trim_end().ends_with('\\');
    Some(is_literal.then_some(kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(command: &str, line: &str) -> Option<Option<String>> {
        literal_arguments(command, line).map(|words| words.map(|words| words.join(" ")))
    }

    #[test]
    fn a_command_is_read_from_any_kind_of_file() {
        for (line, expected) in [
            ("commands = {envpython} -m unittest -v {posargs}", ""),
            (
                "\tcoverage run -m unittest discover -s tests -p '*_test.py' && coverage report",
                "discover -s tests -p *_test.py",
            ),
            (r#"test = "python -m unittest discover tests""#, "discover tests"),
            ("      - run: python -m unittest -b 2>&1 | tee log", "-b"),
        ] {
            assert_eq!(arguments("-m unittest", line), Some(Some(expected.into())), "{line}");
        }
        let django = "run: ./manage.py test -v 2 --keepdb --parallel auto --settings shop.ci shop";
        assert_eq!(arguments("manage.py test", django), Some(Some("--settings=shop.ci shop".into())));
    }

    #[test]
    fn what_needs_a_shell_is_not_guessed() {
        for line in ["python -m unittest ${tests}", "cd api && python -m unittest", "python -m unittest tests/*.py"] {
            assert_eq!(arguments("-m unittest", line), Some(None), "{line}");
        }
        assert_eq!(arguments("-m unittest", "python -m unittest_parallel"), None);
        assert_eq!(arguments("manage.py test", "./manage.py testserver"), None);
    }
}
