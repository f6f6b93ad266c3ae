//! Reads a shell script far enough to see whether a step follows its tests. It runs nothing.

use crate::model::text;
use std::fs;
use std::path::Path;

const TEST_RUNNERS: [&str; 20] = [
    "pytest",
    "py.test",
    "unittest",
    "tox",
    "nox",
    "jest",
    "vitest",
    "mocha",
    "gotestsum",
    "ginkgo",
    "nextest",
    "ctest",
    "rspec",
    "phpunit",
    "pest",
    "prove",
    "bats",
    "cucumber",
    "behave",
    "robot",
];

/// These run tests if one of `TEST_ACTIONS` follows.
const BUILD_TOOLS: [&str; 19] = [
    "go",
    "cargo",
    "npm",
    "yarn",
    "pnpm",
    "node",
    "playwright",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "bazel",
    "bazelisk",
    "dotnet",
    "mix",
    "sbt",
    "swift",
    "nx",
    "make",
];
const TEST_ACTIONS: [&str; 2] = ["test", "--test"];

/// Steps that check nothing, so that it does not matter whether they ran.
const CHORES: [&str; 22] = [
    "echo", "printf", "true", ":", "exit", "cd", "cp", "mv", "rm", "mkdir", "touch", "cat", "ls", "chmod", "chown",
    "kill", "sleep", "wait", "set", "export", "popd", "tar",
];
const CONTAINER_CHORES: [&str; 5] = ["cp", "rm", "stop", "down", "logs"];

const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
const PACKAGE_MANAGERS: [&str; 3] = ["npm", "yarn", "pnpm"];

/// In a script with one of these, it takes a shell to say which steps run.
const CONTROL_WORDS: [&str; 5] = ["if", "case", "for", "while", "function"];

/// The shell's words that come before a command, and those that are a step by themselves.
const OPENING_WORDS: [&str; 7] = ["if", "elif", "then", "else", "do", "!", "{"];
const CLOSING_WORDS: [&str; 4] = ["fi", "done", "esac", "}"];

const LARGEST_SCRIPT: u64 = 1 << 20;

/// Each word as the name of a program. `$(PYTEST)` and `.venv/bin/pytest` are both `pytest`.
pub fn programs_in(command: &str) -> Vec<String> {
    let name = |word: &str| {
        word.rsplit('/').next().unwrap_or(word).trim_matches(['$', '(', ')', '{', '}', '"', '\'']).to_lowercase()
    };
    command.split_whitespace().map(name).filter(|name| !name.is_empty()).collect()
}

pub fn runs_tests(step: &str) -> bool {
    let words = programs_in(step);
    let has_one_of = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    let is_test_command = has_one_of(&TEST_RUNNERS) || (has_one_of(&BUILD_TOOLS) && has_one_of(&TEST_ACTIONS));
    is_test_command && !has_one_of(&["install", "add"]) && !is_chore(step)
}

fn is_chore(step: &str) -> bool {
    let is_condition = step.starts_with("if [") || step.starts_with("elif [");
    if is_condition || CLOSING_WORDS.contains(&step) {
        return true;
    }
    let is_assignment = |word: &str| word.contains('=') && !word.starts_with('-');
    let words = step.split_whitespace().skip_while(|word| OPENING_WORDS.contains(word) || is_assignment(word));
    let words = programs_in(&words.collect::<Vec<_>>().join(" "));
    let Some(program) = words.first() else { return true };
    let is_for_containers = program.starts_with("docker") || program == "podman";
    CHORES.contains(&program.as_str())
        || (is_for_containers && words.iter().any(|word| CONTAINER_CHORES.contains(&word.as_str())))
}

/// Whether a script could fail a build by itself.
pub fn checks_something(script: &str) -> bool {
    !script.trim_end().ends_with("|| true") && !steps_of(script).iter().all(|step| is_chore(&step.command))
}

struct Step {
    command: String,
    /// What follows `||`, which only deals with the command's failure.
    fallback: String,
}

impl Step {
    fn of(text: &str) -> Self {
        let (command, fallback) = text.split_once("||").unwrap_or((text, ""));
        Self { command: command.trim().into(), fallback: fallback.trim().into() }
    }

    fn is_control(&self) -> bool {
        self.command.contains("()") || self.command.split(' ').next().is_some_and(|word| CONTROL_WORDS.contains(&word))
    }

    fn exits_with_failure(&self) -> bool {
        self.command.strip_prefix("exit ").is_some_and(|code| code.parse::<u8>().is_ok_and(|code| code != 0))
    }
}

