//! pytest at both ends of its range.

use super::{ENDS_OF_THE_RANGES, sample_in};
use crate::runners::check;
use crate::runs::{Mood, outcomes, run};

const TESTS: &str = "import pytest
RATES = {}
@pytest.mark.parametrize('size', [1, 2])
def test_sizes(size): assert size == 1
def test_no_rates(): assert not RATES
def test_loads_rates(): RATES['EUR'] = 2
";

#[test]
#[ignore = "needs the oldest and the newest Python and pytest"]
fn the_oldest_and_the_newest_give_the_same_answers() {
    for end in ENDS_OF_THE_RANGES {
        let repo = sample_in(&[], end);
        repo.write("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.md\n").write("tests/test_a.py", TESTS);
        repo.write("docs/guide.md", ">>> 1\n2\n").write("tests/test_left_out.py", "import not_installed\n");
        repo.write(".flakelab/config.yml", "run:\n  exclude: [tests/test_left_out.py]\n").commit();

        let answer = run(&repo, Mood::Passing, &[]);
        let expected = [
            "docs/guide.md::guide.md fail",
            "tests/test_a.py::test_loads_rates pass",
            "tests/test_a.py::test_no_rates pass",
            "tests/test_a.py::test_sizes[1] pass",
            "tests/test_a.py::test_sizes[2] fail",
        ];
        assert_eq!(outcomes(&answer), expected, "{end}: {answer}");
        assert_eq!(answer["complete"], true, "{end}: {answer}");
        check(&repo, "docs/guide.md::guide.md\t--runs 1\treal_failure\tExpected");
        check(&repo, "test_sizes[1]\t--runs 14\ttransient\t\"forked\":2");
        let provoke =
            |options: &[&str]| repo.run(&[&["provoke", "test_no_rates", "--runs", "1"], options].concat()).code;
        assert_eq!((provoke(&["--twice", "process"]), provoke(&["--after", "test_loads_rates"])), (0, 1), "{end}");
    }
}

#[test]
#[ignore = "needs the newest Python and pytest"]
fn an_item_of_a_plugin_can_be_rerun() {
    const COLLECTOR: &str = "import pytest
class Row(pytest.Item):
    def runtest(self): assert self.name != 'bad'
class Table(pytest.File):
    def collect(self): return [Row.from_parent(self, name=name) for name in self.path.read_text().split()]
def pytest_collect_file(parent, file_path):
    if file_path.suffix == '.yaml': return Table.from_parent(parent, path=file_path)
";
    let repo = sample_in(&[], "newest");
    repo.write("conftest.py", COLLECTOR).write("rows.yaml", "good bad").commit();
    check(&repo, "rows.yaml::good\t--runs 1\ttransient\nrows.yaml::bad\t--runs 1\treal_failure");
}
