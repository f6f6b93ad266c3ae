//! What the JavaScript runners share: telling which one a file belongs to, its project's settings, and titles.

use super::{Builder, Reading, Step, Target, Wanted, escape_pattern, suite};
use crate::config::RunnerKind::{self, Jest, Mocha, Node, Playwright, Vitest};
use crate::model::diagnosis::Trigger;
use crate::model::{Company, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const ENDINGS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/// A runner, its package, the module that its tests import, and how its config files begin.
const KNOWN: [(RunnerKind, &str, &str, &str); 5] = [
    (Vitest, "vitest", "vitest", "vitest.config."),
    (Jest, "jest", "@jest/globals", "jest.config."),
    (Mocha, "mocha", "mocha", ".mocharc."),
    (Playwright, "@playwright/test", "@playwright/test", "playwright.config."),
    (Node, "node:test", "node:test", "\0"),
];

/// Options in a package's test script that say how tests are loaded, rather than which run or how they report.
const LOADING: [&str; 17] = [
    "--config",
    "-c",
    "--require",
    "-r",
    "--import",
    "--loader",
    "--experimental-loader",
    "--ui",
    "-u",
    "--timeout",
    "--file",
    "--env",
    "--environment",
    "--env-file",
    "--conditions",
    "--testTimeout",
    "--rootDir",
];

/// The parts of a title that are filled in when the test runs.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{[^}]*\}|%[sdifjopO#$]|\$[A-Za-z_#][A-Za-z0-9_.]*").expect("a valid pattern"));

fn manifest(folder: &Path) -> Value {
    let text = fs::read_to_string(folder.join("package.json")).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn is_program(kind: RunnerKind, word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('_').trim_end_matches(".js");
    if kind == Node { word == "--test" } else { name == kind.as_str() }
}

/// The command of the test script that starts a runner.
fn script(manifest: &Value, kind: RunnerKind) -> Option<Vec<String>> {
    let scripts =
        ["test", "test:unit", "unit", "test:e2e", "e2e"].iter().filter_map(|name| manifest["scripts"][name].as_str());
    let mut commands =
        scripts.flat_map(|script| script.split(['&', ';'])).filter_map(|command| shell_words::split(command).ok());
    commands.find(|words| words.iter().any(|word| is_program(kind, word)))
}

/// Whether a folder's own files set a runner up.
fn is_configured(folder: &Path, kind: RunnerKind) -> bool {
    let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_config = |name: &str| KNOWN.iter().any(|&(it, _, _, config)| it == kind && name.starts_with(config));
    let manifest = manifest(folder);
    files.any(|file| is_config(&file.file_name().to_string_lossy()))
        || manifest[kind.as_str()].is_object()
        || script(&manifest, kind).is_some()
}

/// The file's own imports say the most; then the nearest folder's set-up; then its dependencies.
pub fn runner_of(target: &Target) -> Option<RunnerKind> {
    let source = fs::read_to_string(target.root.join(target.path())).unwrap_or_default();
    let imports = |module: &str| {
        ["from ", "require(", "import "]
            .iter()
            .any(|how| ['"', '\''].iter().any(|quote| source.contains(&format!("{how}{quote}{module}{quote}"))))
    };
    let mut known = KNOWN;
    // Behind a project's own fixtures, only Playwright's way of writing gives it away.
    if ["({ page", "({page", "test.describe("].iter().any(|sign| source.contains(sign)) {
        known.sort_by_key(|&(kind, ..)| kind != Playwright);
    }
    let imported = known.iter().find(|(_, _, module, _)| imports(module));
    let set_up = || {
        target.folders().map(|folder| target.root.join(folder)).find_map(|folder| {
            let manifest = manifest(&folder);
            let depends = |package: &str| {
                ["devDependencies", "dependencies"].iter().any(|list| !manifest[list][package].is_null())
            };
            known
                .iter()
                .find(|(kind, ..)| is_configured(&folder, *kind))
                .or_else(|| known.iter().find(|(_, package, ..)| depends(package)))
        })
    };
    let is_cypress = target.test.path().contains(".cy.") || target.path().iter().any(|folder| folder == "cypress");
    imported.or_else(set_up).map(|&(kind, ..)| kind).filter(|_| !is_cypress)
}

#[derive(Clone)]
pub struct Project {
    pub target: Target,
    pub folder: PathBuf,
    /// The program, from `folder`.
    program: String,
    /// What the test script sets, then what config adds.
    env: Vec<(String, String)>,
    args: Vec<String>,
    helpers: PathBuf,
    /// Matches the titles of the test, joined with `::`.
    titles: Regex,
    /// The tests that are to run with it, when it is provoked.
    pub after: Vec<TestId>,
}

impl Project {
    pub fn new(target: &Target, kind: RunnerKind) -> Result<Self> {
        let configured =
            target.folders().find(|folder| is_configured(&target.root.join(folder), kind)).map(Path::to_owned);
        let folder = configured.or_else(|| target.nearest(&["package.json"])).unwrap_or_default();
        let installed = target
            .root
            .join(&folder)
            .ancestors()
            .position(|above| above.join("node_modules/.bin").join(kind.as_str()).exists());
        let program = match installed {
            Some(depth) if depth <= folder.iter().count() => format!("{}node_modules/.bin/{kind}", "../".repeat(depth)),
            _ => kind.to_string(),
        };
        let (env, mut args) =
            script_settings(&script(&manifest(&target.root.join(&folder)), kind).unwrap_or_default(), kind);
        args.extend(target.settings.args.clone());
        let titles = Regex::new(&format!("(?s)^{}$", pattern(target, target.test.name(), "::", regex::escape)))
            .context("the test's name is too long")?;
        Ok(Self {
            target: target.clone(),
            folder,
            program,
            env,
            args,
            helpers: PathBuf::new(),
            titles,
            after: Vec::new(),
        })
    }

    pub fn install(&mut self, builder: &Builder, helpers: &[(&str, &str)]) -> Result<()> {
        self.helpers = builder.helper("journal.cjs", include_str!("helpers/journal.cjs"))?;
        helpers.iter().try_for_each(|(name, source)| builder.helper(name, source).map(drop))
    }

    pub fn helper(&self, name: &str) -> String {
        self.helpers.with_file_name(name).to_string_lossy().into()
    }

    /// The program, its `subcommand`, and the project's arguments.
    pub fn argv(&self, subcommand: &[&str]) -> Vec<String> {
        [vec![self.program.clone()], super::words(subcommand), self.args.clone()].concat()
    }

    pub fn among(&self, trigger: &Trigger) -> Self {
        Self { after: trigger.after.clone(), ..self.clone() }
    }

    /// These runners load each file afresh, so only its own tests can share anything with it.
    pub fn in_file(&self, known: &[TestId]) -> Vec<TestId> {
        known.iter().filter(|test| test.path() == self.target.test.path()).cloned().collect()
    }

    /// The test's file, unless the whole suite is to run.
    pub fn file(&self) -> Option<String> {
        matches!(self.target.company, Company::Alone | Company::File).then(|| self.target.file_from(&self.folder))
    }

    /// A pattern for the test's titles joined with spaces, if it is to run alone.
    pub fn title_pattern(&self) -> Option<String> {
        let patterns: Vec<String> =
            self.after.iter().chain([&self.target.test]).map(|test| self.pattern_of(test.name())).collect();
        (self.target.company == Company::Alone)
            .then(|| if self.after.is_empty() { patterns.concat() } else { format!("(?:{})", patterns.join("|")) })
    }

    /// A title may itself hold `::`.
    pub fn pattern_of(&self, name: &str) -> String {
        let is_certain = self.target.file_tests.iter().any(|test| test == name) && !self.target.titles_hold_separator();
        pattern(&self.target, name, if is_certain { " " } else { "(?: |::)" }, |text| {
            escape_pattern(text).replace('/', r"\/")
        })
    }

    pub fn job(&self, place: &JobPaths, argv: Vec<String>) -> Job {
        let folder = place.root.join(&self.folder);
        let mut job = self.target.job(argv, &folder);
        job.env.splice(..0, self.env.clone());
        job.env("PATH", self.target.search_path("PATH", &folder.join("node_modules/.bin")))
            .env("FLAKELAB_COMPANY", self.target.company.as_str())
    }

    /// `spellings` gives each way in which a case's titles may have been joined with `::`.
    pub fn pick<'a>(
        &self,
        place: &JobPaths,
        cases: &'a [Case],
        spellings: impl Fn(&Case) -> Vec<String>,
    ) -> Vec<&'a Case> {
        let is_other = |name: &String| name != self.target.test.name() && self.target.file_tests.contains(name);
        let is_named = |case: &&Case| spellings(case).iter().any(|name| self.titles.is_match(name) && !is_other(name));
        cases.iter().filter(is_named).filter(|case| self.target.is_file(place, case.file.as_deref())).collect()
    }
}

