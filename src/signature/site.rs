//! Finds the project's statements that a stack trace runs through, and checks that they are the ones that ran.

use super::code::{Code, Placed, tokens};
use super::pattern;
use super::read::{Dialect, Spot, Thrown};
use super::sources::{Sources, Version};
use crate::model::TestId;
use regex::Regex;
use std::sync::{Arc, LazyLock};

/// What a statement has in it if it can fail as an assertion.
static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i-u)assert|expect|require|verify|should|must|check|fail|fatal|error|equal|panic|throw|raise|[.]is|[.]ok")
});

/// A literal that a statement puts into its message: the start of the text that it throws, or the number that it wants.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let text =
        r#"^\s*(?:[[:word:]]+\.(?:Fatal|Error|Log)f?|panic!|throw new (?:[[:word:]]*Exception|Error))\(\s*["`']"#;
    let number = r"(?:\.toBe|\.toEqual|\.isEqualTo|\.Equal|assertEquals|assertSame)\((?:t, *)?";
    pattern(&format!(r#"{text}([^"`'%{{$\\]{{4,}})|{number}([0-9]+)[,)]"#))
});

/// One statement on the way to a failure.
pub struct Step {
    pub code: Arc<Code>,
    line: u32,
    column: Option<u32>,
}

impl Step {
    fn new(code: Arc<Code>, line: u32, column: Option<u32>) -> Option<Self> {
        let step = Self { code, line, column };
        step.locate().is_some().then_some(step)
    }

    fn locate(&self) -> Option<(&Placed, usize)> {
        match self.column {
            Some(column) => self.code.at_column(self.line, column),
            None => self.code.at_line(self.line).map(|placed| (placed, 0)),
        }
    }

    pub fn placed(&self) -> &Placed {
        self.locate().expect("a step is only made where there is a statement").0
    }

    /// Tells apart the assertions in one statement, where the trace gives a column.
    pub fn position_in_statement(&self) -> usize {
        self.locate().map_or(0, |(_, position)| position)
    }

    /// pytest hides these frames in every style of traceback but Python's own.
    fn is_hidden_by_pytest(&self) -> bool {
        let placed = self.placed();
        let Some(function) = placed.statement.scope.last() else { return false };
        let hides_it = |other: &Placed| {
            other.tokens.starts_with("__tracebackhide__=") && other.statement.scope == placed.statement.scope
        };
        function.starts_with("pytest_") || self.code.beside(placed).any(hides_it)
    }
}

/// The project's statements between the test and a failure, innermost first.
pub struct Site {
    pub steps: Vec<Step>,
    /// Those of the error that caused it.
    pub steps_of_cause: Vec<Step>,
}

impl Site {
    /// Gives `None` if the trace names none of the project's files, or if the source at hand is not what ran.
    pub fn of(thrown: &Thrown, test: &TestId, sources: &mut Sources, version: Version) -> Option<Self> {
        if thrown.frames.is_empty() || (version == Version::Lost && !thrown.quotes_its_source()) {
            return None;
        }
        sources.states(version).into_iter().find_map(|commit| {
            let mut finder = Finder { test, sources, commit, is_certain: version == Version::WorkingTree };
            let steps = finder.steps(thrown)?;
            let steps_of_cause = thrown.cause.as_ref().map_or(Some(Vec::new()), |cause| finder.steps(cause))?;
            let is_believable = finder.is_certain || could_have_thrown(steps.first()?.placed(), thrown);
            (is_believable && !steps.is_empty()).then_some(Self { steps, steps_of_cause })
        })
    }

    pub fn innermost(&self) -> &Step {
        &self.steps[0]
    }
}

struct Finder<'a> {
    test: &'a TestId,
    sources: &'a mut Sources,
    commit: Option<String>,
    /// The source is known to be what ran.
    is_certain: bool,
}

impl Finder<'_> {
    fn steps(&mut self, thrown: &Thrown) -> Option<Vec<Step>> {
        let mut steps: Vec<Step> = Vec::new();
        for spot in &thrown.frames {
            let Some(path) = self.sources.find(&spot.file, self.test.path()) else { continue };
            let code = self.sources.code(self.commit.as_deref(), &path)?;
            let line = if self.is_certain { spot.line } else { confirmed_line(&code, spot)? };
            let step = Step::new(code, line, spot.column)?;
            let is_hidden = thrown.dialect == Dialect::Python && step.is_hidden_by_pytest();
            // A recursion may be deeper at one time than at another.
            let is_repeat = steps.iter().any(|earlier| std::ptr::eq(earlier.placed(), step.placed()));
            if !is_hidden && !is_repeat {
                steps.push(step);
            }
        }
        // Reporters differ in whether they show what called the test.
        if let Some(outermost) = steps.iter().rposition(|step| is_in_test(step.placed(), self.test)) {
            steps.truncate(outermost + 1);
        }
        if thrown.dialect == Dialect::GoRace {
            steps.truncate(1);
        }
        Some(steps)
    }
}

/// Whether a statement lies in the function that the test is named after. A Go subtest may be named after a method.
pub fn is_in_test(placed: &Placed, test: &TestId) -> bool {
    let is_the_test = |name: &String| name == test.bare_name() || test.parameters().split('/').any(|part| part == name);
    placed.statement.scope.iter().any(|name| !name.is_empty() && is_the_test(name))
}

pub fn is_check(placed: &Placed) -> bool {
    CHECK.is_match(&placed.tokens)
}

/// The frame's line in this version of the file, if what the trace says about the frame fits. A line that the trace
/// quotes is found wherever it has moved to.
fn confirmed_line(code: &Code, spot: &Spot) -> Option<u32> {
    let is_in_its_function = |line: &u32| {
        let scope = code.at_line(*line).map(|placed| &placed.statement.scope);
        spot.function.is_empty() || scope.is_some_and(|scope| scope.contains(&spot.function))
    };
    let is_part_of_statement = || code.at_line(spot.line).is_some_and(|at| at.tokens.contains(&tokens(&spot.quote)));
    let fits = spot.quote.is_empty() || code.line(spot.line) == spot.quote || is_part_of_statement();
    if fits && is_in_its_function(&spot.line) {
        return Some(spot.line);
    }
    if spot.quote.is_empty() {
        return None;
    }
    let mut candidates = code.lines_that_read(&spot.quote).filter(is_in_its_function);
    candidates.next().filter(|_| candidates.next().is_none())
}

/// Whether the message can have come from this statement. It cannot if the lines have moved since the test ran.
fn could_have_thrown(placed: &Placed, thrown: &Thrown) -> bool {
    if thrown.quotes_its_source() {
        return true;
    }
    let code = &placed.statement.code;
    if let Some(literal) = LITERAL.captures(code).and_then(|found| found.get(1).or(found.get(2))) {
        let is_number = literal.as_str().bytes().all(|byte| byte.is_ascii_digit());
        // Something else in a comparison's statement may have thrown before it came to the comparison.
        return thrown.message.contains(literal.as_str().trim()) || (is_number && !thrown.is_assertion());
    }
    match thrown.dialect {
        // A helper of any name can have its failures reported at its caller's line.
        Dialect::GoLog | Dialect::Ginkgo => code.contains('(') && !code.starts_with("func ") && !code.contains(".Run("),
        _ => !thrown.is_assertion() || is_check(placed),
    }
}
