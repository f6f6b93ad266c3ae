//! Follows a package's script to the commands that it runs. It only reads files.
//!
//! A call to another script is followed only if it leads to tests. Every other command stays as it is written, for a
//! shell to run. So what is not understood here still runs, and still counts.

mod calls;
mod invocation;
mod shell;
#[cfg(test)]
mod tests;
mod workspaces;

pub use invocation::{COVERAGE_WRAPPERS, Invocation, program_name};
pub use shell::{Word, join};
pub use workspaces::matches;

use super::package::{self, Package};
use super::tools::Tool;
use crate::runner::files::read_text;
use calls::Call;
use std::path::{Component, Path, PathBuf};

/// Commands that change the shell for those that follow, and so are repeated before each of them.
const SHELL_SETTINGS: [&str; 7] = ["export", "unset", "set", "ulimit", "umask", ".", "source"];

/// One command that a script comes to run.
#[derive(Clone, Debug)]
pub struct Step {
    pub context: Context,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Tests(Invocation),
    /// Fails if the tests before it have covered too little.
    CoverageCheck(String),
    /// Anything else, such as a build or a linter. It is text for a shell.
    Other(String),
}

/// What the commands before a step, and the scripts around it, have set up for it.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The folder to run in, relative to the repository's root.
    pub folder: PathBuf,
    /// The scripts that led here, outermost first, each with the folder of its package.
    pub scripts: Vec<(PathBuf, String)>,
    /// Commands such as `export TZ=UTC`.
    pub settings: Vec<Vec<Word>>,
    /// The script goes on, and may succeed, if this step fails.
    pub may_fail: bool,
    /// The pipes that the scripts send the step's output through, such as `| tee log`. A run leaves them out.
    pub pipes: Vec<String>,
}

impl Step {
    pub fn invocation(&self) -> Option<&Invocation> {
        match &self.action {
            Action::Tests(invocation) => Some(invocation),
            _ => None,
        }
    }

    fn is_other(&self) -> bool {
        matches!(self.action, Action::Other(_))
    }
}

/// The steps of `npm run SCRIPT` in `folder`, with its `pre` and `post` scripts.
pub fn steps(root: &Path, folder: &Path, script: &str) -> Vec<Step> {
    let call = Call { script: script.into(), ..Call::default() };
    let context = Context { folder: folder.into(), ..Context::default() };
    let ignores_scripts =
        package::npm_setting(&root.join(folder), "ignore-scripts").is_some_and(|value| value == "true");
    Follower { root, skips_pre_and_post: ignores_scripts }.call(&call, &context).unwrap_or_default()
}

/// Whether a script's own text starts the tool. Calls to other scripts are not followed.
pub fn starts(text: &str, tool: &Tool) -> bool {
    let is_start = |command: &shell::Command| {
        let words: Vec<Word> = command.words.iter().skip_while(|word| word.assignment().is_some()).cloned().collect();
        Invocation::read(&words, &|_| false).is_some_and(|invocation| invocation.tool == tool)
    };
    shell::commands(text).iter().any(is_start)
}

/// Each of its methods returns `None` for what it cannot follow.
struct Follower<'a> {
    root: &'a Path,
    skips_pre_and_post: bool,
}

