//! A quarantined failure under the real Make and the real tox, which hide the exit codes of their steps.

use super::Mood;
use super::own_command::{assert_green, assert_unknown, run, shop_with_flake};

const MAKEFILE: &str = "\
RUN = ./pytest
CHECKS = lint unit
lint:
\t@test -z \"$(BAD)\"
unit: # the tests
\t@echo testing
# a comment
\t$(RUN) \\
\t  report.xml
\t@echo done
lint-first: $(CHECKS)
lint-last: unit lint
two-steps:
\t./pytest
\t./pytest other.xml cart
ignoring:
\t-./pytest
\ttest -e missing
interrupted:
\t./pytest; exit 2
nested:
\t$(MAKE) unit
nested-lint-last:
\t$(MAKE) lint-last
";

#[test]
#[ignore = "needs Make"]
fn make_is_green_only_if_the_tests_were_all_that_failed_and_nothing_was_left() {
    let repo = shop_with_flake();
    repo.write("Makefile", MAKEFILE);
    let make = |mood, goals: &str| {
        // A test that failed in every run would have stopped passing, which no quarantine covers.
        assert_green(&run(&repo, Mood::Passing, "report.xml", "make unit"));
        run(&repo, mood, "report.xml", &format!("make {goals}"))
    };
    for goals in ["unit", "lint-first", "-k lint-last", "nested", "-s -C . lint unit"] {
        assert_green(&make(Mood::Late, goals));
    }
    for (goals, words) in [
        ("lint-last", "stopped before `test -z"),
        ("unit lint", "stopped before `test -z"),
        ("nested-lint-last", "stopped before `test -z"),
        ("-k lint-first BAD=1", "2 steps failed"),
        ("two-steps", "stopped before `./pytest other.xml cart`"),
        ("ignoring", "`test -e missing`, which comes after the tests"),
        ("interrupted", "Error 2"),
    ] {
        assert_unknown(&make(Mood::Late, goals), words);
    }
    assert_unknown(&make(Mood::Passing, "lint-last BAD=1"), "no test in its reports failed");
}

const TOX_INI: &str = "\
[tox]
no_package = true
[testenv]
allowlist_externals = *
pass_env = MOOD
commands =
    ./pytest
    typed: sh -c 'exit 0'
[testenv:lint]
commands = true
[testenv:broken]
commands = false
";

#[test]
#[ignore = "needs tox"]
fn tox_is_green_only_if_the_tests_were_all_that_failed_and_nothing_was_left() {
    let repo = shop_with_flake();
    repo.write("tox.ini", TOX_INI).write(".gitignore", ".tox\n");
    let tox = |mood, environments: &str| run(&repo, mood, "report.xml", &format!("tox -e {environments}"));
    assert_green(&tox(Mood::Passing, "py"));
    assert_green(&tox(Mood::Late, "py"));
    assert_green(&tox(Mood::Late, "py,lint"));
    assert_unknown(&tox(Mood::Late, "py,broken"), "2 steps failed");
    assert_unknown(&tox(Mood::Late, "py-typed"), "comes after the tests");
}
