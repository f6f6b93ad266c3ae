//! A variable or property of the whole process that a test sets and never puts back.

use super::{Example, Hit, Options, Rule};
use crate::detect::lang::ScopeKind;
use crate::detect::tree::{Node, Role};
use crate::detect::unit::Unit;
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "leaked-global-state",
    severity: Severity::Low,
    by_default: false,
    tokens: &["setenv", "environ", "setproperty", "set_var", "process.env", "putenv", "env["],
    example: Example {
        file: "test_region.py",
        bad: "def test_north():\n    os.environ[\"REGION\"] = \"north\"\n    assert region() == \"north\"",
        better: "def test_north(monkeypatch):\n    monkeypatch.setenv(\"REGION\", \"north\")\n    assert region() == \"north\"",
    },
    check,
};

/// Signs that the whole environment is saved and put back.
const RESTORERS: [&str; 12] = [
    "patch.dict",
    "Clearenv",
    "os.Environ()",
    "environ.clear",
    "environ.copy",
    "process.env =",
    "unstubAllEnvs",
    "setProperties",
    "RestoreSystemProperties",
    "ENV.replace",
    "ClimateControl",
    "backupGlobals",
];

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    if RESTORERS.iter().any(|sign| unit.root.text().contains(sign)) {
        return Vec::new();
    }
    let words = unit.language.words;
    let calls = unit
        .calls
        .iter()
        .filter(|call| call.is(words.global_writes))
        .filter_map(|call| Some((call.node, call.node.arguments().next()?)));
    let assignments = unit.root.subtree().filter(|it| it.is(Role::Assign)).filter_map(|assignment| {
        let target = assignment.first()?;
        Some((assignment, target.children().last()?))
            .filter(|_| target.first().is_some_and(|table| words.global_tables.contains(&table.text())))
    });
    calls.chain(assignments).filter(|&(write, key)| leaks(unit, write, key)).map(|(write, _)| write.into()).collect()
}

fn leaks<'a>(unit: &Unit<'a>, write: Node<'a>, key: Node<'a>) -> bool {
    let Some(test) = unit.test_around(write).filter(|_| key.is(Role::Text) || key.is(Role::Name)) else { return false };
    let name = |node: Node<'a>| {
        if node.is(Role::Text) { node.unquoted().split('=').next().unwrap_or_default() } else { node.text() }
    };
    let is_cleanup = |node: Node<'a>| {
        let mut around = node.ancestors().take_while(|it| *it != test.node);
        around.any(|it| {
            ["defer", "finally", "ensure"].iter().any(|word| it.kind().contains(word))
                || unit.call(it).is_some_and(|call| call.name().contains("Cleanup"))
        })
    };
    // Any other use of the key may be what restores it: later in the test, in its cleanup, or outside the tests.
    let restores = |other: Node<'a>| match unit.scopes_around(other).next() {
        Some(scope) if scope.node == test.node => {
            is_cleanup(other)
                || (other.index > key.index && !is_read(other))
                || (other.index < key.index && is_read(other))
        }
        Some(scope) => scope.kind != ScopeKind::Test,
        None => other.function().is_some(),
    };
    let mut uses = unit.root.subtree().filter(|it| it.role() == key.role() && *it != key && name(*it) == name(key));
    let is_first =
        !test.node.subtree().any(|it| it.index < key.index && it.role() == key.role() && name(it) == name(key));
    is_first && !is_cleanup(write) && !uses.any(restores)
}

fn is_read(key: Node) -> bool {
    key.ancestors().take(3).any(|it| {
        ["get", "assert", "expect"]
            .iter()
            .any(|word| it.text().lines().next().is_some_and(|line| line.to_lowercase().contains(word)))
    })
}
