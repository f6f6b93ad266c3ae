//! What a package's test script says about how its tests are loaded.

use super::tools::{MOCHA, NODE, Tool, VITEST};
use crate::runner::words::words;

/// Options with a value that say how tests are loaded, rather than which of them run or how they report.
const LOADING_OPTIONS: [&str; 14] = [
    "--config",
    "-c",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "--timeout",
    "--file",
    "--env",
    "--environment",
    "--env-file",
    "--conditions",
    "--testTimeout",
    "--rootDir",
];

/// Loading options of Mocha and Node. To the other tools they mean "update snapshots", "open a window" and "root".
const MOCHA_AND_NODE_OPTIONS: [&str; 3] = ["-u", "--ui", "-r"];

/// The one command of a test script that starts a tool.
#[derive(Clone, Debug)]
pub struct Script {
    tool: &'static Tool,
    /// The words before the tool's program: variables, wrappers, and options for Node.
    prefix: Vec<String>,
    /// The tool's program and its arguments.
    command: Vec<String>,
}

impl Script {
    /// Finds the command that starts `tool` in the text of a script.
    pub fn find(text: &str, tool: &'static Tool) -> Option<Self> {
        let mut commands = text.split(['&', ';']).filter_map(|command| shell_words::split(command).ok());
        let mut prefix = commands.find(|command| command.iter().any(|word| tool.is_started_by(word)))?;
        let is_program =
            |word: &String| if *tool == NODE { word == "node" || word == "tsx" } else { tool.is_started_by(word) };
        let command = prefix.split_off(prefix.iter().position(is_program).unwrap_or(0));
        Some(Self { tool, prefix, command })
    }

    /// The script of a project that has none for the tool.
    pub fn empty(tool: &'static Tool) -> Self {
        Self { tool, prefix: Vec::new(), command: Vec::new() }
    }

    /// The variables that the script sets, as names and values. Those that take a shell to work out are left out.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        let mut node_options = Vec::new();
        for word in &self.prefix {
            if word.starts_with("--experimental-") {
                node_options.push(word.as_str());
            } else if let Some((name, value)) = word.split_once('=')
                && !word.starts_with('-')
                && !word.contains('$')
            {
                variables.push((name.to_owned(), value.to_owned()));
            }
        }
        if !node_options.is_empty() {
            variables.push(("NODE_OPTIONS".into(), node_options.join(" ")));
        }
        variables
    }

    pub fn loading_options(&self) -> Vec<String> {
        let uses_tsx = self.command.first().is_some_and(|program| program == "tsx");
        let mut options = if uses_tsx { words(&["--import", "tsx"]) } else { Vec::new() };
        let mut command = self.command.iter();
        while let Some(word) = command.next() {
            let name = word.split('=').next().unwrap_or(word);
            if self.is_loading_option(name) {
                options.push(word.clone());
                if !word.contains('=') {
                    options.extend(command.next().cloned());
                }
            } else if self.is_loading_switch(name) {
                options.push(word.clone());
            }
        }
        options
    }

    /// The words after the tool's program.
    pub fn arguments(&self) -> &[String] {
        self.command.get(1..).unwrap_or_default()
    }

    /// The first of `spellings` that the script passes to the tool.
    pub fn switch<'a>(&self, spellings: &[&'a str]) -> Option<&'a str> {
        spellings.iter().copied().find(|spelling| self.arguments().iter().any(|word| word == spelling))
    }

    fn is_loading_option(&self, name: &str) -> bool {
        let is_mocha_or_node = *self.tool == MOCHA || *self.tool == NODE;
        LOADING_OPTIONS.contains(&name) || (is_mocha_or_node && MOCHA_AND_NODE_OPTIONS.contains(&name))
    }

    fn is_loading_switch(&self, name: &str) -> bool {
        name == "--recursive"
            || (name == "--globals" && *self.tool == VITEST)
            || (name.starts_with("--experimental-") && !name.contains("coverage"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tools::JEST;
    use super::*;

    #[test]
    fn takes_how_tests_load_from_the_script_and_nothing_else() {
        let text = "eslint . && cross-env TZ=UTC nyc mocha -r ./setup.js --reporter dot --timeout=50 test/";
        let script = Script::find(text, &MOCHA).unwrap();
        assert_eq!(script.variables(), [("TZ".into(), "UTC".into())]);
        assert_eq!(script.loading_options(), ["-r", "./setup.js", "--timeout=50"]);
    }

    #[test]
    fn options_for_node_itself_become_a_variable() {
        let script = Script::find("node --experimental-vm-modules node_modules/.bin/jest -u --watch", &JEST).unwrap();
        assert_eq!(script.variables(), [("NODE_OPTIONS".into(), "--experimental-vm-modules".into())]);
        assert!(script.loading_options().is_empty());
    }

    #[test]
    fn tsx_becomes_an_import() {
        assert_eq!(Script::find("tsx --test src", &NODE).unwrap().loading_options(), ["--import", "tsx"]);
    }
}
