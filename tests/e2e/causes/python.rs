//! The conditions of Python's runners and of RSpec.

use crate::runners::sample;
use crate::support::Repo;
use serde_json::Value;
use std::path::PathBuf;

/// Each runner once, and each end of the range of versions at least once.
const RUNNERS: [(&str, &str); 4] =
    [("pytest", "oldest"), ("pytest", "newest"), ("unittest", "newest"), ("django", "oldest")];

/// What `test_leaves_much` leaves: each as `--restore` takes it, and as it is shown.
const LEAKS: [(&str, &str); 26] = [
    ("variable:SHOP_REGION", "the environment variable `SHOP_REGION` set"),
    ("folder:cwd", "the working folder at ./shop"),
    ("global:shop.till.CURRENCY", "`shop.till.CURRENCY` as 'EUR'"),
    // It holds the value of a variable.
    ("global:shop.till.TOKEN", "`shop.till.TOKEN` changed"),
    ("global:shop.till.OPTIONS['limits']['items']", "`shop.till.OPTIONS['limits']['items']` as 0"),
    ("global:shop.till.OPTIONS['tags']", "`shop.till.OPTIONS['tags']` as {'sale'}"),
    ("global:shop.till.CURRENT.user", "`shop.till.CURRENT.user` as 'guest'"),
    ("global:shop.till.LAZY", "`shop.till.LAZY` as [<Proxy object>, <Proxy object>]"),
    ("global:shop.till.MAIN.drawer.coins", "`shop.till.MAIN.drawer.coins` as [5]"),
    ("global:shop.till.Till.only", "`shop.till.Till.only` as <Till object>"),
    ("global:shop.till.region", "`shop.till.region` as a cache of 1 result"),
    ("global:shop.till.basket(items=…)", "`shop.till.basket(items=…)` as ['tea']"),
    ("global:shop.till.next_number.<locals>.last", "`shop.till.next_number.<locals>.last` as 1"),
    ("global:shop.late.RATES['EUR']", "`shop.late.RATES['EUR']` as 2"),
    ("global:test_leaks.LeakTest.guests", "`test_leaks.LeakTest.guests` as ['guest']"),
    ("global:sys.modules['shop.backend']", "`sys.modules['shop.backend']` as <module shop.backend>"),
    ("global:sys.modules['printer']", "`sys.modules['printer']` as <Mock object>"),
    ("global:sys.argv", "`sys.argv` "),
    ("global:sys.path", "`sys.path` "),
    ("global:logging.getLogger('shop').level", "`logging.getLogger('shop').level` as 40"),
    ("global:socket.getdefaulttimeout()", "`socket.getdefaulttimeout()` as 3.0"),
    ("global:random.getstate()", "`random.getstate()` as seeded"),
    ("file:prices.csv", "`prices.csv` changed on disk"),
    ("file:$TMPDIR/receipts", "`$TMPDIR/receipts` changed on disk"),
    ("patch:shop.till.Till.total", "`shop.till.Till.total` replaced"),
    ("patch:socket.gethostname", "`socket.gethostname` replaced"),
];

/// The sample, with one of the virtualenvs that `.ci/toolchains` makes.
fn project(runner: &str, virtualenv: &str) -> Repo {
    let folder = std::env::var_os("FLAKELAB_TEST_PYTHONS").expect("FLAKELAB_TEST_PYTHONS is set by .ci/run");
    let repo = sample(&["python-leaks"]);
    repo.write(".flakelab/config.yml", format!("runner:\n  use: {runner}\n"));
    repo.write(".gitignore", ".venv\n__pycache__\n").commit();
    std::os::unix::fs::symlink(PathBuf::from(folder).join(virtualenv), repo.root.join(".venv")).unwrap();
    repo
}

fn provoke(repo: &Repo, arguments: &[&str], to_restore: &[&str]) -> Value {
    let restoring: Vec<&str> = to_restore.iter().flat_map(|state| ["--restore", state]).collect();
    repo.json(&[&["provoke", "--runs", "1"], arguments, &restoring].concat())
}

#[track_caller]
fn has_passed(answer: &Value) -> bool {
    assert!(answer["passes"] == 1 || answer["fails"] == 1, "no result in {answer}");
    answer["passes"] == 1
}

