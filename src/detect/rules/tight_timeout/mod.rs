//! Flags a time limit that is so short that a busy machine misses it, where missing it fails the test.

mod limit;
mod outcome;
mod signals;
mod started_work;

use super::expected_failure::may_fail;
use super::fake_timers::find_fake_timers;
use super::polling::is_polling;
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::{Call, Patterns, ScopeKind};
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
        bad: "def test_finishes(worker):\n    worker.start()\n    assert worker.done.wait(timeout=0.01)",
        better: "def test_finishes(worker):\n    worker.start()\n    assert worker.done.wait(timeout=30)",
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

/// The calls that a socket's limit holds for.
const SOCKET_WAITS: Patterns = &["*.recv", "*.recvfrom", "*.receive", "*.read", "*.readLine", "*.readline", "*.accept"];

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
    let Some(kind) = WaitKind::of(file, call) else { return false };
    limit::of_call(file, call).is_some_and(is_tight)
        && expiry_fails_test(file, call, kind)
        && takes_time(file, call, kind)
}

/// Which of a language's lists a wait is in. `KnownNames` describes them.
#[derive(Clone, Copy)]
enum WaitKind {
    Timer,
    LimitSetter,
    Slow,
    Failing,
    Reporting,
}

impl WaitKind {
    fn of(file: &SourceFile, call: &Call) -> Option<Self> {
        let known = file.language.known_names();
        let lists = [
            (known.timers, Self::Timer),
            (known.limit_setters, Self::LimitSetter),
            (known.slow_waits, Self::Slow),
            (known.failing_waits, Self::Failing),
            (known.reporting_waits, Self::Reporting),
        ];
        lists.into_iter().find(|(patterns, _)| call.matches(patterns)).map(|(_, kind)| kind)
    }
}

fn expiry_fails_test<'a>(file: &SourceFile<'a>, wait: &Call<'a>, kind: WaitKind) -> bool {
    let must_end_in_time = match kind {
        // A timer's own code fails the test, whatever is around it.
        WaitKind::Timer => return outcome::timer_fails_test(file, wait),
        WaitKind::LimitSetter => !may_be_meant_to_expire(file, wait.node) && !is_in_test_of_failure(file, wait.node),
        WaitKind::Slow | WaitKind::Failing => {
            !may_be_meant_to_expire(file, wait.node) && !outcome::is_kept_for_later(file, wait)
        }
        WaitKind::Reporting => outcome::must_succeed(file, wait),
    };
    must_end_in_time && !may_fail(file, wait.node) && !is_polling(file, wait.node) && !is_retried_or_mocked(file, wait)
}

/// Whether there is anything left to wait for. A wait that is over before it begins meets any limit.
fn takes_time<'a>(file: &SourceFile<'a>, wait: &Call<'a>, kind: WaitKind) -> bool {
    let has_work_ahead = match kind {
        WaitKind::Timer => file.language.is_javascript() || started_work::feeds_select_of(file, wait),
        WaitKind::LimitSetter => is_put_to_use(file, wait),
        WaitKind::Slow => true,
        WaitKind::Failing | WaitKind::Reporting => started_work::is_running_at(file, wait),
    };
    has_work_ahead && !signals::is_already_over(file, wait)
}

/// A limit that is set ahead runs out in some later call, so a failure that is expected anywhere may be its doing.
fn is_in_test_of_failure<'a>(file: &SourceFile<'a>, limit: Node<'a>) -> bool {
    let Some(test) = file.scopes.test_of(limit) else { return true };
    let mut later_calls = file.calls.within(test.node).filter(|call| limit.precedes(call.node));
    test.node.mentions_any(&["deadline", "done()", "cancel_"]) || later_calls.any(|call| may_fail(file, call.node))
}

/// A limit that is set ahead fails nothing by itself. The test must go on to wait under it.
fn is_put_to_use<'a>(file: &SourceFile<'a>, setter: &Call<'a>) -> bool {
    let Some(test) = file.scopes.test_of(setter.node).map(|test| test.node) else { return false };
    // A double answers at once, and pays no heed to the limit.
    if test.mentions_any(&["mock", "fake", "stub"]) {
        return false;
    }
    let is_on_socket = matches!(setter.name(), "settimeout" | "setSoTimeout");
    let mut later_calls = file.calls.within(test).filter(|call| setter.node.precedes(call.node));
    !is_on_socket || later_calls.any(|call| call.matches(SOCKET_WAITS))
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
