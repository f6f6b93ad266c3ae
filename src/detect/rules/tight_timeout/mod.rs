//! Flags a time limit that is so short that a busy machine misses it, where missing it fails the test.

mod limit;
mod outcome;
mod signals;

use super::expected_failure::may_fail;
use super::fake_timers::find_fake_timers;
use super::polling::is_polling;
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::{Call, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Node;
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "tight-timeout",
    severity: Severity::Medium,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::CpuLoad])),
    example: Example {
        file: "test_worker.py",
        bad: "def test_finishes(worker):\n    assert worker.done.wait(timeout=0.01)",
        better: "def test_finishes(worker):\n    assert worker.done.wait(timeout=30)",
    },
    keywords: &[
        "timeout",
        "wait",
        "join(",
        "after(",
        "newtimer(",
        "milli",
        "eventually",
        "result(",
        "spinuntil",
        "atmost",
    ],
    check,
};

/// A pause of the whole process, on a loaded CI machine, can last this many seconds.
const LONGEST_TIGHT_LIMIT: f64 = 0.25;

/// Words, in lower case, in a test that is about running out of time.
const EXPIRY_WORDS: &[&str] =
    &["timeouterror", "timeoutexception", "timeout::error", "timeoutexpired", "timeoutcancellation", "timed out"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut limits: Vec<Node> =
        file.calls.iter().filter(|call| is_tight_wait(file, call)).map(|call| call.node).collect();
    if !limits.is_empty() {
        let fake_timers = find_fake_timers(file);
        limits.retain(|limit| !fake_timers.cover(*limit));
    }
    for scope in file.scopes.iter().filter(|scope| matches!(scope.kind, ScopeKind::Test | ScopeKind::Group)) {
        let tight = limit::of_whole_test(file, scope).filter(|limit| is_tight(limit.seconds));
        limits.extend(tight.map(|limit| limit.node));
    }
    limits.into_iter().map(Hit::at).collect()
}

/// A limit of zero does not wait at all. It only looks.
fn is_tight(seconds: f64) -> bool {
    seconds > 0.0 && seconds <= LONGEST_TIGHT_LIMIT
}

fn is_tight_wait<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let known = file.language.known_names();
    let has_tight_limit = || limit::of_call(file, call).is_some_and(is_tight);
    if call.matches(known.timers) {
        return has_tight_limit() && outcome::timer_fails_test(file, call) && !signals::is_already_over(file, call);
    }
    let expiry_fails_test = if call.matches(known.limit_setters) {
        has_tight_limit()
            && !may_be_meant_to_expire(file, call.node)
            && !is_in_test_of_failure(file, call.node)
            && is_put_to_use(file, call)
    } else if call.matches(known.failing_waits) {
        has_tight_limit() && !may_be_meant_to_expire(file, call.node) && !outcome::is_kept_for_later(file, call)
    } else {
        call.matches(known.reporting_waits)
            && has_tight_limit()
            && outcome::must_succeed(file, call)
            && !is_uncontended(file, call)
    };
    expiry_fails_test
        && !may_fail(file, call.node)
        && !is_polling(file, call.node)
        && !is_retried_or_mocked(file, call)
        && !signals::is_already_over(file, call)
}

/// A limit that is set ahead runs out in some later call, so a failure that is expected anywhere may be its doing.
fn is_in_test_of_failure<'a>(file: &SourceFile<'a>, limit: Node<'a>) -> bool {
    let Some(test) = file.scopes.test_of(limit) else { return true };
    let mut later_calls = file.calls.within(test.node).filter(|call| limit.precedes(call.node));
    test.node.mentions_any(&["deadline", "done()", "cancel_", "err == nil"])
        || later_calls
            .any(|call| may_fail(file, call.node) || call.matches(&["assert.Error*", "require.Error*", "errors.Is"]))
}

/// A limit that is set ahead fails nothing by itself. The test must go on to wait under it.
fn is_put_to_use<'a>(file: &SourceFile<'a>, setter: &Call<'a>) -> bool {
    let Some(test) = file.scopes.test_of(setter.node).map(|test| test.node) else { return false };
    // A double answers at once, and pays no heed to the limit.
    if test.mentions_any(&["mock", "fake", "stub"]) {
        return false;
    }
    match setter.name() {
        // A closure may read until its context ends, and take that error for the end of its input.
        "WithTimeout" => {
            let is_in_closure = setter
                .node
                .enclosing_function()
                .is_some_and(|function| function != test && function.passed_to().is_none());
            !is_in_closure && test.mentions_any(&["err != nil", "noerror("])
        }
        "settimeout" | "setSoTimeout" => {
            test.mentions_any(&["recv", "receive(", "read(", "readline(", "accept(", "connect("])
        }
        _ => true,
    }
}

/// A lock or a permit is had at once, unless some other thread may hold it.
fn is_uncontended<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let is_alone = |test: Node| !test.mentions_any(&["thread", "executor", "async", "submit"]);
    wait.matches(&["*.tryAcquire", "*.tryLock", "*.acquire"])
        && file.scopes.test_of(wait.node).is_none_or(|test| is_alone(test.node))
}

fn is_retried_or_mocked<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let retrier = wait.node.enclosing_function().and_then(|callback| file.calls.receiving(callback));
    let retrier = retrier.filter(|call| file.scopes.at(call.node).is_none());
    let retries = |call: &Call| {
        ["eventually", "retry", "until", "withtimeout"].iter().any(|word| call.path.to_lowercase().contains(word))
    };
    let is_set_up = |call: &Call| call.matches(file.language.known_names().mocks);
    retrier.is_some_and(retries) || file.calls.receiving(wait.node).is_some_and(is_set_up)
}

/// The callers of a helper are out of sight, and may be waiting for it to run out.
fn may_be_meant_to_expire<'a>(file: &SourceFile<'a>, wait: Node<'a>) -> bool {
    let Some(test) = file.scopes.test_of(wait) else {
        return wait.enclosing_function().is_some_and(|helper| helper.function_name().is_some());
    };
    // A Java method lists the exceptions that it may throw before its body.
    let body = test.node.field("body").unwrap_or(test.node);
    let name = test.name.to_lowercase().replace(['_', ' '], "");
    let name_has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_named_for_it =
        name_has_any(&["timeout", "timesout", "timedout", "error"]) && !name_has_any(&["within", "before"]);
    is_named_for_it || body.mentions_any(EXPIRY_WORDS)
}
