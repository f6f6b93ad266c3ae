//! `blame` on real histories. The tests here fail always or never, and the simulation covers chance.

use crate::support::{Done, Repo, Team};
use serde_json::{Value, json};

fn head(repo: &Repo) -> String {
    repo.git(&["rev-parse", "HEAD"]).trim().into()
}

/// Commits a file, and returns the commit.
fn commit(repo: &Repo, path: &str, content: &str) -> String {
    head(repo.write(path, content).commit())
}

fn commit_notes(repo: &Repo, count: usize) {
    for _ in 0..count {
        commit(repo, "notes.txt", &head(repo));
    }
}

fn blame(repo: &Repo, test: &str, options: &[&str]) -> Done {
    repo.run(&[&["blame", test, "--budget=1h", "--format=json"], options].concat())
}

#[track_caller]
fn assert_blames(done: &Done, commit: &str) {
    let answer = done.json();
    assert_eq!(
        (done.code, &answer["result"], &answer["commit"]),
        (1, &json!("introduced"), &json!(commit)),
        "{answer:#}"
    );
}

fn skipped(answer: &Value) -> Vec<&str> {
    answer["skipped"].as_array().unwrap().iter().map(|revision| revision["commit"].as_str().unwrap()).collect()
}

/// A repository whose test `t.sh::it` fails while `stock` is not `full`. It also needs an ignored file.
fn shop() -> Repo {
    let repo =
        Repo::with_script("source .env || exit 9\ngrep -q full stock || { echo 'Error: out of stock'; exit 1; }");
    repo.write(".gitignore", ".env\n").write(".env", "").write("stock", "full").commit();
    repo
}

#[test]
fn it_names_the_commit_clears_later_work_and_leaves_the_checkout_alone() {
    let repo = shop();
    let base = head(&repo);
    commit_notes(&repo, 3);
    let culprit = commit(&repo, "stock", "empty");
    commit_notes(&repo, 4);
    repo.write("notes.txt", "a draft");
    let state =
        || [&["status", "--porcelain", "--ignored"][..], &["reflog"], &["worktree", "list"]].map(|args| repo.git(args));
    let before = state();

    assert_blames(&blame(&repo, "t.sh::it", &["--base", &base]), &culprit);
    let later = blame(&repo, "t.sh::it", &["--base=HEAD~2"]);
    assert_eq!(
        (later.code, &later.json()["result"], &later.json()["commit"]),
        (0, &json!("already_there"), &Value::Null)
    );
    assert!(state() == before && repo.temp_is_empty());

    let history = &repo.json(&["history", "t.sh::it"])["tests"][0];
    assert_eq!((&history["blame"]["commit"], &history["fails"]), (&json!(culprit), &json!(0)));
}

#[test]
fn uncommitted_work_is_a_candidate_too() {
    let repo = shop();
    repo.git(&["checkout", "-qb", "feature"]);
    commit_notes(&repo, 2);
    std::fs::remove_file(repo.root.join("stock")).unwrap();
    let answer = blame(&repo, "t.sh::it", &[]).json();
    assert_eq!(
        [&answer["result"], &answer["commit"], &answer["uncommitted"]],
        [&json!("introduced"), &Value::Null, &json!(true)]
    );
    assert_eq!(answer["commits"], 3);
}

#[test]
fn on_the_default_branch_it_looks_back_and_into_merges() {
    let repo = shop();
    commit_notes(&repo, 31);
    repo.git(&["checkout", "-qb", "feature"]);
    let culprit = commit(&repo, "stock", "empty");
    commit(&repo, "other", "");
    repo.git(&["checkout", "-q", "main"]);
    commit_notes(&repo, 2);
    repo.git(&["merge", "-q", "--no-edit", "feature"]);
    assert_blames(&blame(&repo, "t.sh::it", &[]), &culprit);
}

#[test]
fn a_sound_test_is_not_reproduced_and_a_short_budget_shows_nothing() {
    let repo = shop();
    commit_notes(&repo, 1);
    let sound = blame(&repo, "t.sh::it", &["--base=HEAD~1"]);
    assert_eq!((sound.code, &sound.json()["result"]), (0, &json!("not_reproduced")));
    assert!(sound.json()["here"]["passes"].as_u64().unwrap() >= 299);
    let hurried = repo.run(&["blame", "t.sh::it", "--base=HEAD~1", "--budget=0.001"]);
    assert!(hurried.code == 3 && hurried.stdout.contains("--budget"), "{hurried:?}");
    repo.run(&["blame", "t.sh::it", "--base=nowhere"]).assert_refused(&["unknown revision `nowhere`"]);
}

