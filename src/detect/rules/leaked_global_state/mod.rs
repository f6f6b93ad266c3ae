//! Flags state of the whole process that a test changes and never puts back.
//!
//! There are too many ways to restore state to know them all, so the burden of proof is on the rule. It reports a
//! change only if it can see all that surrounds the test, and none of that could put the state back.

mod body;
mod changes;
mod restoring;
mod support_files;
mod surroundings;

pub use support_files::may_extend_suite;

use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::ScopeKind;
use crate::detect::source_file::SourceFile;
use crate::model::{Edition, Severity};
use changes::Change;

pub const RULE: Rule = Rule {
    id: "leaked-global-state",
    severity: Severity::Low,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::AsPolluter),
    example: Example {
        file: "test_region.py",
        bad: "def test_north():\n    os.environ[\"REGION\"] = \"north\"\n    assert region() == \"north\"",
        better: concat!(
            "def test_north(monkeypatch):\n",
            "    monkeypatch.setenv(\"REGION\", \"north\")\n",
            "    assert region() == \"north\"",
        ),
    },
    keywords: &[
        "setenv",
        "environ",
        "setproperty",
        "set_var",
        "process.env",
        "putenv",
        "env[",
        "env.",
        "chdir",
        "current_dir",
        "currentdirectory",
        "setdefault",
        "setout(",
        "seterr",
        "setin(",
        "setlocale",
        "timezone_set",
        "setrecursionlimit",
        "logging.disable",
    ],
    check,
};

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let changes = changes::changes_in(file);
    if changes.is_empty() || support_files::may_extend_own_tests(file.root.text()) {
        return Vec::new();
    }
    let leaking = changes.iter().filter(|change| leaks(file, change));
    leaking.map(|change| Hit { edition: change.edition, ..Hit::at(change.node) }).collect()
}

fn leaks<'a>(file: &SourceFile<'a>, change: &Change<'a>) -> bool {
    // A test may restore what its subtests change, so the outermost one is judged.
    let tests = file.scopes.around(change.node).filter(|scope| scope.kind == ScopeKind::Test);
    let Some(test) = tests.last().map(|scope| scope.node) else { return false };
    surroundings::are_plain(file, test, change.node)
        && body::is_plain(file, test, change.node)
        && !restoring::may_be_no_change(file, change)
        && !restoring::may_be_put_back(file, test, change)
}