impl Follower<'_> {
    fn call(&self, call: &Call, caller: &Context) -> Option<Vec<Step>> {
        let folder = inside_repository(&caller.folder.join(&call.folder))?;
        let packages = match &call.workspaces {
            Some(selectors) => workspaces::members(self.root, &folder, selectors)?,
            None => vec![folder.ancestors().find(|above| Package::is_in(&self.root.join(above)))?.to_owned()],
        };
        let mut steps = Vec::new();
        for folder in packages {
            let package = Package::read(&self.root.join(&folder));
            let Some(text) = package.script(&call.script) else { if call.if_present { continue } else { return None } };
            let hook = |prefix: &str| {
                let name = format!("{prefix}{}", call.script);
                let text = package.script(&name).filter(|_| !call.skips_pre_and_post && !self.skips_pre_and_post)?;
                Some((name, text.to_owned()))
            };
            let main = (call.script.clone(), format!("{text} {}", join(&call.arguments)));
            for (name, text) in [hook("pre"), Some(main), hook("post")].into_iter().flatten() {
                let script = (folder.clone(), name);
                if caller.scripts.contains(&script) {
                    return None;
                }
                let mut context = Context { folder: folder.clone(), ..caller.clone() };
                context.scripts.push(script);
                steps.extend(self.script(&text, &context));
            }
        }
        Some(steps)
    }

    fn script(&self, text: &str, context: &Context) -> Vec<Step> {
        let whole = || vec![Step { context: context.clone(), action: Action::Other(text.trim().into()) }];
        self.commands(text, context.clone()).unwrap_or_else(whole)
    }

    fn commands(&self, text: &str, mut context: Context) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        for command in shell::commands(text) {
            match &command.words[..] {
                [program, arguments @ ..] if program.text == "cd" => {
                    let folder = arguments.first().filter(|word| !word.text.contains(['$', '`', '~', '*']))?;
                    context.folder = inside_repository(&context.folder.join(&folder.text))?;
                }
                words @ [program, ..]
                    if SHELL_SETTINGS.contains(&program.text.as_str())
                        || words.iter().all(|word| word.assignment().is_some()) =>
                {
                    context.settings.push(words.to_vec());
                }
                words => {
                    let mut context = Context { may_fail: context.may_fail || command.may_fail, ..context.clone() };
                    context.pipes.extend(command.pipe);
                    match self.command(words, &context).filter(|inner| !inner.iter().all(Step::is_other)) {
                        Some(inner) => steps.extend(inner),
                        None => steps.push(Step { context, action: Action::Other(command.source) }),
                    }
                }
            }
        }
        Some(steps)
    }

    fn command(&self, words: &[Word], context: &Context) -> Option<Vec<Step>> {
        let mut context = context.clone();
        let sets_variables =
            |word: &&Word| word.assignment().is_some() || ["cross-env", "env", "exec"].contains(&&*word.text);
        let (variables, words) = words.split_at(words.iter().take_while(sets_variables).count());
        for variable in variables.iter().filter(|word| word.assignment().is_some()) {
            context.settings.push(vec![Word::literal("export"), variable.clone()]);
        }
        let first = words.first().filter(|word| !word.text.starts_with('-'))?;
        if let Some(group) = first.source.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')) {
            return Some(self.script(group, &context));
        }
        if let Some(steps) = self.calls(words, &context).or_else(|| self.wrapped_call(words, &context)) {
            return Some(steps);
        }
        let folder = self.root.join(&context.folder);
        let words = &with_test_option(words, &folder);
        let action = match Invocation::read(words, &|word| folder.join(word).exists()) {
            Some(invocation) => Action::Tests(invocation),
            None if is_coverage_check(words) => Action::CoverageCheck(join(words)),
            None => return None,
        };
        Some(vec![Step { context, action }])
    }

    fn calls(&self, words: &[Word], context: &Context) -> Option<Vec<Step>> {
        let package = Package::read(&self.root.join(&context.folder));
        if let Some(commands) = calls::of_concurrently(words, &package) {
            return Some(commands.iter().flat_map(|command| self.script(command, context)).collect());
        }
        let calls = calls::read(words, &package)?;
        let mut steps = Vec::new();
        for call in &calls {
            let mut inner = self.call(call, context)?;
            // A script without tests is left to the package manager, which knows best how to run it.
            if calls.len() > 1 && inner.iter().all(Step::is_other) {
                let command = [&["npm", "run", &call.script, "--"].map(Word::literal), &call.arguments[..]].concat();
                let text = join(&command).trim_end_matches(" --").to_owned();
                inner = vec![Step { context: context.clone(), action: Action::Other(text) }];
            }
            steps.extend(inner);
        }
        Some(steps)
    }

    /// Follows `nyc npm run unit`, if that script is no more than the command that starts the tests.
    fn wrapped_call(&self, words: &[Word], context: &Context) -> Option<Vec<Step>> {
        if !invocation::is_wrapper(&words[0]) {
            return None;
        }
        let (start, mut steps) =
            (1..words.len()).find_map(|start| Some((start, self.calls(&words[start..], context)?)))?;
        let wrappers = &words[..start];
        if matches!(wrappers, [only] if only.text == "npx") {
            return Some(steps);
        }
        let [Step { action: Action::Tests(invocation), context: inner }] = &mut steps[..] else {
            return Some(Vec::new());
        };
        if inner.folder != context.folder {
            return Some(Vec::new());
        }
        invocation.wrappers.splice(..0, wrappers.iter().cloned());
        Some(steps)
    }
}

/// `node FILE` runs a file of node:test's tests just as `node --test FILE` does.
fn with_test_option(words: &[Word], folder: &Path) -> Vec<Word> {
    let mut words = words.to_vec();
    if let Some(node) = words.iter().position(|word| word.text == "node")
        && let [options @ .., file] = &words[node + 1..]
        && options.iter().all(|word| word.text.starts_with('-') && word.text != "--test")
        && folder.join(&file.text).is_file()
    {
        let source = read_text(&folder.join(&file.text));
        // With `run`, a file starts other files, and prints their results by itself.
        if source.contains("node:test") && !source.contains(" run(") && !source.contains("\nrun(") {
            words.insert(node + 1, Word::literal("--test"));
        }
    }
    words
}

/// `nyc check-coverage`, or `c8 report --check-coverage`.
fn is_coverage_check(words: &[Word]) -> bool {
    let is_check = |pair: &[Word]| {
        COVERAGE_WRAPPERS.contains(&program_name(&pair[0])) && ["check-coverage", "report"].contains(&&*pair[1].text)
    };
    words.windows(2).take(2).any(is_check)
}

/// The path without `.` and `..`, or `None` if it leads out of the repository.
pub fn inside_repository(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}
