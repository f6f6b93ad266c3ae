//! A JavaScript project as one of its tests sees it: where its framework runs, and with what settings.

use super::choice::{self, Candidate};
use super::environment::{self, INSTALLED_PROGRAMS};
use super::package;
use super::script::{Context, Invocation, Word};
use super::titles::Titles;
use super::tools::{NODE, Tool, VITEST};
use crate::model::{Company, TestId};
use crate::runner::builder::Builder;
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::version::Version;
use crate::runner::words::words;
use crate::sandbox::{Job, JobPaths};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Linux takes 128 KiB in one argument.
const LONGEST_FILTER: usize = 120_000;

pub struct Project {
    pub target: Target,
    pub titles: Titles,
    /// The folder of our helpers, once they are installed.
    pub helpers: PathBuf,
    /// The installed version of the framework, if it can be found.
    pub version: Option<Version>,
    context: Context,
    /// The command of the project's scripts that runs the test.
    invocation: Invocation,
    /// The commands with other configs in the same folder, in case that one leaves the file out.
    alternatives: Vec<Candidate>,
}

impl Project {
    pub fn new(target: &Target, tool: &'static Tool) -> Self {
        let mut others = choice::candidates(target, tool);
        let (context, invocation) = others.remove(0);
        let mut configs = HashSet::from([invocation.config_file().map(String::from)]);
        others.retain(|(other_context, other)| {
            other_context.folder == context.folder && configs.insert(other.config_file().map(String::from))
        });
        let folder = target.root.join(&context.folder);
        let version = tool.package.and_then(|name| package::installed_version(name, &folder));
        let titles = Titles::new(target, separator_of_titles(tool, version.as_ref()));
        let helpers = PathBuf::new();
        Self { target: target.clone(), titles, helpers, version, context, invocation, alternatives: others }
    }

    /// Whether the framework is known to be older than this.
    pub fn is_before(&self, release: &[u32]) -> bool {
        self.version.as_ref().is_some_and(|version| !version.is_at_least(release))
    }

    /// Asks the framework which of the project's configs has the test's file. `listing` makes it print its files.
    /// If it cannot say, the likeliest config stays.
    pub fn find_config(&mut self, builder: &mut Builder, listing: &[&str]) {
        if self.alternatives.is_empty() {
            return;
        }
        let paths = JobPaths { root: self.target.root.clone(), reports: PathBuf::new(), cache: PathBuf::new() };
        let file = self.target.file_argument(self.folder());
        let likeliest = (self.context.clone(), self.invocation.clone());
        for candidate in [vec![likeliest.clone()], std::mem::take(&mut self.alternatives)].concat() {
            (self.context, self.invocation) = candidate;
            let mut command = self.command();
            // Vitest lists its files with another subcommand.
            if let Some(subcommand) =
                command.iter_mut().find(|word| *word == "run").filter(|_| *self.invocation.tool == VITEST)
            {
                *subcommand = "list".into();
            }
            let listed =
                builder.output_of(&self.job(&paths, command).args(listing.iter().copied())).unwrap_or_default();
            if listed.lines().any(|line| line.trim_end().ends_with(&file)) {
                return;
            }
        }
        (self.context, self.invocation) = likeliest;
    }

    /// The folder to run in, relative to the repository's root.
    pub fn folder(&self) -> &Path {
        &self.context.folder
    }

    /// The script's command without what chooses tests or reports them, and then the configured arguments.
    pub fn command(&self) -> Vec<String> {
        self.command_for(None)
    }

    /// The same with files. They come first, where no option can take one for its value.
    pub fn command_for(&self, files: impl IntoIterator<Item = String>) -> Vec<String> {
        let options = self.invocation.tool.options;
        let kept = self.invocation.arguments.iter().filter(|argument| {
            !argument.is_positional()
                && !argument.is_one_of(options.replaced)
                && !argument.is_one_of(options.for_suites)
        });
        let variables = self.variables();
        let expanded =
            |words: &[Word]| words.iter().map(|word| self.expanded(word, &variables)).collect::<Option<Vec<_>>>();
        let mut command = expanded(self.invocation.providing_wrappers()).unwrap_or_default();
        command.retain(|word| !word.starts_with("--inspect"));
        command.extend(self.program());
        command.extend(files);
        command.extend(kept.filter_map(|argument| expanded(&argument.words)).flatten());
        command.extend(self.target.settings.args.clone());
        command
    }