/// Splits a script at `;`, `&&` and the ends of lines.
fn steps_of(script: &str) -> Vec<Step> {
    let script = script.replace("\\\n", " ");
    let mut steps = vec![String::new()];
    let mut quote = None;
    let mut characters = script.chars().peekable();
    while let Some(character) = characters.next() {
        let step = steps.last_mut().expect("there is always a step");
        match character {
            _ if quote.is_some() => {
                quote = quote.filter(|&open| open != character);
                step.push(character);
            }
            '#' if step.is_empty() || step.ends_with(' ') => {
                while characters.next_if(|&next| next != '\n').is_some() {}
            }
            '&' if characters.next_if_eq(&'&').is_some() => steps.push(String::new()),
            ';' | '\n' => steps.push(String::new()),
            _ => {
                quote = Some(character).filter(|character| ['"', '\''].contains(character));
                step.push(character);
            }
        }
    }
    steps.iter().map(|text| Step::of(text)).filter(|step| !step.command.is_empty()).collect()
}

/// Why failed tests may not be all that went wrong in a script that failed. `reports` is how many were written.
pub fn doubt(script: &str, reports: usize) -> Option<String> {
    let steps = steps_of(script);
    let last_tests = steps.iter().rposition(|step| runs_tests(&step.command))?;
    let has_branches = steps.iter().any(Step::is_control);

    if !exits_with_code_of(&steps, last_tests) {
        let may_fail = |step: &&Step| !is_chore(&step.command) || (step.exits_with_failure() && !has_branches);
        if let Some(step) = steps[last_tests + 1..].iter().find(may_fail) {
            let step = text::headline(&step.command);
            return Some(format!("`{step}` comes after the tests, and may have failed or never run"));
        }
    }
    // Of the steps in a script's branches, only some are meant to run.
    let test_steps = steps.iter().filter(|step| runs_tests(&step.command)).count();
    (test_steps > reports && !has_branches)
        .then(|| format!("{test_steps} steps run tests, and they left {}", text::count(reports, "report")))
}

/// Whether the script ends with `exit $code`, where that variable holds the code of this step and of no other.
fn exits_with_code_of(steps: &[Step], index: usize) -> bool {
    let Some(operand) = steps.last().and_then(|last| last.command.strip_prefix("exit ")) else { return false };
    let assignment = format!("{}=", operand.trim_matches(['"', '$', '{', '}']));
    let sets_it = |text: &str| text.strip_prefix(&assignment).is_some_and(|value| value != "0");

    let mut owners = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        if sets_it(&step.fallback) {
            owners.push(position);
        } else if sets_it(&step.command) {
            owners.push(position.saturating_sub(1));
        }
    }
    owners == [index]
}

/// The script that a command runs, if that is plain to see: after `sh -c`, in a file, or in `package.json`.
pub fn of_command(argv: &[String], folder: &Path) -> Option<String> {
    let is_shell = |word: &str| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
    let is_inline = |words: &&[String]| is_shell(&words[0]) && words[1].starts_with('-') && words[1].ends_with('c');
    if let Some(words) = argv.windows(3).find(is_inline) {
        return Some(words[2].clone());
    }
    let (program, arguments) = argv.split_first()?;
    let mut operands = arguments.iter().filter(|word| !word.starts_with('-') && *word != "run");
    if PACKAGE_MANAGERS.contains(&program.as_str()) {
        return of_package(folder, operands.next()?);
    }
    if is_shell(program) {
        return read(&folder.join(operands.next()?));
    }
    let names_a_shell = |script: &String| {
        script.lines().next().is_some_and(|line| line.starts_with("#!") && line.split(' ').any(is_shell))
    };
    read(&folder.join(program)).filter(names_a_shell)
}

/// A script of `package.json`, and the one that npm runs after it.
fn of_package(folder: &Path, name: &str) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_str(&read(&folder.join("package.json"))?).ok()?;
    let script = manifest["scripts"][name].as_str()?;
    Some(format!("{script}\n{}", manifest["scripts"][format!("post{name}")].as_str().unwrap_or_default()))
}

/// The text of a script or a build file.
pub fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_SCRIPT)?;
    fs::read_to_string(path).ok()
}

#[cfg(test)]
mod tests {
    use super::doubt;

    #[test]
    fn neither_a_branch_nor_a_saved_code_hides_a_later_check() {
        for (script, is_explained) in [
            (r#"code=0; pytest || code=$?; ./upload; exit "$code""#, true),
            (r#"if [ -n "$CI" ]; then pytest -q; else pytest; fi; echo done"#, true),
            ("if ! pytest; then echo failed; exit 1; fi", true),
            ("pytest; if [ -e core ]; then cat core; fi", true),
            (r#"set -e; pytest; if [ -n "$CI" ]; then mypy; fi"#, false),
            ("code=0; pytest || code=$?; mypy || code=$?; exit $code", false),
            ("pytest; mypy; code=$?; exit $code", false),
            ("pytest; exit 1", false),
        ] {
            assert_eq!(doubt(script, 1).is_none(), is_explained, "{script}");
        }
    }
}
