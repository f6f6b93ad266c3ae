//! Directives, escapes, plans and bail-outs, as versions 13 and 14 of the protocol define them.

use crate::model::Outcome::{self, Fail, Pass, Skip};
use crate::report::{Input, Report};

/// `|` stands for the end of a line, and `>` for one level of indent.
fn read(tap: &str) -> Report {
    let tap = tap.replace('|', "\n").replace('>', "    ");
    let mut report = Report::default();
    assert_eq!(crate::report::read(&mut Input::new(tap.as_bytes()).unwrap(), &mut report).unwrap(), "tap");
    report
}

fn point(version: u32, line: &str) -> (String, Outcome) {
    let report = read(&format!("TAP version {version}|1..1|{line}"));
    (report.cases[0].name().to_owned(), report.cases[0].outcome)
}

#[test]
fn only_a_hash_that_starts_a_word_starts_a_directive() {
    for (line, name, outcome) in [
        ("not ok 1 - counts # TODO later", "counts", Skip),
        ("not ok 1 - counts  #  ToDo", "counts", Skip),
        ("not ok 1 - counts #todo: later", "counts", Skip),
        ("ok 1 - counts # Skipped: no database", "counts", Skip),
        ("ok 1 - mends #12 # skip", "mends #12", Skip),
        ("ok 1 # skip", "test 1", Skip),
        ("not ok 1 - counts #todos", "counts #todos", Fail),
        ("not ok 1 - shows #todo-list", "shows #todo-list", Fail),
        ("not ok 1 - opens /help#todo", "opens /help#todo", Fail),
        ("not ok 1 - builds a C# todo list", "builds a C# todo list", Fail),
        ("not ok 1 - a # b # todo", "a # b # todo", Fail),
        (r"not ok 1 - counts \# TODO", "counts # TODO", Fail),
        (r"not ok 1 - counts \\# TODO", r"counts \", Skip),
        (r"not ok 1 - counts \\\# TODO", r"counts \# TODO", Fail),
        (r"ok 1 - reads C:\temp # time=3ms", r"reads C:\temp", Pass),
    ] {
        for version in [13, 14] {
            assert_eq!(point(version, line), (name.to_owned(), outcome), "{line} in version {version}");
        }
    }
}

#[test]
fn before_version_14_only_the_word_todo_excuses_a_failure() {
    for line in ["not ok 1 - counts # SKIP", "not ok 1 - counts # todos"] {
        assert_eq!([point(13, line).1, point(14, line).1], [Fail, Skip], "{line}");
    }
}

#[test]
fn a_stream_that_keeps_its_plans_is_complete() {
    for tap in [
        "1..3|ok 2|ok 3|ok 1",
        "1..1|# Subtest: cart|>1..1|>>ok 1|>>1..1|>ok 1|ok 1 - cart",
        ">1..0 # no database|ok 1 - cart|1..1",
        "1..1|ok 1|  ---|  output: Bail out!|  1..7|  ...|# Bail out!",
        "1..1|ok 1|ok 1|ok 2|1..2|TAP version 13|ok|1..1|1..1|ok",
    ] {
        assert_eq!(read(tap).incomplete, None, "{tap}");
    }
}

#[test]
fn a_broken_plan_or_a_bail_out_counts_at_any_depth() {
    for (tap, why) in [
        ("1..1|>1..3|>ok 1|ok 1", "a subtest plans 3 tests and has 1"),
        ("1..1|>>ok 1|>>1..2|>ok 1|>1..1|ok 1", "a subtest plans 2 tests and has 1"),
        ("1..1|>ok 1|ok 1", "a subtest has no plan"),
        ("1..1|ok 1|>1..2", "a subtest plans 2 tests and has 0"),
        ("1..1|>>BAIL OUT! no database|ok 1", "BAIL OUT! no database"),
        ("Bail out!", "Bail out!"),
        ("1..3|ok 1|ok 2|ok 2", "it has no test number 3"),
        ("1..2|ok 1|ok 3", "it has no test number 2"),
        ("1..1|ok 1|ok 2", "it plans 1 test and has 2"),
        ("1..2|ok 1|1..1|ok 1|ok 2", "it plans 2 tests and has 1"),
        ("TAP version 13|ok 1|TAP version 13|1..1|ok 1", "it has no plan"),
        ("1..1|ok 1|ok 1", "it has no plan"),
    ] {
        assert_eq!(read(tap).incomplete.as_deref(), Some(why), "{tap}");
    }
}

#[test]
fn a_parent_may_come_before_its_subtests_in_braces() {
    let report = read("ok 1 - prints {|not ok 2 - cart {|>not ok 1 - adds|>1..1|}|ok 3 - pays|1..3");
    let names: Vec<String> = report.cases.iter().map(|case| case.names.join("/")).collect();
    assert_eq!(names, ["prints {", "cart/adds", "cart", "pays"]);
    assert_eq!(report.incomplete, None);
}

#[test]
fn a_stream_that_skips_everything_for_a_reason_is_one_skip() {
    assert_eq!(read("1..0 # SKIP no database").cases[0].outcome, Skip);
    assert!(read("1..0").cases.is_empty());
}

#[test]
fn no_point_or_plan_can_be_lost_unnoticed() {
    fn document(depth: usize, random: &mut fastrand::Rng) -> Vec<String> {
        let count = random.usize(1..4);
        let mut lines = Vec::new();
        for number in 1..=count {
            if depth < 3 && random.bool() {
                lines.extend(document(depth + 1, random).iter().map(|line| format!(">{line}")));
            }
            lines.push(format!("ok {number}"));
        }
        lines.insert(if random.bool() { 0 } else { lines.len() }, format!("1..{count}"));
        lines
    }
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..100 {
        let mut lines = document(0, &mut random);
        assert_eq!(read(&lines.join("|")).incomplete, None, "{lines:?}");
        lines.remove(random.usize(..lines.len()));
        assert!(read(&format!("TAP version 14|{}", lines.join("|"))).incomplete.is_some(), "{lines:?}");
    }
}