#[test]
fn a_test_that_needs_an_ignored_folder_is_not_called_an_old_failure() {
    let repo = Repo::with_script("test -e data/rates");
    repo.write(".gitignore", "data/\n").write("data/rates", "").commit();
    commit_notes(&repo, 1);
    assert_eq!(repo.run(&["rerun", "t.sh::it", "--runs=1"]).code, 0);
    let done = blame(&repo, "t.sh::it", &["--base=HEAD~1"]);
    assert!(done.code == 3 && done.stdout.contains("git ignores"), "{done:?}");
}

const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

fn crate_with(source: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", MANIFEST).write(".gitignore", "target\nCargo.lock\n").write("src/lib.rs", source).commit();
    repo
}

#[test]
fn commits_that_do_not_build_or_lack_the_test_are_skipped_and_named() {
    let source =
        |rate: &str| format!("const RATE: u32 = {rate};\n#[test]\nfn adds() {{\n    assert_eq!(RATE, 7);\n}}\n");
    let repo = crate_with(&source("7"));
    let base = head(&repo);
    let unbuildable = commit(&repo, "src/lib.rs", &source("oops"));
    let without_test = commit(&repo, "src/lib.rs", "");
    let culprit = commit(&repo, "src/lib.rs", &source("8"));
    commit_notes(&repo, 1);

    let answer = blame(&repo, "adds", &["--base", &base]).json();
    assert_eq!(
        (&answer["result"], &answer["commit"], &answer["uncommitted"]),
        (&json!("introduced"), &Value::Null, &json!(false))
    );
    assert_eq!(skipped(&answer), [&unbuildable, &without_test]);
    assert_eq!(answer["suspects"].as_array().unwrap().len(), 2, "{answer:#}");

    assert_blames(&blame(&repo, "adds", &["--base", &without_test]), &culprit);
    let from_unbuildable = blame(&repo, "adds", &["--base", &unbuildable]);
    assert!(from_unbuildable.code == 3 && from_unbuildable.stdout.contains("the build failed"), "{from_unbuildable:?}");
    assert!(!repo.root.join("target").exists());
}

#[test]
fn under_its_known_trigger_it_finds_the_commit_that_added_the_polluter() {
    let victim = "use std::sync::atomic::{AtomicU32, Ordering::SeqCst};\nstatic RATE: AtomicU32 = AtomicU32::new(7);\n\
        #[test]\nfn victim() {\n    assert_eq!(RATE.load(SeqCst), 7);\n}\n";
    let repo = crate_with(victim);
    let base = head(&repo);
    commit_notes(&repo, 1);
    let culprit =
        commit(&repo, "src/lib.rs", &format!("{victim}#[test]\nfn polluter() {{\n    RATE.store(8, SeqCst);\n}}\n"));
    // The commits before this one word the failure in another way.
    let reworded = "assert!(RATE.load(SeqCst) < 8, \"too high\");";
    commit(&repo, "src/lib.rs", &repo.read("src/lib.rs").replace("assert_eq!(RATE.load(SeqCst), 7);", reworded));
    assert_eq!(repo.run(&["provoke", "victim", "--after=polluter"]).code, 1);
    let done = blame(&repo, "victim", &["--base", &base]);
    assert_blames(&done, &culprit);
    assert_eq!(done.json()["trigger"]["after"], json!(["src/lib.rs::polluter"]));
}

#[test]
fn a_victim_is_not_cleared_by_passing_alone_when_the_base_fails_in_another_way() {
    let source = |victim: &str| {
        format!(
            "use std::sync::atomic::{{AtomicU32, Ordering::SeqCst}};\nstatic RATE: AtomicU32 = AtomicU32::new(7);\n\
            #[test]\nfn victim() {{\n    {victim};\n}}\n#[test]\nfn polluter() {{\n    RATE.store(8, SeqCst);\n}}\n"
        )
    };
    let repo = crate_with(&source("todo!()"));
    commit(&repo, "src/lib.rs", &source("assert_eq!(RATE.load(SeqCst), 7)"));
    assert_eq!(repo.run(&["provoke", "victim", "--after=polluter"]).code, 1);
    let done = blame(&repo, "victim", &["--base=HEAD~1"]);
    assert!(done.code == 3 && done.stdout.contains("--base names another"), "{done:?}");
}

