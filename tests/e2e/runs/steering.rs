//! A quarantine that people steer, keep up in bulk, comment on, and merge.

use crate::support::{Done, Repo, Terminal};
use serde_json::{Value, json};

const FILE: &str = ".flakelab/quarantine.yml";

/// Gates a report in which `pay::settles` has this body, and returns the exit code.
fn gate(repo: &Repo, body: &str) -> i32 {
    repo.write(
        "../report.xml",
        format!("<testsuite><testcase classname='pay' name='settles'>{body}</testcase></testsuite>"),
    );
    repo.run(&["gate", "../report.xml"]).code
}

/// A repository with the tests `test_a` to `test_g`. Each fails with the words in `MOOD`, if there are any.
fn shop() -> Repo {
    let repo = Repo::new();
    repo.git(&["config", "user.name", "Ada"]);
    repo.write("t.sh", "[ -z \"$MOOD\" ] || { echo \"Error: $MOOD\"; exit 1; }");
    repo.write("test_x.py", ('a'..='g').map(|letter| format!("def test_{letter}(): pass\n")).collect::<String>());
    repo.write(".flakelab/config.yml", "runner: {command: [bash, t.sh, '{{.Test}}']}\nquarantine: {auto: false}")
        .commit();
    repo
}

fn run_in_mood(repo: &Repo, mood: &str, args: &[&str]) -> Done {
    repo.command(args).env("MOOD", mood).output().unwrap().into()
}

#[track_caller]
fn change(repo: &Repo, args: &[&str]) -> Value {
    let done = repo.run(&[&["quarantine"], args, &["--format=json"]].concat());
    assert_eq!(done.code, 0, "{done:?}");
    done.json()
}

/// The last letters of the tests in an answer.
fn letters(answer: &Value) -> String {
    answer["tests"].as_array().unwrap().iter().filter_map(|test| test["id"].as_str()?.chars().last()).collect()
}

const ALL: [&str; 7] = ["test_a", "test_b", "test_c", "test_d", "test_e", "test_f", "test_g"];

#[test]
fn a_forced_entry_covers_its_text_records_who_chose_it_and_never_hides_a_break_for_long() {
    let repo = shop();
    run_in_mood(&repo, "busy, try later", &["run"]);
    let add = [
        &["add", "--reason=flaky in CI", "--match=busy", "--owner=@pay", "--issue=PAY-7", "--until=2999-01-01"],
        &ALL[..],
    ]
    .concat();
    repo.run(&[&["quarantine"], &add[..]].concat()).assert_refused(&["real failure", "--force"]);
    assert!(!repo.root.join(FILE).exists());

    let answer = change(&repo, &[&add[..], &["--force"]].concat());
    let entry = &answer["tests"][0];
    assert_eq!(
        [&entry["owner"], &entry["issue"], &entry["match"], &entry["added_by"]],
        ["@pay", "PAY-7", "busy", "Ada"]
    );
    assert_eq!([&entry["forced"], &entry["broad"]], [true; 2]);
    assert_eq!(entry["expires"], "2999-01-01T23:59:59.999Z");
    assert!(repo.run(&["quarantine", "log"]).stdout.contains("by Ada: flaky in CI (--match=busy --force --owner=@pay"));
    assert!(
        repo.run(&["quarantine", "list"])
            .stdout
            .contains("Broad     it covers every failure whose message has \"busy\"")
    );

    assert_eq!(run_in_mood(&repo, "still busy", &["run"]).code, 0);
    assert_eq!(run_in_mood(&repo, "wrong password", &["run"]).code, 1);
    let codes: Vec<i32> = (0..5).map(|_| run_in_mood(&repo, "busy", &["run"]).code).collect();
    assert_eq!(codes, [0, 0, 0, 1, 1]);
}

#[test]
fn a_text_does_not_cover_a_second_fault_and_any_failure_does() {
    let second_fault = "<failure message='busy'>AssertionError: busy</failure><error message='no database'>IOError: no database</error>";
    for (option, code) in [("--match=busy", 1), ("--any-failure", 0)] {
        let repo = Repo::new();
        gate(&repo, "");
        change(&repo, &["add", "settles", "--reason=flaky", option]);
        assert_eq!([gate(&repo, "<failure message='so busy'/>"), gate(&repo, second_fault)], [0, code], "{option}");
    }
}

