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
    let is_assignment = |word: &&str| word.contains('=') && !word.starts_with('-');
    let words: Vec<&str> = step.split_whitespace().skip_while(is_assignment).collect();
    let words = programs_in(&words.join(" "));
    let Some(program) = words.first() else { return true };
    let is_for_containers = program.starts_with("docker") || program == "podman";
    CHORES.contains(&program.as_str())
        || (is_for_containers && words.iter().any(|word| CONTAINER_CHORES.contains(&word.as_str())))
}

/// Whether a script could fail a build by itself.
pub fn checks_something(script: &str) -> bool {
    !script.trim_end().ends_with("|| true") && !steps_of(script).iter().all(|step| is_chore(step))
}

/// Splits a script at `;`, `&&` and the ends of lines. Whatever follows `||` only deals with a failure, and is left out.
fn steps_of(script: &str) -> Vec<String> {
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
    let without_fallback = |step: &String| step.split("||").next().unwrap_or_default().trim().to_owned();
    steps.iter().map(without_fallback).filter(|step| !step.is_empty()).collect()
}

/// Why failed tests may not be all that went wrong in a script that failed. `reports` is how many were written.
pub fn doubt(script: &str, reports: usize) -> Option<String> {
    let steps = steps_of(script);
    let is_control =
        |step: &String| step.contains("()") || step.split(' ').next().is_some_and(|word| CONTROL_WORDS.contains(&word));
    // A script that ends with `exit $code` has chosen whose code to pass on.
    let passes_a_code_on = steps.last().is_some_and(|step| step.starts_with("exit ") && step.contains('$'));
    if steps.iter().any(is_control) || passes_a_code_on {
        return None;
    }
    let last_tests = steps.iter().rposition(|step| runs_tests(step))?;
    if let Some(step) = steps[last_tests + 1..].iter().find(|step| !is_chore(step)) {
        return Some(format!("`{}` comes after the tests, and may have failed or never run", text::headline(step)));
    }
    let test_steps = steps.iter().filter(|step| runs_tests(step)).count();
    (test_steps > reports)
        .then(|| format!("{test_steps} steps run tests, and they left {}", text::count(reports, "report")))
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
