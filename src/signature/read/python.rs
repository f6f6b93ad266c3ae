//! pytest's tracebacks in every `--tb` style, and Python's own.

use super::{ASSERTION, Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

const TRACEBACK: &str = "Traceback (most recent call last):";
const LINKS: [&str; 2] = ["The above exception was the direct cause of", "During handling of the above exception"];

/// What follows this is the test's output, in which any traceback was only logged.
static END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:-+ Captured .* -+|=+ (?:short test summary info|warnings summary) =+)$"));

/// A frame in Python's own style, and one in pytest's short style. The next line quotes the source.
static NATIVE_FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^ *File "(?<file>.+)", line (?<line>[0-9]+), in (?<function>.+)$"#));
static SHORT_FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<file>\S.*\.py):(?<line>[0-9]+): in (?<function>\S+)$"));

/// A frame in pytest's long style. It comes after its source, in which `>` marks the line.
static LONG_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?<file>\S.*\.py):(?<line>[0-9]+): ?[[:word:]]*$"));

static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?<type>[[:word:].<>]+)(?:: (?<message>.*))?$"));

/// The margin in which Python draws a group of exceptions.
static GROUP_MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *[|+] (?:Exception Group )?"));

#[derive(Default)]
struct Reader {
    finished: Vec<Thrown>,
    /// The first exception in the chain that is being read.
    root_cause: Option<Thrown>,
    /// Outermost first.
    frames: Vec<Spot>,
    /// The line that names the exception.
    error: Option<String>,
    marked_line: String,
    is_native: bool,
    awaits_quote: bool,
}

pub fn read(text: &str) -> Vec<Thrown> {
    let has_group = text.contains("+ Exception Group Traceback");
    let mut reader = Reader::default();
    for line in text.lines().take_while(|line| !END.is_match(line)) {
        let margin = GROUP_MARGIN.find(line).filter(|_| has_group).map_or(0, |margin| margin.end());
        reader.line(&line[margin..]);
    }
    reader.finish_chain();
    reader.finished
}

impl Reader {
    fn line(&mut self, line: &str) {
        let awaited_quote = std::mem::take(&mut self.awaits_quote);
        if line == TRACEBACK {
            self.finish_chain();
            self.is_native = true;
        } else if LINKS.iter().any(|link| line.starts_with(link)) {
            let cause = self.take_exception();
            self.root_cause = self.root_cause.take().or(cause);
        } else if !self.is_native && line.starts_with("E  ") {
            self.error.get_or_insert_with(|| line[1..].trim().into());
        } else if let Some(found) = if self.is_native { &NATIVE_FRAME } else { &SHORT_FRAME }.captures(line) {
            // Names such as `<lambda>` and `<module>` are not in the source.
            let function = Some(&found["function"]).filter(|name| !name.starts_with('<')).unwrap_or_default();
            self.frames.push(Spot { function: function.into(), ..Spot::of(&found) });
            self.awaits_quote = true;
        } else if let Some(frame) = self.frames.last_mut().filter(|_| awaited_quote && line.starts_with(' ')) {
            frame.quote = line.trim().into();
        } else if self.is_native {
            if !line.is_empty() && !line.starts_with(' ') {
                self.error.get_or_insert_with(|| line.into());
            }
        } else if let Some(marked) = line.strip_prefix('>') {
            self.marked_line = marked.trim().into();
        } else if let Some(found) = LONG_FRAME.captures(line) {
            self.frames.push(Spot { quote: std::mem::take(&mut self.marked_line), ..Spot::of(&found) });
        }
    }

    fn finish_chain(&mut self) {
        if let Some(thrown) = self.take_exception() {
            self.finished.push(Thrown { cause: self.root_cause.take().map(Box::new), ..thrown });
        }
    }

    /// Only the first line of a message counts, since how much more pytest explains depends on its options.
    fn take_exception(&mut self) -> Option<Thrown> {
        self.is_native = false;
        let frames = self.frames.drain(..).rev().collect();
        let line = self.error.take()?;
        let thrown = match ERROR.captures(&line) {
            Some(found) => {
                Thrown::new(Dialect::Python, &found["type"], found.name("message").map_or("", |text| text.as_str()))
            }
            None if line.starts_with("assert ") => Thrown::new(Dialect::Python, ASSERTION, &line),
            None => Thrown::new(Dialect::Python, "", &line),
        };
        Some(Thrown { frames, ..thrown })
    }
}