fn leaked(answer: &Value) -> Vec<&str> {
    answer["leaked"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn all_that_a_test_leaves_is_named_and_can_be_restored() {
    for (runner, end) in RUNNERS {
        let repo = project(runner, end);
        let order = ["test_needs_a_clean_start", "--after", "test_leaves_much"];

        let compared = provoke(&repo, &[&order[..], &["--compare-state"]].concat(), &[]);
        assert!(!has_passed(&compared), "{runner} {end}");
        for shown in LEAKS.map(|(_, shown)| shown).iter().chain(&["`test_leaks.poll` running"]) {
            assert!(leaked(&compared).iter().any(|leak| leak.contains(shown)), "{runner} {end}: {shown} in {compared}");
        }
        assert!(!leaked(&compared).concat().contains("antarctica"), "{compared}");

        let restored = provoke(&repo, &order, &LEAKS.map(|(state, _)| state));
        assert!(has_passed(&restored), "{runner} {end}: {restored}");
    }
}

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn a_tidy_test_leaves_nothing() {
    for (runner, end) in RUNNERS {
        let order = ["test_needs_a_clean_start", "--after", "test_leaves_nothing", "--compare-state"];
        let answer = provoke(&project(runner, end), &order, &[]);
        assert!(has_passed(&answer) && leaked(&answer).is_empty(), "{runner} {end}: {answer}");
    }
}

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn a_file_is_loaded_in_the_order_of_the_suite_and_none_of_its_tests_run() {
    for (runner, end) in RUNNERS {
        let repo = project(runner, end);
        let loading = ["test_rates.py::RateTest::test_rate", "--loading", "test_early.py"];
        let compared = provoke(&repo, &[&loading[..], &["--compare-state"]].concat(), &[]);
        assert!(!has_passed(&compared), "{runner} {end}");
        assert!(compared["message"].as_str().unwrap().contains("(3, 3)"), "{runner} {end}: {compared}");
        assert_eq!(leaked(&compared), ["`shop.late.RATES['EUR']` as 3"], "{runner} {end}");
        assert!(has_passed(&provoke(&repo, &loading, &["global:shop.late.RATES['EUR']"])), "{runner} {end}");
    }
}

#[test]
#[ignore = "needs the newest Python"]
fn a_fixture_leaks_only_if_the_test_does_not_use_it_too() {
    let repo = project("pytest", "newest");
    let to_restore = ["variable:SHOP_SALE", "global:<fixture shelf>['tea']"];
    let answer = provoke(&repo, &["test_has_tea", "--after", "test_sells_out", "--compare-state"], &to_restore);
    assert!(has_passed(&answer), "{answer}");
    assert_eq!(leaked(&answer), ["the environment variable `SHOP_SALE` set", "`<fixture shelf>['tea']` as 0"]);
}

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn djangos_settings_cache_and_language_are_restored() {
    let to_restore =
        ["global:settings.TAX", "global:django.core.cache.cache", "global:django.utils.translation.get_language()"];
    for end in ["oldest", "newest"] {
        let order = ["test_has_the_usual_settings", "--after", "test_lowers_the_tax", "--compare-state"];
        let answer = provoke(&project("django", end), &order, &to_restore);
        assert!(has_passed(&answer), "{end}: {answer}");
        assert_eq!(leaked(&answer)[0], "`settings.TAX` as 5", "{end}");
    }
}

#[test]
#[ignore = "needs RSpec"]
fn rspec_loads_a_file_without_running_its_examples() {
    let repo = Repo::new();
    let victim = "RSpec.describe('Cart') do\n  it('is on disk') { expect(ENV['SHOP_BACKEND']).to be_nil }\nend\n";
    let polluter =
        "ENV['SHOP_BACKEND'] = 'cloud'\nRSpec.describe('Live') { it('tidies') { ENV.delete('SHOP_BACKEND') } }\n";
    repo.write("spec/cart_spec.rb", victim).write("spec/a_live_spec.rb", polluter).commit();
    assert!(!has_passed(&provoke(&repo, &["is on disk", "--loading", "spec/a_live_spec.rb"], &[])));
    assert!(has_passed(&provoke(&repo, &["is on disk", "--after", "tidies"], &[])));
    let missing = repo.run(&["provoke", "is on disk", "--loading", "spec/gone_spec.rb"]);
    assert!(missing.code == 3 && missing.stdout.contains("spec/gone_spec.rb is no file"), "{missing:?}");
}
