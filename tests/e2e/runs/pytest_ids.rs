//! A pytest test has one ID and the same attempts, whether flakelab runs it or reads its report.

use super::{Mood, outcomes, own_run, run};
use crate::support::Repo;

const PYTEST: &str = "pytest --junitxml=out/report";

fn project(options: &str) -> Repo {
    let repo = Repo::new();
    repo.write("pytest.ini", format!("[pytest]\naddopts = {options}\n"));
    repo.write(".gitignore", "out\n__pycache__\n").commit();
    repo
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_is_known_by_its_file() {
    let repo = project("--doctest-modules --doctest-glob=*.rst");
    repo.write("docs/guide.rst", ">>> 1\n1\n");
    repo.write("src/shop/__init__.py", "'''\n>>> 1\n1\n'''\n");
    repo.write("src/shop/cart.py", "def total():\n    '''\n    >>> total()\n    '''\n");
    let expected =
        ["docs/guide.rst::guide.rst pass", "src/shop/__init__.py::shop pass", "src/shop/cart.py::shop.cart.total pass"];
    assert_eq!(outcomes(&run(&repo, Mood::Passing, &[])), expected);
    assert_eq!(outcomes(&own_run(&repo, Mood::Passing, PYTEST)), expected);
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_skips_itself_is_listed_once() {
    let repo = project("--doctest-modules");
    repo.write("test_a.py", "import pytest\npytest.importorskip('nothing')\n");
    assert_eq!(outcomes(&run(&repo, Mood::Passing, &[])), ["test_a.py::(module) skip"]);
}

/// Two tests on two workers, each of which ends an execution only when the other has begun as many.
const IN_STEP: &str = "import os, pytest
@pytest.mark.parametrize('own, other', ['ab', 'ba'])
def test_broken(own, other):
    with open('out/' + own, 'a') as file: file.write('.')
    while not os.path.exists('out/' + other) or os.path.getsize('out/' + other) < os.path.getsize('out/' + own): pass
    assert False
";

#[test]
#[ignore = "needs pytest, pytest-xdist and pytest-rerunfailures"]
fn retried_failures_on_two_workers_are_no_passes() {
    let repo = project("-n 2 --reruns 2");
    repo.write("test_a.py", IN_STEP);
    let expected = ["test_a.py::test_broken[a-b] fail fail fail", "test_a.py::test_broken[b-a] fail fail fail"];
    assert_eq!(outcomes(&own_run(&repo, Mood::Passing, PYTEST)), expected);
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn a_pass_on_each_worker_is_no_retry() {
    let repo = project("-n 2 --dist each");
    repo.write("test_a.py", "def test_a(): pass\n");
    assert_eq!(outcomes(&own_run(&repo, Mood::Passing, PYTEST)), ["test_a.py::test_a pass pass"]);
}