impl Project {
    /// The files to name in a whole run, from the project's folder: none to run all, and `None` to run nothing.
    pub fn files(&self, wanted: &Wanted) -> Option<Vec<String>> {
        let files = wanted.files().into_iter().filter(|_| !wanted.is_all());
        let files: Vec<String> = files.map(|file| self.target.at(&file).file_from(&self.folder)).collect();
        (wanted.is_all() || !files.is_empty()).then_some(files)
    }

    pub fn step(&self, (job, reading): (Job, Box<dyn Reading>), wanted: &Wanted) -> Step {
        let spaced = |test: &TestId| (test.path().to_owned(), test.name().replace("::", " "));
        let known: HashMap<_, _> = wanted.known.iter().map(|test| (spaced(test), test.clone())).collect();
        let (root, files) = (self.target.root.clone(), (!wanted.is_all()).then(|| wanted.files()));
        let identify = move |case: &Case| {
            let test = TestId::new(&suite::relative(&root, case.file.as_deref()), &case.names.join("::"));
            // Mocha joins the outer titles with spaces.
            let respelled = known.get(&spaced(&test)).filter(|it| it.leaf() == test.leaf()).cloned();
            files.as_ref().is_none_or(|files| files.contains(test.path())).then(|| respelled.unwrap_or(test))
        };
        Step { job, reading, identify: Box::new(identify) }
    }
}

