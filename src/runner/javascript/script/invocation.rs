//! A command of a script that starts a test framework.

use super::shell::Word;
use crate::runner::javascript::options::{self, Argument};
use crate::runner::javascript::tools::{JEST, NODE, PLAYWRIGHT, TOOLS, Tool, VITEST};

/// Programs that measure coverage, and may fail a command for having too little.
pub const COVERAGE_WRAPPERS: [&str; 2] = ["c8", "nyc"];

/// Programs that give the command in their arguments something that its tests may need.
const PROVIDING_WRAPPERS: [&str; 6] = ["node", "babel-node", "dotenv", "dotenvx", "env-cmd", "xvfb-run"];

/// Other programs that run the command in their arguments.
const PLAIN_WRAPPERS: [&str; 10] =
    ["npx", "pnpx", "npm", "pnpm", "yarn", "cross-env", "env", "exec", "time", "istanbul"];

/// Programs whose subcommand `test` takes Jest's options.
const JEST_FRONT_ENDS: [&str; 4] = ["react-scripts", "craco", "react-app-rewired", "rescripts"];

/// With one of these, a framework does something other than run the tests.
const OTHER_ERRANDS: [&str; 6] = ["--clearCache", "--listTests", "--showConfig", "--list", "--version", "--help"];

#[derive(Clone, Debug)]
pub struct Invocation {
    pub tool: &'static Tool,
    /// The words before the framework's program.
    pub wrappers: Vec<Word>,
    /// The program, and any subcommand.
    pub program: Vec<Word>,
    pub arguments: Vec<Argument>,
}

pub fn is_wrapper(word: &Word) -> bool {
    let name = program_name(word);
    COVERAGE_WRAPPERS.contains(&name) || PROVIDING_WRAPPERS.contains(&name) || PLAIN_WRAPPERS.contains(&name)
}

/// `node_modules/mocha/bin/_mocha.js` is `mocha`.
pub fn program_name(word: &Word) -> &str {
    let file_name = word.text.rsplit('/').next().unwrap_or_default();
    file_name.trim_start_matches('_').trim_end_matches(".js").trim_end_matches(".mjs")
}

impl Invocation {
    /// Reads a command that has no variables before it. `is_path` says whether a word names a file or a folder.
    pub fn read(words: &[Word], is_path: &dyn Fn(&str) -> bool) -> Option<Self> {
        let starts = if is_wrapper(words.first()?) { 0..words.len() } else { 0..1 };
        let (start, (tool, length)) = starts.into_iter().find_map(|start| Some((start, tool_at(&words[start..])?)))?;
        let (wrappers, command) = words.split_at(start);
        let (program, arguments) = command.split_at(length);
        if arguments.iter().any(|word| OTHER_ERRANDS.contains(&word.text.as_str())) {
            return None;
        }
        let arguments = options::parse(tool, arguments, is_path);
        let mut invocation = Self { tool, wrappers: wrappers.to_vec(), program: program.to_vec(), arguments };
        if *tool == VITEST {
            invocation.make_vitest_run_once()?;
        }
        Some(invocation)
    }

    /// The command for a project whose scripts do not start the tool.
    pub fn bare(tool: &'static Tool) -> Self {
        let words = [tool.program].into_iter().chain(tool.subcommand).map(Word::literal);
        let arguments = if *tool == NODE { vec![Argument::switch("--test")] } else { Vec::new() };
        Self { tool, wrappers: Vec::new(), program: words.collect(), arguments }
    }

    /// Vitest's subcommand may come after options, and without one it may watch for changes.
    fn make_vitest_run_once(&mut self) -> Option<()> {
        if let Some(position) = self.arguments.iter().position(Argument::is_positional) {
            match self.arguments[position].value() {
                "run" | "watch" | "dev" => drop(self.arguments.remove(position)),
                "bench" | "typecheck" | "list" | "init" | "related" => return None,
                _ => {}
            }
        }
        self.program.push(Word::literal("run"));
        Some(())
    }

    /// The wrappers that one test needs as well, such as `dotenv --` or `node --expose-gc`.
    pub fn providing_wrappers(&self) -> &[Word] {
        let is_one_of = |word: &Word, names: &[&str]| names.contains(&program_name(word));
        let Some(start) = self.wrappers.iter().position(|word| is_one_of(word, &PROVIDING_WRAPPERS)) else {
            return &[];
        };
        let from_start = &self.wrappers[start..];
        let end = from_start.iter().position(|word| is_one_of(word, &COVERAGE_WRAPPERS));
        &from_start[..end.unwrap_or(from_start.len())]
    }

    /// The files, folders and patterns that say which tests to run.
    pub fn positionals(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter(|argument| argument.is_positional()).map(Argument::value)
    }

    pub fn config_file(&self) -> Option<&str> {
        self.arguments.iter().find(|argument| argument.is_one_of(self.tool.options.config)).map(Argument::value)
    }
}

/// The framework that these words start, and how many of them are its program and subcommand.
fn tool_at(words: &[Word]) -> Option<(&'static Tool, usize)> {
    let name = program_name(&words[0]);
    let is_test_next = words.get(1).is_some_and(|word| word.text == "test");
    match name {
        "node" | "tsx" => words.iter().any(|word| word.text == "--test").then_some((&NODE, 1)),
        "playwright" => is_test_next.then_some((&PLAYWRIGHT, 2)),
        _ if JEST_FRONT_ENDS.contains(&name) => is_test_next.then_some((&JEST, 2)),
        _ => TOOLS.into_iter().find(|tool| tool.program == name.trim_start_matches("ts-")).map(|tool| (tool, 1)),
    }
}