    fn program(&self) -> Vec<String> {
        let mut program: Vec<String> = self.invocation.program.iter().map(|word| word.text.clone()).collect();
        if *self.invocation.tool == NODE && program[0].ends_with("tsx") {
            return words(&["node", "--import", "tsx"]);
        }
        program[0] = find_program(&self.target.root, self.folder(), &program[0]);
        program
    }

    /// The variables that the scripts set. Those that take a command to work out are left out.
    fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for word in self.context.settings.iter().flatten().filter(|word| word.assignment().is_some()) {
            if let Some((name, value)) = self.expanded(word, &variables).as_ref().and_then(|text| text.split_once('='))
            {
                variables.push((name.to_owned(), value.to_owned()));
            }
        }
        variables
    }

    fn expanded(&self, word: &Word, variables: &[(String, String)]) -> Option<String> {
        word.expanded(|name| match variables.iter().rfind(|(known, _)| known == name) {
            Some((_, value)) => Some(value.clone()),
            None if name == "PWD" => Some(self.target.root.join(self.folder()).display().to_string()),
            None => self.target.variable(name),
        })
    }

    /// The test's file as an argument, unless the whole suite is to run.
    pub fn file_filter(&self) -> Option<String> {
        let is_one_file = matches!(self.target.company, Company::Alone | Company::File);
        is_one_file.then(|| self.target.file_argument(self.folder()))
    }

    /// A pattern without anchors for the test and some others, unless its whole file or suite is to run.
    pub fn title_filter(&self, other_tests: &[TestId]) -> Option<String> {
        if self.target.company != Company::Alone {
            return None;
        }
        let own = self.titles.filter_for(self.target.test.name());
        if other_tests.is_empty() {
            return Some(own);
        }
        let others: Vec<String> = other_tests.iter().map(|test| self.titles.filter_for_test(test)).collect();
        // A list that is too long for one argument is nearly all the tests of its files, so those run whole.
        Some(format!("(?:{}|{own})", others.join("|"))).filter(|filter| filter.len() <= LONGEST_FILTER)
    }

    /// The files and patterns that the test script names, for a tool that cannot find its suite by itself.
    pub fn script_files(&self) -> Vec<String> {
        self.invocation.positionals().map(String::from).collect()
    }

    /// The text of the framework's config: the file that the script names, or those whose names begin in one of these ways.
    pub fn config_text(&self, prefixes: &[&str]) -> String {
        let folder = self.target.root.join(self.folder());
        if let Some(named) = self.invocation.config_file() {
            return read_text(&folder.join(named));
        }
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let is_config = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let configs = entries.filter(|entry| is_config(&entry.file_name().to_string_lossy()));
        configs.map(|entry| read_text(&entry.path())).collect()
    }

    /// A job with the script's variables, then the configured ones, and the project's programs on its `PATH`.
    pub fn job(&self, paths: &JobPaths, command: Vec<String>) -> Job {
        let mut job = environment::job(&self.target, &paths.root, &self.context, command);
        job.env.splice(..0, self.variables());
        job
    }
}

/// A pattern for what the framework puts between a group's title and a test's, in the text that its filter sees.
fn separator_of_titles(tool: &Tool, version: Option<&Version>) -> &'static str {
    match version {
        _ if *tool != VITEST => " ",
        Some(version) if version.is_at_least(&[5]) => " > ",
        Some(_) => " ",
        None => "(?: | > )",
    }
}

/// The path of an installed helper.
pub fn helper(helpers: &Path, file_name: &str) -> String {
    helpers.join(file_name).display().to_string()
}

/// The nearest installed program of this name within the repository, or else the name for `PATH` to find.
pub fn find_program(root: &Path, folder: &Path, name: &str) -> String {
    let is_installed_in = |above: &Path| root.join(above).join(INSTALLED_PROGRAMS).join(name).exists();
    match folder.ancestors().position(is_installed_in).filter(|_| !name.contains('/')) {
        Some(levels_up) => format!("{}{INSTALLED_PROGRAMS}/{name}", "../".repeat(levels_up)),
        None => name.into(),
    }
}