#[test]
fn a_text_that_no_stored_failure_has_is_pointed_out() {
    for (option, is_pointed_out) in [("--match=busy", false), ("--match=bsuy", true)] {
        let repo = Repo::new();
        gate(&repo, "");
        gate(&repo, "<failure message='so busy'/>");
        let done = repo.run(&["quarantine", "add", "settles", "--reason=flaky", "--force", option]);
        assert_eq!((done.code, done.stdout.contains("no stored failure has that text")), (0, is_pointed_out));
    }
}

#[test]
fn wrong_choices_are_refused() {
    let repo = shop();
    let add = |options: &[&str]| repo.run(&[&["quarantine", "add", "test_a", "--reason=r"], options].concat());
    add(&["--match= "]).assert_refused(&["a part of the failure's message"]);
    add(&["--match=x", "--any-failure"]).assert_refused(&["cannot be used with"]);
    add(&["--until=2027-02-31"]).assert_refused(&["give a date"]);
    add(&["--until=6m"]).assert_refused(&["minutes"]);
    add(&["--until=2020-01-01"]).assert_refused(&["has passed"]);
    repo.run(&["quarantine", "release"]).assert_refused(&["TEST"]);
}

#[test]
fn upkeep_takes_whole_groups_and_the_gate_warns_a_week_ahead() {
    let repo = shop();
    repo.run(&["run"]);
    run_in_mood(&repo, "busy", &["run"]);
    change(&repo, &["add", "test_a", "test_b", "--reason=busy", "--until=6d", "--owner=Ann <ann@example.com>"]);
    change(&repo, &["add", "test_c", "test_g", "--reason=busy", "--until=8d"]);

    let done = repo.run(&["run", "--format=github", "--summary=../summary"]);
    let warnings: Vec<&str> = done.stdout.lines().filter(|line| line.starts_with("::warning")).collect();
    assert!(done.code == 0 && warnings.len() == 2 && warnings[0].contains("test_a expires on"), "{done:?}");
    assert!(
        repo.read("../summary").contains("Ann &#60;ann&#64;example.com&#62; should mend"),
        "{}",
        repo.read("../summary")
    );

    let changed = |args: &[&str]| change(&repo, args)["changed"].as_array().unwrap().len();
    assert_eq!(
        [changed(&["renew", "--expiring", "--reason=in review"]), changed(&["renew", "--expiring", "--reason=x"])],
        [2, 0]
    );
    assert_eq!(change(&repo, &["hand-over", "--from=ann@example.com", "--owner=@pay"])["tests"][1]["owner"], "@pay");

    // One test that has not earned its release keeps all of a command's tests in.
    repo.run(&["rerun", "test_b", "--runs=299"]);
    repo.run(&["quarantine", "release", "test_b", "test_c"]).assert_refused(&["test_c has not earned"]);
    assert_eq!(letters(&change(&repo, &["release", "--ready"])), "acg");
    repo.write("test_x.py", repo.read("test_x.py").replace("def test_g(): pass\n", ""));
    assert_eq!(letters(&change(&repo, &["release", "--gone"])), "ac");
}

#[test]
fn branches_merge_by_themselves_or_by_one_command_and_comments_survive() {
    for style in ["merge", "diff3"] {
        let repo = shop();
        repo.git(&["config", "merge.conflictStyle", style]);
        let on_branch = |branch: &str, start: &str, changes: &[&[&str]]| {
            repo.git(&["checkout", "-qB", branch, start]);
            for args in changes {
                change(&repo, &[args, &["--reason=busy"][..]].concat());
            }
            repo.commit();
        };
        on_branch("main", "main", &[&["add", "test_b", "test_d", "test_f"]]);
        repo.write(FILE, format!("# Ask in #flakes.\n{}", repo.read(FILE))).commit();

        on_branch("apart", "main", &[&["add", "test_a"]]);
        on_branch(
            "near",
            "main",
            &[&["add", "test_c"], &["renew", "test_b"], &["renew", "test_d", "--until=2999-01-01"]],
        );
        repo.write(
            FILE,
            repo.read(FILE).replace("- id: test_x.py::test_c", "# Since the move.\n- id: test_x.py::test_c"),
        )
        .commit();
        on_branch("main", "main", &[&["add", "test_e"]]);
        repo.git(&["merge", "-q", "--no-edit", "apart"]);

        on_branch("main", "main", &[&["release", "test_b"], &["hand-over", "test_d", "--owner=@pay"]]);
        assert!(
            !repo.program("git").args(["-c", "user.email=a@example.com", "merge", "near"]).status().unwrap().success()
        );
        repo.run(&["run"]).assert_refused(&["merge conflict", "flakelab quarantine merge"]);

        let merged = change(&repo, &["merge"]);
        assert_eq!(
            (letters(&merged), &merged["merged"], merged["log"].as_array().unwrap().len()),
            ("acdef".into(), &json!(true), 10)
        );
        assert_eq!(
            [&merged["tests"][2]["owner"], &merged["tests"][2]["expires"]],
            ["@pay", "2999-01-01T23:59:59.999Z"]
        );
        let text = repo.read(FILE);
        assert!(
            text.starts_with("# Ask in #flakes.\n") && text.contains("# Since the move.\n- id: test_x.py::test_c"),
            "{text}"
        );
        assert_eq!((&change(&repo, &["merge"])["merged"], repo.read(FILE)), (&json!(false), text));
    }
}

