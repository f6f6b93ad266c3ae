//! What Maven prints and puts in no report. It never decides a test's result, only whether the reports are whole.

use crate::model::{encoding, text};
use crate::report::LineSplitter;
use regex::Regex;
use std::sync::LazyLock;

/// What the test plugins print about trouble that would fail the build, were it not told to ignore failed tests.
const TROUBLE: [(&str, &str); 4] = [
    ("The forked VM terminated without properly saying goodbye", "a forked JVM died"),
    ("There was a timeout", "a forked JVM ran out of time, or did not end well"),
    ("There was an error in the forked process", "a forked JVM failed outside its tests"),
    ("failOnFlakeCount", "more tests needed a rerun than failOnFlakeCount allows"),
];

/// How TestNG says that a test depends on a method or a group that is not selected. It then starts no test.
const MISSING_DEPENDENCY: [&str; 2] = [" is depending on method ", " depends on nonexistent "];

/// The totals of one execution. The line for a single class goes on with its time.
static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    let counts = r"Tests run: [0-9]+, Failures: ([0-9]+), Errors: ([0-9]+), Skipped: [0-9]+(?:, Flakes: [0-9]+)?";
    Regex::new(&format!(r"^(?:\[ERROR\] )?{counts}$")).expect("a valid pattern")
});

#[derive(Default)]
pub struct Console {
    lines: LineSplitter,
    pub seen: Seen,
}

#[derive(Default)]
pub struct Seen {
    /// The classes, or TestNG's suites, in the order in which they started.
    pub classes_started: Vec<String>,
    pub classes_ended: usize,
    pub goals_started: u64,
    /// How many tests the plugins have counted as failed.
    pub failures: usize,
    pub trouble: Vec<&'static str>,
    /// TestNG's reason for running nothing.
    pub missing_dependency: Option<String>,
    /// Maven's account of the last goal that failed.
    pub failed_goal: Option<String>,
}

impl Console {
    pub fn push(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| self.seen.line(text::clean(&encoding::decode(line)).trim_end()));
    }
}

impl Seen {
    fn line(&mut self, line: &str) {
        let information = line.strip_prefix("[INFO] ").unwrap_or(line);
        if let Some(class) = information.strip_prefix("Running ") {
            // The suffix of the reports may follow in parentheses.
            self.classes_started.push(class.split('(').next().unwrap_or(class).to_owned());
        }
        self.classes_ended += usize::from(line.contains("Tests run: ") && line.contains("Time elapsed: "));
        self.goals_started += u64::from(line.starts_with("[INFO] --- "));
        if let Some(totals) = TOTALS.captures(line) {
            let counts = [&totals[1], &totals[2]].map(|count| count.parse::<u32>().unwrap_or(0) as usize);
            self.failures += counts.iter().sum::<usize>();
        }
        let Some(error) = line.strip_prefix("[ERROR] ") else { return };
        if error.starts_with("Failed to execute goal") {
            self.failed_goal = Some(text::headline(error));
        }
        // The summary of failed tests is indented, and quotes their messages.
        if !error.starts_with(' ') {
            if MISSING_DEPENDENCY.iter().any(|words| error.contains(words)) {
                self.missing_dependency = Some(text::headline(error));
            }
            let meanings = TROUBLE.iter().filter(|(words, _)| error.contains(words)).map(|(_, meaning)| *meaning);
            let new: Vec<&str> = meanings.filter(|meaning| !self.trouble.contains(meaning)).collect();
            self.trouble.extend(new);
        }
    }
}
