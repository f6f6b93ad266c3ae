//! unittest, live.

use super::{CASE, ENDS_OF_THE_RANGES, NAMES_UNITTEST, sample_in};
use crate::runners::{check_sample, sample};
use crate::runs::{Mood, all_ids, assert_shards_agree, outcomes, own_run, run, signatures};
use crate::support::Repo;

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn reruns() {
    for end in ENDS_OF_THE_RANGES {
        check_sample(&sample_in(&["plain-unittest"], end));
    }
}

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn a_whole_run_accounts_for_every_test_and_error() {
    for end in ENDS_OF_THE_RANGES {
        let answer = run(&sample_in(&["plain-unittest"], end), Mood::Passing, &[]);
        let outcomes = outcomes(&answer);
        for expected in [
            "tests/test_traps.py::NoServer::test_asks fail",
            "tests/test_traps.py::Traps::test_exits fatal",
            "tests/test_traps.py::Traps::test_known_bug skip",
            "tests/test_traps.py::Traps::test_ships skip",
            "tests/test_traps.py::Traps::test_sizes fail",
            "tests/test_wrapped.py::Wrapped::test_shop_is_open pass",
            "tests/till.py::till.total pass",
        ] {
            assert!(outcomes.iter().any(|outcome| outcome == expected), "{end}: no {expected} in {outcomes:#?}");
        }
        assert_eq!(outcomes.len(), 19, "{end}: {outcomes:#?}");
        let gaps = answer["gaps"].to_string();
        assert!(gaps.contains("not_installed") && gaps.contains("cannot tidy up"), "{end}: {gaps}");
    }
}

#[test]
#[ignore = "needs the newest Python"]
fn conditions_act_inside_the_process() {
    let repo = sample_in(&["plain-unittest"], "newest");
    let provoke =
        |arguments: &str| repo.run(&format!("provoke --runs 1 {arguments}").split(' ').collect::<Vec<_>>()).code;
    assert_eq!(provoke("test_leaves_a_rate --twice process"), 1);
    assert_eq!(provoke("test_leaves_a_rate --after test_loads_rates"), 1);
    assert_eq!(provoke("test_needs_rates --after test_loads_rates"), 0);
    // These seeds draw 0.10 and 0.95 after the draw at import.
    assert_eq!([provoke("test_coin --random-seed 4"), provoke("test_coin --random-seed 2")], [0, 1]);
}

fn project() -> Repo {
    let repo = sample(&[]);
    repo.write(".gitignore", "out\n__pycache__\n").write(NAMES_UNITTEST.0, NAMES_UNITTEST.1);
    repo
}

#[test]
#[ignore = "needs Python"]
fn folders_that_are_no_packages_are_each_discovered_and_shards_add_up() {
    let repo = project();
    repo.write("Makefile", "test:\n\tpython -m unittest $(TESTS)\n");
    repo.write("test_a.py", CASE).write("unit/test_a.py", CASE);
    repo.write("unit/b_test.py", CASE).commit();
    let expected = ["test_a.py", "unit/b_test.py", "unit/test_a.py"].map(|file| format!("{file}::CartTest::test_adds"));
    assert_eq!(all_ids(&run(&repo, Mood::Passing, &[])), expected);
    assert_eq!(all_ids(&assert_shards_agree(&repo, Mood::Passing)), expected);
}

#[test]
#[ignore = "needs unittest-xml-reporting"]
fn ids_and_signatures_are_those_of_xmlrunners_report() {
    const TESTS: &str = "import unittest
class Base:
    def test_inherited(self): {}['price']
class CartTest(Base, unittest.TestCase):
    def test_adds(self): pass
    def test_totals(self): self.assertEqual(1, 2)
    def test_sizes(self):
        for size in (1, 2, 3):
            with self.subTest('a.b', size=size):
                self.assertEqual(6 // (3 - size), 3)
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_mended(self): pass
";
    let repo = project();
    repo.write("shop/__init__.py", "").write("shop/tests.py", TESTS).commit();
    let ours = run(&repo, Mood::Passing, &[]);
    let reported = own_run(&repo, Mood::Passing, "python3 -m xmlrunner --output-file out/report");
    assert_eq!(outcomes(&ours).len(), 6);
    assert_eq!(outcomes(&ours), outcomes(&reported));
    assert_eq!(signatures(&ours), signatures(&reported));
}
