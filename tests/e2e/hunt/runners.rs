//! The same kinds of flake under each runner.

use super::{AMPLE_TIME, findings, hunt, sample};
use crate::jvm::{JUNIT, JUNIT_4, Project};
use crate::support::Repo;
use serde_json::json;

#[track_caller]
fn assert_finds(repo: &Repo, expected: &[&str]) {
    let answer = hunt(repo, &[]).json();
    assert_eq!(findings(&answer), expected, "{answer:#}");
    assert_eq!((&answer["finished"], &answer["leads"]), (&json!(true), &json!([])), "{answer:#}");
}

const IN_PYTHON: [&str; 4] = [
    "test_a_victim polluted test_c_polluter",
    "test_d_once not-repeatable",
    "test_e_broken broken",
    "test_f_zoned timezone",
];

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    assert_finds(&sample("python"), &IN_PYTHON);
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    let repo = sample("python");
    repo.write(".flakelab/config.yml", "runner: {use: unittest}").commit();
    assert_finds(&repo, &IN_PYTHON);
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_does_not_load_leaves_the_hunt_unfinished() {
    let repo = Repo::new();
    repo.write("test_a.py", "import missing\ndef test_a(): pass\n").write("test_b.py", "def test_b(): pass\n").commit();
    let done = hunt(&repo, &[]);
    assert_eq!((done.code, &done.json()["tests_hunted"]), (3, &json!(1)), "{done:?}");
    assert!(done.json()["not_tried"][0].as_str().unwrap().starts_with("test_a.py could not be loaded"));
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_pollutes_as_it_loads_is_the_culprit() {
    let repo = Repo::new();
    repo.write("test_a.py", "import os\ndef test_a(): assert 'REGION' not in os.environ\n");
    repo.write("test_b.py", "import os\nos.environ['REGION'] = 'eu'\ndef test_b(): pass\n").commit();
    assert_finds(&repo, &["test_a polluted test_b.py"]);
}

#[test]
#[ignore = "needs pytest, and namespaces"]
fn a_test_that_wants_the_network_is_set_aside_and_not_called_broken() {
    let repo = Repo::new();
    // The private network has no route, so nothing is sent to this reserved address.
    repo.write("test_a.py", "import socket\ndef test_a(): socket.create_connection(('192.0.2.1', 80), 5)\n").commit();
    let answer = hunt(&repo, &[]).json();
    assert_eq!(findings(&answer), [""; 0], "{answer:#}");
    assert!(answer["not_tried"].to_string().contains("test_a.py::test_a, which failed on a private network"));
}

#[test]
#[ignore = "needs Go"]
fn go_goes_on_after_a_panic() {
    let expected =
        ["TestBroken broken", "TestOnce not-repeatable", "TestVictim polluted TestPolluter", "TestZoned timezone"];
    assert_finds(&sample("go"), &expected);
}

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    let expected = ["broken broken", "once not-repeatable", "victim polluted polluter", "zoned timezone"];
    assert_finds(&sample("rspec"), &expected);
}

#[test]
#[ignore = "needs Node, Jest, Vitest and Mocha"]
fn javascript_with_titles_that_are_filled_in() {
    let modules = std::env::var_os("FLAKELAB_TEST_NODE_MODULES").expect("source .ci/toolchains first");
    for script in ["jest", "vitest --globals", "mocha shop.test.js"] {
        let repo = sample("javascript");
        std::os::unix::fs::symlink(&modules, repo.root.join("node_modules")).unwrap();
        repo.write(".gitignore", "node_modules\n")
            .write("package.json", json!({"scripts": {"test": script}}).to_string());
        assert_finds(repo.commit(), &["broken broken", "is zoned at 5 timezone", "victim polluted polluter"]);
    }
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn maven() {
    const SHOP: &str = r#"
        static int rate = 1, opened;
        @Test public void a() { if (rate != 1) throw new AssertionError("another rate"); }
        @Test public void b() { rate = 1; }
        @Test public void c() { rate = 2; }
        @Test public void d() { if (++opened > 1) throw new AssertionError("open already"); }"#;
    for (framework, version) in [(JUNIT_4, "4.13.2"), (JUNIT, "5.14.2")] {
        let project = Project::new(framework, version, "3.5.4", "");
        let answer = project.add_class("ShopTest", SHOP).answer(&format!("hunt {AMPLE_TIME}"));
        assert_eq!(findings(&answer), ["a polluted c", "d not-repeatable"], "{answer:#}");
    }
}
