//! The commands that a person can type for an order of tests, or for files that are only loaded.

use crate::model::conditions::{After, Loading};
use crate::model::{Conditions, TestId};
use crate::runner::descriptor::Descriptor;
use crate::runner::python::{django, pytest, unittest};
use crate::runner::rspec;
use crate::runner::target::Target;
use std::fs;

const CLASSES: &str = "class A(TestCase): pass\nclass B(TestCase): pass\nclass C(TransactionTestCase): pass\n";
const TEST: &str = "test_b.py::A::test_x";

/// The command without its program, in a project with a virtualenv and these files.
fn command(runner: &Descriptor, files: &[(&str, &str)], test: &str, conditions: &Conditions) -> Option<String> {
    let root = tempfile::tempdir().unwrap();
    let usual = [(".venv/pyvenv.cfg", ""), (".venv/bin/pytest", ""), ("test_a.py", ""), ("test_b.py", CLASSES)];
    for (path, text) in usual.iter().chain(files) {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    let test = TestId::parse(test);
    let file_tests = vec![test.name().to_owned()];
    let target = Target { root: root.path().into(), test, line: Some(2), file_tests, ..Target::default() };
    Some((runner.new)(&target).unwrap().command_under(conditions)?[1..].join(" "))
}

fn after(tests: &[&str]) -> Conditions {
    Conditions::of(After(tests.iter().map(|test| TestId::parse(test)).collect()))
}

#[test]
fn pytest_is_kept_from_reordering_tests() {
    let command = |file| command(&pytest::DESCRIPTOR, &[file], TEST, &after(&["test_b.py::test_y"]));
    let with = |option| Some(format!("-m pytest {option} test_b.py::test_y {TEST}"));
    assert_eq!(command(("pytest.ini", "[pytest]\naddopts = -n auto\n")), with("-n0"));
    let randomly = ".venv/lib/python3.12/site-packages/pytest_randomly-3.15.0.dist-info/RECORD";
    assert_eq!(command((randomly, "")), with("--randomly-dont-reorganize"));
    assert_eq!(command(("pytest.ini", "[pytest]\naddopts = --random-order\n")), None);
}

#[test]
fn django_has_a_command_only_for_an_order_that_it_keeps() {
    let command = |tests| command(&django::DESCRIPTOR, &[("manage.py", "import django")], TEST, &after(tests));
    assert_eq!(command(&["test_b.py::B::test_y"]).unwrap(), "manage.py test test_b.B.test_y test_b.A.test_x");
    assert_eq!(command(&["test_b.py::C::test_y"]), None);
    assert_eq!(command(&["test_b.py::A::test_y", "test_b.py::B::test_y"]), None);
}

#[test]
fn files_are_loaded_in_the_order_of_the_suite() {
    let loading = |file: &str| Conditions::of(Loading(vec![file.into()]));
    let of_python = |runner| command(runner, &[], TEST, &loading("test_a.py")).unwrap();
    assert_eq!(of_python(&pytest::DESCRIPTOR), format!("-m pytest test_a.py --deselect=test_a.py {TEST}"));
    assert_eq!(of_python(&unittest::DESCRIPTOR), "-m unittest test_a test_b -k *test_b.A.test_x");
    assert_eq!(of_python(&django::DESCRIPTOR), "-m django test test_a test_b -k *test_b.A.test_x");

    let files = [("spec/a_spec.rb", ""), ("spec/b_spec.rb", "")];
    let of_rspec = command(&rspec::DESCRIPTOR, &files, "spec/a_spec.rb::Cart::adds", &loading("spec/b_spec.rb"));
    assert_eq!(of_rspec.unwrap(), "spec/a_spec.rb:2 spec/b_spec.rb[0]");
}
