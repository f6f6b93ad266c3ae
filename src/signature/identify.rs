//! Decides what makes one failed assertion or throw the same as another.

use super::code::Placed;
use super::pattern;
use super::read::{Dialect, Thrown};
use super::site::{self, Site, Step};
use super::sources::{Sources, Version};
use super::wording::{Wording, gist};
use crate::model::signature::Fault;
use crate::model::{TestId, text};
use regex::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;

const DIGEST_LENGTH: usize = 16;
const WIDEST_STATEMENT: usize = 160;

static GO_LOG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:defer )?[[:word:].()]+\.Logf?\("));
static GO_CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.(?:Error|Fatal)f?\(|(?:assert|require)\.|(?:Expect|Eventually|Consistently)\("));

/// A Go statement that reports an error which it was handed.
static GO_RELAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[(, ](?:err[0-9]*|[[:word:]]*Err)(?:\.Error\(\))?\s*[,)]|NoError|HaveOccurred|Succeed"));

/// A statement that words an error itself.
static THROW: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"throw |new [[:word:].]*Error|(?:panic|assert[a-z_]*|unreachable|todo)!|panic\("));

/// The faults of one execution.
#[derive(Default)]
pub struct Identified {
    /// There is at least one.
    pub faults: Vec<Fault>,
    /// What they said, where they said anything.
    pub messages: Vec<String>,
}

impl Identified {
    /// Whether a report's message is about one of the faults, or there is nothing better to say.
    pub fn explains(&self, reported: &str) -> bool {
        let is_about = |message: &String| {
            let headline = text::headline(message);
            reported.contains(headline.trim_end_matches('…')) || message.contains(reported.trim_end_matches('…'))
        };
        self.messages.is_empty() || (!reported.is_empty() && self.messages.iter().any(is_about))
    }
}

pub fn faults(all_thrown: &[Thrown], test: &TestId, sources: &mut Sources, version: Version) -> Identified {
    let mut identified = Identified::default();
    let mut keys = HashSet::new();
    for thrown in all_thrown {
        // What a Go test printed stands for its failure only if nothing else does.
        if thrown.dialect == Dialect::GoSilent && !identified.faults.is_empty() {
            continue;
        }
        let site = Site::of(thrown, test, sources, version);
        if thrown.dialect == Dialect::GoLog && site.as_ref().is_some_and(is_only_a_log) {
            continue;
        }
        let is_ambiguous = site.as_ref().is_some_and(|site| hides_its_caller(thrown, site, test, sources));
        let fault = fault(thrown, site.as_ref(), test, is_ambiguous);
        if keys.insert(fault.key().to_owned()) {
            identified.faults.push(fault);
        }
        if !thrown.message.trim().is_empty() {
            identified.messages.push(thrown.summary());
        }
    }
    identified
}

fn is_only_a_log(site: &Site) -> bool {
    GO_LOG.is_match(&site.innermost().placed().statement.code)
}

/// `is_ambiguous` says that the site alone cannot tell two of the test's assertions apart.
fn fault(thrown: &Thrown, site: Option<&Site>, test: &TestId, is_ambiguous: bool) -> Fault {
    let wording = match thrown.dialect {
        Dialect::Log | Dialect::GoSilent => Wording::of_log(&thrown.message),
        _ => Wording::of(&thrown.message),
    };
    let mut fault = Fault {
        wordings: wordings(thrown, &wording, site, test),
        silent: thrown.dialect == Dialect::GoSilent,
        ..Fault::default()
    };
    if let Some(site) = site {
        let innermost = site.innermost();
        let words = if is_ambiguous {
            format!("{}\n{}", wording.words, wording.wanted)
        } else {
            words_of_site(thrown, &wording, innermost.placed())
        };
        let code: Vec<&str> = innermost.placed().statement.code.split_whitespace().collect();
        let statement = text::one_line(&format!("{}: {}", innermost.code.path, code.join(" ")));
        fault.statement = text::fit(&statement, WIDEST_STATEMENT);
        fault.sites = sites(thrown, site, &words);
    }
    fault
}

/// Two digests. They differ in how they tell a statement from others that read the same: by counting, which
/// survives edits around it, and by what comes before it, which survives the addition of another.
fn sites(thrown: &Thrown, site: &Site, words: &str) -> Vec<String> {
    let by_count = |placed: &Placed| format!("{} of {}", placed.occurrence, placed.occurrences);
    let by_lead_in = |placed: &Placed| format!("after {}", placed.lead_in);
    let ways: [&dyn Fn(&Placed) -> String; 2] = [&by_count, &by_lead_in];

    let cause = thrown.cause.as_ref().map_or("", |cause| &cause.error);
    let position = site.innermost().position_in_statement().to_string();
    let digests = ways.map(|which| {
        let describe = |step: &Step| {
            let placed = step.placed();
            format!("{}\n{}\n{}\n{}", step.code.path, placed.statement.scope.join("\n"), placed.tokens, which(placed))
        };
        let steps: Vec<String> = site.steps.iter().chain(&site.steps_of_cause).map(describe).collect();
        digest(&[&thrown.error, cause, words, &position, &steps.join("\n")])
    });
    digests.into()
}

/// What of its message belongs to a site. As a rule nothing does, so that any value in it may change. But where
/// errors have no types, one statement can pass on quite different ones, and only their words tell them apart.
fn words_of_site(thrown: &Thrown, wording: &Wording, placed: &Placed) -> String {
    let code = &placed.statement.code;
    let passes_on_an_error = match thrown.dialect {
        Dialect::GoLog | Dialect::Testify | Dialect::Ginkgo if GO_RELAY.is_match(code) => true,
        // The statement calls a helper, which may log as well as fail, and in more than one way.
        Dialect::GoLog if !GO_CHECK.is_match(code) => return gist(&wording.words),
        Dialect::GoPanic => !THROW.is_match(code) || GO_RELAY.is_match(code),
        Dialect::Rust => !THROW.is_match(code) || thrown.message.contains("on an `Err` value"),
        Dialect::JavaScript => thrown.error == "Error" && !THROW.is_match(code),
        Dialect::Other => !site::is_check(placed),
        _ => false,
    };
    if passes_on_an_error { gist(&thrown.message) } else { String::new() }
}

/// Whether the failure is in a helper that the test calls more than once, and the trace does not say from where.
fn hides_its_caller(thrown: &Thrown, site: &Site, test: &TestId, sources: &mut Sources) -> bool {
    if !matches!(thrown.dialect, Dialect::Rust | Dialect::GoLog | Dialect::Ginkgo | Dialect::GoogleTest) {
        return false;
    }
    let Some(helper) = site.innermost().placed().statement.scope.last() else { return false };
    // In C++ the scope is the function's whole head.
    let helper = helper.split('(').next().unwrap_or_default();
    let helper = helper.strip_prefix("void").unwrap_or(helper);
    let call = format!("{helper}(");
    let calls_it = |placed: &&Placed| {
        let statement = &placed.statement;
        let could_be_the_test = match thrown.dialect {
            Dialect::Rust | Dialect::GoLog => site::is_in_test(placed, test),
            _ => !statement.scope.is_empty(),
        };
        !statement.is_lambda_body && could_be_the_test && statement.code.contains(&call)
    };
    if helper.is_empty() || helper == test.bare_name() || helper.starts_with("TEST") {
        return false;
    }
    let own_file = &site.innermost().code;
    let test_file = (own_file.path != test.path()).then(|| sources.find(test.path(), test.path())).flatten();
    let test_code = test_file.and_then(|path| sources.code(None, &path));
    test_code.as_ref().unwrap_or(own_file).statements().iter().filter(calls_it).nth(1).is_some()
}

/// The digest of the words alone, and that of the words together with the lines in the test's file. The first is
/// left out where another assertion might use the same words.
fn wordings(thrown: &Thrown, wording: &Wording, site: Option<&Site>, test: &TestId) -> Vec<String> {
    let lines = lines_in_test_file(thrown, test);
    let stands_alone = match site {
        Some(site) => !thrown.is_assertion() || !has_rival(site.innermost(), wording),
        None => lines.is_empty() || !wording.is_vague(),
    };
    let alone = stands_alone.then(|| digest(&[&thrown.error, &wording.words, &wording.wanted]));
    let with_lines = (!lines.is_empty()).then(|| digest(&[&thrown.error, &wording.words, &wording.wanted, &lines]));
    alone.into_iter().chain(with_lines).collect()
}

/// Whether another assertion in the same function could fail with the same words.
fn has_rival(step: &Step, wording: &Wording) -> bool {
    let wanted = super::code::tokens(&wording.wanted);
    let wants_the_same = |other: &Placed| !wanted.is_empty() && other.tokens.contains(&wanted);
    let is_vague = wording.is_vague();
    step.code.beside(step.placed()).any(|other| site::is_check(other) && (is_vague || wants_the_same(other)))
}

/// The lines of the frames in the file that the test is named after, else the line of the innermost frame.
fn lines_in_test_file(thrown: &Thrown, test: &TestId) -> String {
    let is_in_test_file = |file: &str| {
        let stem = file.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next()).unwrap_or_default();
        test.as_str().split(['/', '\\', '.', ':', '$']).any(|part| part == stem)
    };
    let mut lines: Vec<u32> =
        thrown.frames.iter().filter(|spot| is_in_test_file(&spot.file)).map(|spot| spot.line).collect();
    if lines.is_empty() {
        lines.extend(thrown.frames.first().map(|spot| spot.line));
    }
    lines.iter().map(|line| format!("{line} ")).collect()
}

fn digest(parts: &[&str]) -> String {
    blake3::hash(parts.join("\0").as_bytes()).to_hex()[..DIGEST_LENGTH].to_owned()
}
