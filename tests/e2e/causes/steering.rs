//! What a diagnosis may run and reach, and how a second one goes on from the first.

use crate::support::{Done, Puppet, Repo};
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::net::TcpListener;

fn crate_with(lib: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n");
    repo.write(".gitignore", "target\nCargo.lock\n").write("src/lib.rs", lib).commit();
    repo
}

fn diagnose(repo: &Repo, arguments: &[&str]) -> Done {
    Done::of(repo.start(&[&["diagnose", "--budget=1h"], arguments].concat()))
}

fn causes_in_table(diagnosis: &Value) -> Vec<&str> {
    diagnosis["experiments"].as_array().unwrap().iter().map(|row| row["cause"].as_str().unwrap()).collect()
}

#[test]
fn a_second_diagnosis_goes_on_until_the_code_changes_or_it_is_restarted() {
    let repo = Repo::with_script("test ! -e left && touch left");
    let first = diagnose(&repo, &["t.sh::it", "--only=timezone"]);
    assert_eq!((first.code, &first.json()["cause"]), (3, &Value::Null), "{first:?}");
    assert!(first.json()["not_tried"].to_string().contains("not-repeatable: it was left out"), "{first:?}");

    let second = diagnose(&repo, &["t.sh::it", "--only=not-repeatable"]).json();
    assert_eq!(second["cause"], "not-repeatable", "{second}");
    assert!(causes_in_table(&second).contains(&"timezone"), "{second}");

    let restarted = diagnose(&repo, &["t.sh::it", "--only=not-repeatable", "--restart"]).json();
    assert!(!causes_in_table(&restarted).contains(&"timezone"), "{restarted}");

    repo.write("t.sh", "true");
    assert_eq!(diagnose(&repo, &["t.sh::it", "--only=timezone"]).json()["causes"], json!([]));
}

#[test]
fn a_finding_brings_the_experiment_that_would_prove_it_forward() {
    let first_cause_tried = |limit: &str| {
        // The wait never runs, so nothing but the finding can change the order.
        let channel = "let (sender, done) = std::sync::mpsc::channel(); std::thread::spawn(move || sender.send(1));";
        let wait = format!("done.recv_timeout(std::time::Duration::{limit}).unwrap();");
        let test = format!("#[test]\nfn waits() {{ {channel} if false {{ {wait} }} }}\n");
        let diagnosis = diagnose(&crate_with(&test), &["waits", "--only=not-repeatable,cpu-load"]).json();
        causes_in_table(&diagnosis).into_iter().find(|cause| *cause != "unexplained").unwrap().to_owned()
    };
    assert_eq!(first_cause_tried("from_secs(10)"), "not-repeatable");
    assert_eq!(first_cause_tried("from_millis(10)"), "cpu-load");
}

#[test]
fn a_fixed_port_brings_copies_before_load() {
    let copies_come_first = |port: u16| {
        let test = format!(
            r#"#[test] fn serves() {{ if false {{ std::net::TcpListener::bind("127.0.0.1:{port}").unwrap(); }} }}"#
        );
        let diagnosis = diagnose(&crate_with(&test), &["serves", "--only=cpu-load,concurrency"]).json();
        let experiments = diagnosis["experiments"].to_string();
        experiments.find("copies").unwrap() < experiments.find("busy loops").unwrap()
    };
    assert_eq!([0, 8080].map(copies_come_first), [false, true]);
}

#[test]
fn an_unknown_cause_is_refused_with_the_known_ones() {
    let repo = Repo::with_script("true");
    repo.run(&["diagnose", "t.sh::it", "--only=gremlins"]).assert_refused(&["gremlins", "polluted", "cpu-load"]);
}

const POLLUTED_AND_CLEANED: &str = "use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static LIMIT: AtomicU32 = AtomicU32::new(10);
#[test]
fn a_raises_the_limit() { LIMIT.store(99, SeqCst); }
#[test]
fn b_resets_the_limit() { LIMIT.store(10, SeqCst); }
#[test]
fn c_keeps_the_limit() { assert_eq!(LIMIT.load(SeqCst), 10); }
";

#[test]
fn other_tests_run_only_when_announced_and_the_cleaner_among_them_is_named() {
    let repo = crate_with(POLLUTED_AND_CLEANED);
    let alone = diagnose(&repo, &["c_keeps", "--only=polluted", "--alone"]);
    assert!(alone.code == 3 && !alone.stderr.contains("other tests"), "{alone:?}");

    let done = diagnose(&repo, &["c_keeps", "--only=polluted"]);
    assert!(done.stderr.contains("may also run 2 other tests"), "{done:?}");
    let cause = &done.json()["causes"][0];
    assert_eq!(cause["culprit"], "src/lib.rs::a_raises_the_limit", "{done:?}");
    assert_eq!(cause["cleaner"], "src/lib.rs::b_resets_the_limit", "{done:?}");
}

#[test]
fn a_fix_must_stop_every_polluter() {
    let two_polluters =
        POLLUTED_AND_CLEANED.replace("resets_the_limit() { LIMIT.store(10", "lifts_it() { LIMIT.store(77");
    let repo = crate_with(&two_polluters);
    let diagnosis = diagnose(&repo, &["c_keeps", "--only=polluted"]).json();
    assert_eq!(diagnosis["causes"][1]["culprit"], "src/lib.rs::b_lifts_it", "{diagnosis}");

    repo.write("src/lib.rs", two_polluters.replace("99", "10"));
    let half_mended = repo.run(&["verify", "c_keeps"]);
    assert!(half_mended.code == 1 && half_mended.stdout.contains("after b_lifts_it"), "{half_mended:?}");

    repo.write("src/lib.rs", two_polluters.replace("99", "10").replace("77", "10"));
    assert_eq!(repo.run(&["verify", "c_keeps"]).code, 0);
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn no_attempt_reaches_the_host_not_even_in_a_control() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let connect = format!("let _ = std::net::TcpStream::connect({:?});", server.local_addr().unwrap().to_string());
    let repo = crate_with(&POLLUTED_AND_CLEANED.replace("LIMIT.store(99", &format!("{connect} LIMIT.store(99")));

    let diagnosis = diagnose(&repo, &["c_keeps", "--only=polluted"]).json();
    assert_eq!(diagnosis["culprit"], "src/lib.rs::a_raises_the_limit", "{diagnosis}");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_test_that_needs_the_host_is_no_failure_and_gets_it_when_the_user_says_so() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let cut_off = diagnose(&repo, &["t.sh::it"]);
    assert!(cut_off.code == 3 && cut_off.json()["cause"].is_null(), "{cut_off:?}");
    assert!(cut_off.json()["notes"].to_string().contains("--host-network"), "{cut_off:?}");

    let running = repo.start(&["diagnose", "t.sh::it", "--only=polluted", "--host-network"]);
    puppet.play(&["exit 0", "exit 0"]);
    assert_eq!(Done::of(running).json()["natural"]["passes"], 2);
}

#[test]
fn a_test_that_is_defined_twice_is_announced_as_one() {
    let never_compiled = "#[cfg(any())]\n#[test]\nfn b_resets_the_limit() {}\n";
    let repo = crate_with(&format!("{POLLUTED_AND_CLEANED}{never_compiled}"));
    let done = diagnose(&repo, &["c_keeps", "--only=polluted"]);
    assert!(done.stderr.contains("may also run 2 other tests"), "{done:?}");
}