#[test]
fn the_workbench_keeps_a_refused_form_and_changes_marked_entries_together() {
    let repo = shop();
    run_in_mood(&repo, "busy", &["run"]);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings").press("2").shows("1/7").press("  k").shows("2 marked");
    screen.press("x").shows("Quarantine 2 tests").press("in CI\t \tbusy\r").shows("cannot be quarantined");
    screen.press("\t\t\t\t \r").shows("Quarantined 2 tests").press("4").shows("broad");
    screen.press("  A").shows("Hand over 2 tests").press("@pay\r").shows("Handed over 2 tests");
    let entry = &repo.json(&["quarantine", "list"])["tests"][1];
    assert_eq!([&entry["reason"], &entry["match"], &entry["owner"]], ["in CI", "busy", "@pay"]);
}

#[test]
fn a_revert_brings_a_released_entry_back() {
    let repo = shop();
    for args in [&["add", "test_b", "test_d"][..], &["release", "test_b"], &["add", "test_c"]] {
        change(&repo, &[args, &["--reason=r"]].concat());
        repo.commit();
    }
    let revert = ["-c", "user.email=a@example.com", "revert", "--no-edit", "HEAD~1"];
    assert!(!repo.program("git").args(revert).output().unwrap().status.success());
    assert_eq!(letters(&change(&repo, &["merge"])), "bcd");
}

#[test]
fn a_renewal_never_shortens_an_entry_and_a_sparse_checkout_drops_none() {
    let repo = shop();
    let expires = change(&repo, &["add", "test_a", "--reason=r", "--until=26w"])["test"]["expires"].clone();
    assert_eq!(change(&repo, &["renew", "test_a", "--reason=s"])["test"]["expires"], expires);
    repo.commit().git(&["sparse-checkout", "set", "--no-cone", "/.flakelab/", "/t.sh"]);
    assert_eq!(letters(&change(&repo, &["release", "--gone"])), "a");
}

#[test]
fn a_broad_entry_for_a_go_subtest_excuses_its_parent_but_not_the_parents_own_fault() {
    let repo = Repo::new();
    let gate = |own_fault: &str| {
        let event = |test: &str, action: &str, output: &str| {
            json!({"Action": action, "Package": "shop", "Test": test, "Output": output}).to_string() + "\n"
        };
        let events = [
            event("TestPay", "run", ""),
            event("TestPay/card", "run", ""),
            event("TestPay/card", "output", "    pay_test.go:5: busy\n"),
            event("TestPay/card", "fail", ""),
            event("TestPay", "output", own_fault),
            event("TestPay", "fail", ""),
            json!({"Action": "fail", "Package": "shop"}).to_string(),
        ];
        repo.write("../go.json", events.concat()).run(&["gate", "../go.json", "--no-auto-quarantine"]).code
    };
    let source = "package shop\nimport \"testing\"\nfunc TestPay(t *testing.T) {\n\tt.Run(\"card\", func(t *testing.T) {\n\
        \t\tt.Error(\"busy\")\n\t})\n\tt.Error(\"leak\")\n}\n";
    repo.write("go.mod", "module shop\n").write("pay_test.go", source).commit();
    change(&repo, &["add", "pay_test.go::TestPay/card", "--reason=r", "--match=busy"]);
    assert_eq!([gate(""), gate("    pay_test.go:7: leak\n")], [0, 1]);
}

#[test]
fn a_password_in_a_message_stays_out_of_the_committed_file() {
    let repo = shop();
    gate(&repo, "<failure message='cannot reach postgres://shop:hunter2@db'/>");
    change(&repo, &["add", "settles", "--reason=r", "--force"]);
    assert!(
        repo.read(FILE).contains("postgres://***@db") && !repo.read(FILE).contains("hunter2"),
        "{}",
        repo.read(FILE)
    );
}
