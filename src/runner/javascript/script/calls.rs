//! Reads the commands by which one script calls others: those of npm, Yarn, pnpm, npm-run-all and the like.
//!
//! A command with an option that is not known here is not read at all, and so runs as it is written.

use super::shell::Word;
use super::workspaces;
use crate::runner::javascript::package::Package;

/// Options that change only what is printed, or how many scripts run at once.
const HARMLESS_OPTIONS: [&str; 27] = [
    "-s",
    "--silent",
    "-q",
    "--quiet",
    "-p",
    "--parallel",
    "--serial",
    "--sequential",
    "--stream",
    "--aggregate-output",
    "--no-bail",
    "--continue-on-error",
    "-c",
    "-l",
    "--print-label",
    "--print-name",
    "--color",
    "--verbose",
    "-v",
    "-pt",
    "-t",
    "--topological",
    "--topological-dev",
    "--loglevel=",
    "--reporter=",
    "--concurrency=",
    "--workspace-concurrency=",
];

/// A request to run one script, in one package or in several.
#[derive(Debug, Default)]
pub struct Call {
    pub script: String,
    /// What is added to the end of the script.
    pub arguments: Vec<Word>,
    /// The package's folder, relative to the caller's.
    pub folder: String,
    /// Selects the packages of the workspace in which to run. An empty list selects all.
    pub workspaces: Option<Vec<String>>,
    /// A package that lacks the script is passed over.
    pub if_present: bool,
    pub skips_pre_and_post: bool,
}

/// The program's name and its arguments, as `package` has them.
pub fn read(words: &[Word], package: &Package) -> Option<Vec<Call>> {
    let (program, arguments) = words.split_first()?;
    match program.text.as_str() {
        manager @ ("npm" | "yarn" | "pnpm" | "bun" | "lerna") => Some(vec![of_manager(manager, arguments)?]),
        "node" if arguments.first()?.text == "--run" => Some(vec![Call {
            skips_pre_and_post: true,
            ..of_manager("npm", &[&[Word::literal("run")], &arguments[1..]].concat())?
        }]),
        "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" => of_task_list(arguments, package),
        _ => None,
    }
}

fn is_harmless(option: &str) -> bool {
    HARMLESS_OPTIONS.contains(&option.split_inclusive('=').next().unwrap_or(option))
}

fn of_manager(manager: &str, arguments: &[Word]) -> Option<Call> {
    let mut call = Call::default();
    // Only these take options after the script's name. The others hand all that follows to the script.
    let has_late_options = matches!(manager, "npm" | "lerna");
    let mut has_said_run = false;
    let mut rest = arguments.iter();
    if manager == "lerna" {
        call.select_all();
    }
    while call.script.is_empty() || has_late_options {
        let Some(word) = rest.next() else { break };
        let (name, attached) =
            word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
        let mut value = || attached.map(String::from).or_else(|| rest.next().map(|word| word.text.clone()));
        match (manager, name) {
            (_, "--") => break,
            (_, "run" | "run-script") if !has_said_run => has_said_run = true,
            (_, "--prefix" | "--cwd" | "--dir" | "-C") => call.folder = value()?,
            (_, "--if-present") => call.if_present = true,
            ("npm", "--ignore-scripts") => call.skips_pre_and_post = true,
            ("npm", "--workspaces" | "--ws" | "-ws") => {
                call.workspaces.get_or_insert_default();
            }
            ("npm", "--workspace" | "-w") | ("yarn", "workspace") => {
                call.workspaces.get_or_insert_default().push(value()?)
            }
            ("yarn", "workspaces" | "foreach" | "-A" | "--all") | ("pnpm", "-r" | "--recursive") => {
                call.select_all();
            }
            ("pnpm", "--filter" | "-F") | ("lerna", "--scope") | ("yarn", "--include") => {
                call.select_all().push(value()?)
            }
            ("lerna", "--ignore") | ("yarn", "--exclude") => call.select_all().push(format!("!{}", value()?)),
            _ if is_harmless(&word.text) => {}
            _ if name.starts_with('-') => return None,
            _ if !call.script.is_empty() => call.arguments.push(word.clone()),
            ("npm" | "pnpm", "test" | "t" | "tst") if !has_said_run => call.script = "test".into(),
            ("npm" | "bun" | "lerna", _) if !has_said_run => return None,
            _ => call.script = word.text.clone(),
        }
    }
    call.arguments.extend(rest.skip_while(|word| word.text == "--").cloned());
    Some(call)
}

impl Call {
    /// Makes it a call in every package that has the script, and gives the selectors by which to narrow that.
    fn select_all(&mut self) -> &mut Vec<String> {
        self.if_present = true;
        self.workspaces.get_or_insert_default()
    }
}

/// npm-run-all takes the names of scripts and patterns such as `test:*`, each with its arguments in the same word.
fn of_task_list(arguments: &[Word], package: &Package) -> Option<Vec<Call>> {
    let mut calls = Vec::new();
    for task in arguments.iter().filter(|word| !is_harmless(&word.text)) {
        let task_words = shell_words::split(&task.text).ok()?;
        let (pattern, passed_on) = task_words.split_first()?;
        let scripts: Vec<&str> =
            package.script_names().filter(|name| workspaces::matches(pattern, name, ':')).collect();
        if scripts.is_empty() || task.text.contains('{') {
            return None;
        }
        let passed_on: Vec<Word> =
            passed_on.iter().filter(|word| *word != "--").map(|word| Word::literal(word)).collect();
        let call = |script: &str| Call { script: script.into(), arguments: passed_on.clone(), ..Call::default() };
        calls.extend(scripts.into_iter().map(call));
    }
    Some(calls)
}

/// The commands that `concurrently` starts. With an option, one of them may be a server that never ends by itself.
pub fn of_concurrently(words: &[Word], package: &Package) -> Option<Vec<String>> {
    let (program, arguments) = words.split_first()?;
    if program.text != "concurrently" || arguments.iter().any(|word| word.text.starts_with('-')) {
        return None;
    }
    let mut commands = Vec::new();
    for argument in arguments {
        match argument.text.split_once(':') {
            Some((manager @ ("npm" | "yarn" | "pnpm"), pattern)) => {
                let scripts = package.script_names().filter(|name| workspaces::matches(pattern, name, ' '));
                let count_before = commands.len();
                commands.extend(scripts.map(|script| format!("{manager} run {}", Word::literal(script).source)));
                if commands.len() == count_before {
                    return None;
                }
            }
            _ => commands.push(argument.text.clone()),
        }
    }
    Some(commands)
}