pub fn joined(case: &Case) -> Vec<String> {
    vec![case.names.join("::")]
}

impl Target {
    /// Whether a `::` in the ID may be part of a title, as it is if the source spells the words around it.
    fn titles_hold_separator(&self) -> bool {
        let source = fs::read_to_string(self.root.join(self.path())).unwrap_or_default();
        self.test.name().contains("::") && source.contains("::")
    }
}

/// Placeholders are wildcards only in a name that the source gave: a reported one is literal.
fn pattern(target: &Target, name: &str, separator: &str, escape: impl Fn(&str) -> String) -> String {
    let is_template = target.file_tests.iter().any(|test| test.ends_with(name) || test.starts_with(name));
    let title = |title: &str| {
        if is_template { PLACEHOLDER.split(title).map(&escape).collect::<Vec<_>>().join(".*") } else { escape(title) }
    };
    name.split("::").map(title).collect::<Vec<_>>().join(separator)
}

fn script_settings(words: &[String], kind: RunnerKind) -> (Vec<(String, String)>, Vec<String>) {
    let start = words
        .iter()
        .position(|word| if kind == Node { word == "node" || word == "tsx" } else { is_program(kind, word) })
        .unwrap_or(0);
    let (before, after) = words.split_at(start);
    let assignments = before
        .iter()
        .filter(|word| !word.starts_with('-') && !word.contains('$'))
        .filter_map(|word| word.split_once('='));
    let mut env: Vec<(String, String)> = assignments.map(|(name, value)| (name.into(), value.into())).collect();
    let for_node: Vec<&str> =
        before.iter().map(String::as_str).filter(|word| word.starts_with("--experimental-")).collect();
    env.extend((!for_node.is_empty()).then(|| ("NODE_OPTIONS".into(), for_node.join(" "))));
    let mut args =
        if after.first().is_some_and(|word| word == "tsx") { super::words(&["--import", "tsx"]) } else { Vec::new() };
    let mut after = after.iter();
    while let Some(word) = after.next() {
        let name = word.split('=').next().unwrap_or(word);
        // These letters mean "update snapshots", "open a window" or "root" to the others.
        if LOADING.contains(&name) && (matches!(kind, Mocha | Node) || !["-u", "--ui", "-r"].contains(&name)) {
            args.push(word.clone());
            args.extend((name == word).then(|| after.next().cloned()).flatten());
        } else if name == "--globals" && kind == Vitest
            || name == "--recursive"
            || (name.starts_with("--experimental-") && !name.contains("coverage"))
        {
            args.push(word.clone());
        }
    }
    (env, args)
}

/// What the test script names as the suite, for runners that cannot find it by themselves.
pub fn script_files(project: &Project, kind: RunnerKind) -> Vec<String> {
    let words = script(&manifest(&project.target.root.join(&project.folder)), kind).unwrap_or_default();
    let after = words.into_iter().skip_while(|word| !is_program(kind, word)).skip(1);
    let names_files =
        |word: &String| word.contains('*') || project.target.root.join(&project.folder).join(word).exists();
    after.filter(|word| !word.starts_with('-') && !project.args.contains(word) && names_files(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(script: &str, kind: RunnerKind) -> (Vec<(String, String)>, Vec<String>) {
        script_settings(&shell_words::split(script).unwrap(), kind)
    }

    #[test]
    fn takes_how_tests_load_from_the_script_and_nothing_else() {
        let (env, args) = settings("cross-env TZ=UTC nyc mocha -r ./setup.js --reporter dot --timeout=50 test/", Mocha);
        assert_eq!(
            (env, args),
            (vec![("TZ".into(), "UTC".into())], super::super::words(&["-r", "./setup.js", "--timeout=50"]))
        );
        let (env, args) = settings("node --experimental-vm-modules node_modules/.bin/jest -u --watch", Jest);
        assert_eq!((env, args), (vec![("NODE_OPTIONS".into(), "--experimental-vm-modules".into())], vec![]));
    }
}
