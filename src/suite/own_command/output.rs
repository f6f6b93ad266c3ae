//! Watches a command's output for signs that more failed than its tests.
//!
//! No result comes from here. The signs only say whether the failures in the reports can explain the exit code.

use super::{Echo, Stream};
use crate::model::{encoding, text};
use crate::report::LineSplitter;
use crate::sandbox::Observer;
use regex::{Regex, bytes};
use std::collections::HashMap;
use std::sync::LazyLock;

const MOST_FAILED_STEPS: usize = 1000;

/// Lines with which a tool fails a run for another reason than a failed test, and with the same exit code.
const COMPLAINTS: [&str; 10] = [
    // pytest-cov and coverage.py
    r"(ERROR: )?Coverage failure: total",
    r"FAIL Required test coverage",
    // Jest; Vitest, nyc and c8
    r"Jest: .*(threshold|Coverage data for)",
    r"ERROR: (Coverage|Uncovered) .*threshold",
    r"Vitest caught \d+ unhandled error",
    // pytest's own errors, and an exception that escapes from it
    r"INTERNALERROR>",
    r#"File ".*_pytest.config.__init__\.py", line \d+, in _?console_main"#,
    // pytest with `-x` or `--maxfail`, whose report lacks the tests that it did not reach
    r"!+ (xdist.dsession.Interrupted: )?stopping after \d+ failures",
    // nextest after it has stopped at a failure, and a module that Maven never came to
    r"warning: \d+/\d+ tests? (was|were) not run",
    r"\[INFO\] \S.* \.* ?SKIPPED$",
];

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^({})", COMPLAINTS.join("|"))));

/// `make[1]: *** [Makefile:4: test] Error 1`. The last word is in the user's language, and a signal has no number.
static MAKE_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"g?make(?:\[(?<level>\d+)\])?: \*\*\* \[(?:(?<file>.+?):(?<line>\d+): )?(?<target>.+)\] (?<how>.+)$")
});
static MAKE_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^g?make(?:\[(?<level>\d+)\])?: Entering directory [`'](?<folder>.+)'$"));
/// A line of tox's summary, such as `py312: FAIL code 1 (0.52=setup[0.1]+cmd[0.42] seconds)`.
static TOX_FAILURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?<environment>\S+): FAIL code (?<code>-?\d+) \("));

/// Every line of interest has one of these, so the rest need not be decoded.
static KEY_WORDS: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let words =
        r"make[:\[]|FAIL|Coverage|threshold|Vitest caught|INTERNALERROR|console_main|not run|SKIPPED|stopping after";
    bytes::Regex::new(words).expect("a valid pattern")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

#[derive(Default)]
pub struct Signs {
    /// The first line with which a tool failed the run for a reason of its own.
    pub complaint: Option<String>,
    pub failed_steps: Vec<FailedStep>,
    /// The folder that the Make at each level last entered.
    make_folders: HashMap<u32, String>,
}

/// A step that Make or tox ran, and reported as failed.
#[derive(Debug)]
pub struct FailedStep {
    pub place: Place,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub line: String,
}

#[derive(Debug)]
pub enum Place {
    Make(Recipe),
    Tox { environment: String },
}

#[derive(Debug)]
pub struct Recipe {
    /// How many other Makes are around this one.
    pub level: u32,
    pub folder: Option<String>,
    /// Make 3 names neither the file nor the line.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub target: String,
}

impl Signs {
    pub fn note(&mut self, line: &str) {
        let line = line.trim();
        let level_in =
            |found: &regex::Captures| found.name("level").map_or(0, |level| level.as_str().parse().unwrap_or(0));
        if let Some(found) = MAKE_FOLDER.captures(line) {
            self.make_folders.insert(level_in(&found), found["folder"].into());
        } else if let Some(found) = MAKE_FAILURE.captures(line) {
            let level = level_in(&found);
            let recipe = Recipe {
                level,
                folder: self.make_folders.get(&level).cloned(),
                file: found.name("file").map(|file| file.as_str().into()),
                line: found.name("line").and_then(|line| line.as_str().parse().ok()),
                target: found["target"].into(),
            };
            let code = found["how"].rsplit(' ').next().and_then(|code| code.parse().ok());
            self.add_step(Place::Make(recipe), code, line);
        } else if let Some(found) = TOX_FAILURE.captures(line) {
            self.add_step(Place::Tox { environment: found["environment"].into() }, found["code"].parse().ok(), line);
        } else if self.complaint.is_none() && COMPLAINT.is_match(line) {
            self.complaint = Some(text::headline(line));
        }
    }

    fn add_step(&mut self, place: Place, code: Option<i32>, line: &str) {
        if self.failed_steps.len() < MOST_FAILED_STEPS {
            self.failed_steps.push(FailedStep { place, code, line: text::headline(line) });
        }
    }

    fn note_bytes(&mut self, line: &[u8]) {
        if KEY_WORDS.is_match(line) {
            self.note(&text::clean(&encoding::decode(line)));
        }
    }
}

/// Passes the output on, and reads it for signs.
pub struct Watcher<'a> {
    echo: Echo<'a>,
    output: LineSplitter,
    errors: LineSplitter,
    signs: Signs,
}

impl<'a> Watcher<'a> {
    pub fn new(echo: Echo<'a>) -> Self {
        Self { echo, output: LineSplitter::default(), errors: LineSplitter::default(), signs: Signs::default() }
    }

    pub fn finish(mut self) -> Signs {
        for lines in [&mut self.output, &mut self.errors] {
            lines.push(b"\n", |line| self.signs.note_bytes(line));
        }
        self.signs
    }
}

impl Observer for Watcher<'_> {
    fn output(&mut self, bytes: &[u8]) {
        (self.echo)(Stream::Output, bytes);
        self.output.push(bytes, |line| self.signs.note_bytes(line));
    }

    fn error_output(&mut self, bytes: &[u8]) {
        (self.echo)(Stream::Errors, bytes);
        self.errors.push(bytes, |line| self.signs.note_bytes(line));
    }
}
