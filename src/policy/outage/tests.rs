use super::*;
use crate::model::{Origin, Outcome, SourceId, SourceKind};
use std::sync::Arc;

const REFUSED: &str = "ConnectionRefusedError: [Errno 111] Connection refused";
const NO_TABLE: &str = "OperationalError: no such table: orders";
const UNEQUAL: &str = "assert 1 == 2";

fn failure(test: &str, message: &str, report: i64, position: u32) -> Attempt {
    let source = Source { kind: SourceKind::Report, id: SourceId(report), position };
    Attempt { source, ..Attempt::new(TestId::parse(test), Outcome::Fail, 0) }.explained(message.into(), None)
}

/// One report in which every `step`th test fails. `N` in the ID and in the message stands for the test's number.
fn report(test: &str, message: &str, count: u32, step: u32) -> Vec<Attempt> {
    let numbered = |text: &str, number: u32| text.replace('N', &number.to_string());
    (1..=count).map(|number| failure(&numbered(test, number), &numbered(message, number), 1, number * step)).collect()
}

#[test]
fn how_many_it_takes_depends_on_the_error_and_on_where_they_are() {
    for (message, step, least) in
        [(REFUSED, 1, 3), (REFUSED, 9, 5), (NO_TABLE, 1, 5), (NO_TABLE, 9, 10), (UNEQUAL, 1, 8)]
    {
        assert!(find(&report("a.py::test_N", message, least - 1, step)).is_empty(), "{message} {step}");
        assert_eq!(find(&report("a.py::test_N", message, least, step)).len(), least as usize, "{message} {step}");
    }
    for message in [UNEQUAL, "Test timeout of 30000ms exceeded.", "Failed", ""] {
        assert!(find(&report("a.py::test_N", message, 200, 9)).is_empty(), "{message}");
    }
}

#[test]
fn the_rows_of_one_test_are_not_many_tests() {
    for test in ["a.py::test_reads[N]", "a_test.go::TestReads/N", "A.cs::A::Reads(size: N)"] {
        assert!(find(&report(test, REFUSED, 40, 1)).is_empty(), "{test}");
    }
}

#[test]
fn one_error_may_name_each_test_and_its_own_address() {
    for message in [
        "failed on setup with \"RuntimeError: no fixture for test_N on port 543N\"",
        "db_test.go:N: Get \"http://db/N\": dial tcp 10.0.0.N:80: connect: connection refused",
    ] {
        assert_eq!(find(&report("a.py::test_N", message, 6, 1)).len(), 6, "{message}");
    }
}

#[test]
fn parents_go_with_their_subtests_and_a_flake_beside_them_does_not() {
    let mut failures = Vec::new();
    for number in 0..3 {
        failures.push(failure(&format!("a_test.go::Test{number}/reads"), REFUSED, 1, 2 * number));
        failures.push(failure(&format!("a_test.go::Test{number}"), "Failed", 1, 2 * number + 1));
    }
    failures.push(failure("a_test.go::TestWobbles", "the outbox is empty", 1, 6));
    let mut positions: Vec<u32> = find(&failures).iter().map(|(source, _)| source.position).collect();
    positions.sort();
    assert_eq!(positions, [0, 1, 2, 3, 4, 5]);
}

/// Whether six reports, each with one test that is refused, make an outage.
fn add_up(test: &str, origin: impl Fn(i64) -> Origin) -> bool {
    let of_report = |number: i64| Attempt {
        origin: Arc::new(origin(number)),
        ..failure(&test.replace('N', &number.to_string()), REFUSED, number, 1)
    };
    !find(&(1..=6).map(of_report).collect::<Vec<_>>()).is_empty()
}

#[test]
fn the_reports_of_one_run_add_up_and_those_of_several_do_not() {
    let in_run = |run: i64| Origin { run: Some(run.to_string()), ..Origin::default() };
    assert!(add_up("a.py::test_N", |_| in_run(1)));
    assert!(add_up("a.py::test_N", |number| Origin { shard: Some(format!("{number}/6")), ..in_run(number) }));
    assert!(add_up("AN.java::AN::reads", |_| Origin::default()));

    assert!(!add_up("a.py::test_N", in_run));
    assert!(!add_up("a.py::test_N", |_| Origin::default()));
    assert!(!add_up("AN.java::AN::reads", |number| Origin { commit: Some(number.to_string()), ..Origin::default() }));
}

/// The share of runs that are taken for an outage, in a suite whose `flaky` tests each fail 5% of the time.
fn false_alarms(size: u32, flaky: usize, message: &str) -> f64 {
    const RUNS: u32 = 1000;
    let mut random = fastrand::Rng::with_seed(12);
    let mut alarms = 0;
    for _ in 0..RUNS {
        let mut positions: Vec<u32> = (0..flaky).map(|_| random.u32(..size)).collect();
        positions.retain(|_| random.f64() < 0.05);
        positions.sort();
        let fail_at = |&position: &u32| failure(&format!("a.py::test_{position}"), message, 1, position);
        alarms += u32::from(!find(&positions.iter().map(fail_at).collect::<Vec<_>>()).is_empty());
    }
    f64::from(alarms) / f64::from(RUNS)
}

#[test]
fn independent_flakes_with_one_message_are_seldom_taken_for_an_outage() {
    for (size, flaky, message, most) in [
        (40, 10, REFUSED, 0.005),
        (1000, 20, REFUSED, 0.01),
        (1000, 50, REFUSED, 0.15),
        (1000, 50, NO_TABLE, 0.002),
        (1000, 100, NO_TABLE, 0.05),
        (40, 40, UNEQUAL, 0.002),
        (1000, 400, UNEQUAL, 0.002),
    ] {
        let share = false_alarms(size, flaky, message);
        println!("{flaky} of {size}, {message}: {share}");
        assert!(share <= most, "{flaky} of {size}, {message}: {share}");
    }
}

#[test]
fn an_outage_that_spares_some_tests_is_found() {
    let mut random = fastrand::Rng::with_seed(13);
    for (message, least) in [(REFUSED, 500), (NO_TABLE, 500), (UNEQUAL, 495)] {
        let is_found = |_: &u32| {
            let mut failures = report("a.py::test_N", message, 20, 1);
            failures.retain(|_| random.f64() < 0.8);
            !find(&failures).is_empty()
        };
        let found = (0..500).filter(is_found).count();
        println!("{message}: {found} of 500");
        assert!(found >= least, "{message}: {found}");
    }
}