#[test]
#[ignore = "needs pytest"]
fn each_commit_imports_its_own_package_though_the_working_trees_is_installed_and_the_test_has_moved() {
    let repo = Repo::new();
    repo.write("pyproject.toml", "[tool.pytest.ini_options]\n").write(".gitignore", ".venv/\n__pycache__/\n");
    repo.write("tests/test_old.py", "import shop\ndef test_rate():\n    assert shop.RATE == 7\n");
    let base = commit(&repo, "lib/shop/__init__.py", "RATE = 7\n");
    let culprit = commit(&repo, "lib/shop/__init__.py", "RATE = 8\n");
    repo.git(&["mv", "tests/test_old.py", "tests/test_new.py"]);
    repo.commit();
    let install = "python3 -m venv --without-pip --system-site-packages .venv; cd .venv/lib/*/site-packages; \
        echo \"$OLDPWD/lib\" > shop.pth; python3 -c 'import pytest; print(pytest.__path__[0] + \"/..\")' >> shop.pth";
    assert!(repo.program("bash").args(["-ec", install]).status().unwrap().success());
    assert_blames(&blame(&repo, "test_rate", &["--base", &base]), &culprit);
}

#[test]
#[ignore = "needs pytest"]
fn a_root_that_is_itself_a_package_keeps_its_name() {
    let repo = Repo::new();
    repo.write("pytest.ini", "").write("__init__.py", "").write("test/__init__.py", "");
    repo.write("test/test_rate.py", "from ..rates import RATE\ndef test_rate():\n    assert RATE == 7\n");
    let base = commit(&repo, "rates.py", "RATE = 7\n");
    let culprit = commit(&repo, "rates.py", "RATE = 8\n");
    assert_blames(&blame(&repo, "test_rate", &["--base", &base]), &culprit);
}

#[test]
#[ignore = "needs Node"]
fn each_commit_loads_its_own_workspace_packages() {
    let repo = Repo::new();
    let test =
        "const test = require('node:test');\ntest('rate', () => require('assert').equal(require('@shop/tax'), 7));\n";
    repo.write("package.json", r#"{"scripts": {"test": "node --test"}}"#).write("a.test.js", test);
    repo.write(".gitignore", "node_modules/\n").write("node_modules/@shop/other/index.js", "");
    std::os::unix::fs::symlink("../../packages/tax", repo.root.join("node_modules/@shop/tax")).unwrap();
    let base = commit(&repo, "packages/tax/index.js", "module.exports = 7;\n");
    let culprit = commit(&repo, "packages/tax/index.js", "module.exports = 8;\n");
    commit_notes(&repo, 1);
    assert_blames(&blame(&repo, "rate", &["--base", &base]), &culprit);
}

#[test]
fn a_shallow_clone_clears_nobody() {
    let repo = shop();
    commit(&repo, "stock", "empty");
    commit_notes(&repo, 2);
    let clone = Team::around(repo).join_with(&["--no-local", "--depth=2"]);
    clone.write(".env", "");
    let done = blame(&clone, "t.sh::it", &[]);
    assert!(done.code == 3 && done.stdout.contains("--unshallow"), "{done:?}");
}

#[test]
fn a_failure_that_only_the_working_tree_has_is_not_called_not_reproduced() {
    let repo = Repo::with_script("[ ! -e cache/stale ]");
    repo.write(".gitignore", "cache/\n").write("cache/stale", "").commit();
    assert_eq!(repo.run(&["rerun", "t.sh::it", "--runs=3"]).code, 1);
    let done = blame(&repo, "t.sh::it", &[]);
    assert!(done.code == 3 && done.stdout.contains("never in a copy"), "{done:?}");
}

#[test]
#[ignore = "needs pytest"]
fn a_parameter_that_was_added_midway_is_blamed_on_that_commit() {
    let test = |values: &str| {
        format!("import pytest\n@pytest.mark.parametrize('x', {values})\ndef test_one(x):\n    assert x == 1\n")
    };
    let repo = Repo::new();
    let base = commit(repo.write("pytest.ini", ""), "test_a.py", &test("[1]"));
    commit_notes(&repo, 1);
    let culprit = commit(&repo, "test_a.py", &test("[1, 2]"));
    commit_notes(&repo, 1);
    assert_blames(&blame(&repo, "test_a.py::test_one[2]", &["--base", &base]), &culprit);
}
