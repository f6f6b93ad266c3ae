//! RSpec, live.

use super::{Mood, assert_shards_agree, outcomes, own_run, run, signatures};
use crate::runners::{check, check_sample, sample};
use crate::support::{Done, Repo};
use serde_json::json;
use std::path::PathBuf;

/// The sample, without the specs that keep a whole run from its end.
fn finishing_sample() -> Repo {
    let repo = sample(&["rspec"]);
    repo.git(&["rm", "-q", "spec/broken_spec.rb", "spec/deaths_spec.rb"]);
    // The one fails by chance, and the other under a formatter that loads the JSON library.
    let traps = repo.read("spec/traps_spec.rb").replace("expect(rand).to be < 0.5", "");
    repo.write("spec/traps_spec.rb", traps.replace("expect([]).not_to respond_to(:to_json)", ""));
    repo.write(".gitignore", "out\ncoverage\n").commit();
    repo
}

fn project(spec: &str) -> Repo {
    let repo = Repo::new();
    repo.write(".gitignore", "out\ncoverage\n").write("spec/cart_spec.rb", spec).commit();
    repo
}

#[test]
#[ignore = "needs RSpec"]
fn reruns() {
    check_sample(&sample(&["rspec"]));
}

#[test]
#[ignore = "needs RSpec, and the oldest and the newest Ruby"]
fn the_oldest_and_the_newest_ruby_give_the_same_answers() {
    let rubies =
        PathBuf::from(std::env::var_os("FLAKELAB_TEST_RUBIES").expect("FLAKELAB_TEST_RUBIES is set by .ci/run"));
    for end in ["oldest", "newest"] {
        let repo = finishing_sample();
        let usual = outcomes(&run(&repo, Mood::Passing, &[]));
        let path = format!("{}:{}", rubies.join(end).join("bin").display(), std::env::var("PATH").unwrap());
        let variables = json!({"PATH": path, "GEM_PATH": rubies.join("gems")});
        repo.write(".flakelab/config.yml", json!({"runner": {"env": variables}}).to_string()).commit();
        assert_eq!(outcomes(&run(&repo, Mood::Passing, &[])), usual, "{end}");
        check(&repo, "is seeded as it loads\t--runs 14\ttransient\t\"forked\":2");
        assert_eq!(provoke(&repo, &["leaves a rate", "--twice", "process"]), 1, "{end}");
    }
}

fn provoke(repo: &Repo, arguments: &[&str]) -> i32 {
    repo.run(&[&["provoke", "--runs", "1"], arguments].concat()).code
}

#[test]
#[ignore = "needs RSpec"]
fn examples_run_in_any_order_and_with_any_seed() {
    let repo = sample(&["rspec"]);
    // By itself, RSpec runs a group's own examples before those of its children.
    assert_eq!(provoke(&repo, &["finds no yen", "--after", "loads yen"]), 1);
    assert_eq!(provoke(&repo, &["leaves a rate", "--after", "loads rates"]), 1);
    assert_eq!(provoke(&repo, &["needs rates", "--after", "loads yen", "--after", "loads rates"]), 0);
    // The first draws of these seeds are 0.42 and 0.97.
    assert_eq!(["1", "4"].map(|seed| provoke(&repo, &["tosses a coin", "--random-seed", seed])), [0, 1]);
    check(&finishing_sample(), "needs rates\t--runs 60 --with shuffled\tflaky\tshuffle_seed");
}

#[test]
#[ignore = "needs RSpec and rspec_junit_formatter"]
fn ids_and_signatures_are_those_of_the_reports() {
    let repo = finishing_sample();
    let ours = assert_shards_agree(&repo, Mood::Passing);
    assert_eq!(outcomes(&ours).len(), 22, "{ours}");
    assert!(ours["gaps"].to_string().contains("cannot tidy up"), "{ours}");
    for format in ["json", "RspecJunitFormatter"] {
        let reported =
            own_run(&repo, Mood::Passing, &format!("rspec --no-fail-fast --format {format} --out out/report"));
        assert_eq!(outcomes(&reported), outcomes(&ours), "{format}");
        assert_eq!(signatures(&reported), signatures(&ours), "{format}");
    }
}

#[test]
#[ignore = "needs RSpec"]
fn a_run_is_not_green_if_rspec_fails_or_leaves_examples_out() {
    const PASSING: &str = "RSpec.describe('cart') { it('adds') {} }\n";
    for (trouble, words) in [
        ("RSpec.configure { |c| c.after(:suite) { raise 'left a mess' } }", "left a mess"),
        ("RSpec.configure { |c| c.before(:suite) { raise 'no server' } }", "no server"),
        ("RSpec.configure { |c| c.filter_run_when_matching :focus }\nRSpec.describe('b') { fit('c') {} }", "focus"),
        ("require 'not_installed'", "not_installed"),
        ("at_exit { exit 2 }", "exit code 2"),
        ("exit 0", "exit"),
    ] {
        let answer = run(&project(&format!("{PASSING}{trouble}")), Mood::Passing, &[]);
        assert!(answer["gate"] == "unknown" && answer["gaps"].to_string().contains(words), "{trouble}: {answer}");
    }
}

#[test]
#[ignore = "needs RSpec"]
fn a_retry_never_takes_one_untitled_example_for_another() {
    let repo = project("RSpec.describe 'cart' do\n  it { expect(1).to eq(1) }\n  it { raise 'no cart' }\nend\n");
    let answer = run(&repo, Mood::Passing, &["--retries", "1"]);
    assert_eq!(
        outcomes(&answer),
        ["spec/cart_spec.rb::cart fail fail", "spec/cart_spec.rb::cart is expected to eq 1 pass"]
    );
    check(
        &repo,
        "spec/cart_spec.rb:2\t--runs 1\ttransient\nspec/cart_spec.rb:3\t--runs 1\treal_failure\t(untitled) #2",
    );
}

#[test]
#[ignore = "needs RSpec and Bundler"]
fn a_locked_gemfile_means_bundler() {
    let repo = project("RSpec.describe('cart') { it('is bundled') { expect(ENV).to include('BUNDLE_GEMFILE') } }");
    repo.write("Gemfile", "gem 'rspec'\n");
    let locking = Done::from(repo.program("bundle").args(["install", "--local"]).output().unwrap());
    assert_eq!(locking.code, 0, "{locking:?}");
    check(repo.commit(), "is bundled\t--runs 14\ttransient\t[\"bundle\",\"exec\",\"rspec\",\"spec/cart_spec.rb:1\"]");
    assert_eq!(run(&repo, Mood::Passing, &[])["gate"], "green");
}
