//! Follows each guide in `docs` as a reader would, and checks that it tells the truth.
//!
//! In a `console` block, each line that starts with `$ ` is run, and must print the lines below it. It must exit with
//! 0, unless it ends in a comment such as `# exits with 1`. A `diff` block is applied to the project.

use crate::support::{Done, Repo, Team};
use regex::Regex;
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

/// As a whole line, this stands for any number of lines. At the end of a line, it stands for the rest of that line.
const OMITTED: &str = "…";

/// Its name sorts before `shows_dollars`, so it always runs first and always makes that test fail.
const POLLUTER: &str = r#"
#[test]
fn accepts_euros() {
    std::env::set_var("CURRENCY", "EUR");
    assert_eq!(shop::price(5), "5 EUR");
}
"#;

#[test]
fn the_guide_for_a_developer_holds() {
    let team = shop_team();

    follow("triage.md", team.join());
}

#[test]
fn the_guide_for_a_red_build_holds() {
    let team = shop_team();
    let ci = &team.first;
    ci.git(&["switch", "-q", "-c", "euros"]);
    commit_the_polluter(ci);
    ci.write("README.md", "# Shop\n");
    commit(ci, "Add a README");
    ci.git(&["push", "-q", "origin", "euros"]);
    // The retry runs the test alone, so it fails and then passes on one commit.
    run_expecting(1, ci, &["run", "--retries", "1", "--events", "events.jsonl"]);
    run_expecting(0, ci, &["sync"]);

    let on_call = team.join();
    on_call.write("artifacts.zip", zip_of("events.jsonl", &ci.read("events.jsonl")));

    follow("red-build.md", on_call);
}

#[test]
fn the_guide_for_an_operator_holds() {
    let team = shop_team();
    let on_call = &team.first;
    commit_the_polluter(on_call);
    run_expecting(1, on_call, &["run", "--retries", "1"]);
    run_expecting(1, on_call, &["diagnose", "shows_dollars", "--only", "polluted", "--budget", "10m"]);
    run_expecting(0, on_call, &["quarantine", "add", "shows_dollars", "--reason", "polluted by accepts_euros"]);
    commit(on_call, "Quarantine shows_dollars");
    on_call.git(&["push", "-q", "origin", "main"]);
    run_expecting(0, on_call, &["sync"]);

    follow("operate.md", team.join());
}

#[test]
fn output_may_differ_in_numbers_hashes_dates_and_times() {
    assert!(fits("run 92c90300: 2 passed in 310 ms", "run abcdefab: 14 passed in 2.5 s"));
    assert!(fits("2027-01-02   just now", "2031-12-30  2 min ago"));
}

#[test]
fn a_guide_may_leave_output_out_where_it_says_so() {
    assert!(fits("…\ngreen\n…", "one\ntwo\ngreen"));
    assert!(fits("green, and …", "green, and so on"));
}

#[test]
fn any_other_difference_in_output_is_noticed() {
    assert!(!fits("green", "red"));
    assert!(!fits("green", "green\nbut there is more"));
    assert!(!fits("green\nand more", "green"));
    assert!(!fits("…\ngreen\n…", "one\nred\ntwo"));
    assert!(!fits("one\n…\ntwo", "two\none"));
    assert!(!fits("green, and …", "red, and so on"));
    assert!(!fits("", "a warning"));
}

#[test]
#[should_panic(expected = "has another exit code")]
fn another_exit_code_is_noticed() {
    check_command(&Repo::new(), "true   # exits with 1", "");
}

#[test]
#[should_panic(expected = "would go unchecked")]
fn commands_in_another_kind_of_block_are_refused() {
    steps_of("```sh\nflakelab scan\n```\n");
}

/// A team whose remote has the sample project on `main`.
fn shop_team() -> Team {
    let repo = Repo::new();
    repo.add_sample("guides");
    commit(&repo, "Show prices");
    Team::around(repo)
}

fn commit_the_polluter(repo: &Repo) {
    let tests = repo.read("tests/prices.rs");
    repo.write("tests/prices.rs", tests + POLLUTER);
    commit(repo, "Test prices in euros");
}

/// The guides show the subjects of commits, so [`Repo::commit`] will not do.
fn commit(repo: &Repo, subject: &str) {
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-q", "-m", subject]);
}

#[track_caller]
fn run_expecting(code: i32, repo: &Repo, args: &[&str]) {
    let done = repo.run(args);
    assert_eq!(done.code, code, "flakelab {args:?}: {done:?}");
}

fn zip_of(name: &str, content: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(content.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

/// One thing that a guide has its reader do.
enum Step {
    Run { command: String, shown: String },
    Edit { diff: String },
}

/// Takes every step of a guide in the reader's clone.
fn follow(guide: &str, clone: Repo) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(guide);
    let steps = steps_of(&fs::read_to_string(path).unwrap());
    assert!(!steps.is_empty(), "{guide} has no steps");

    // A guide may commit, which takes a user.
    clone.git(&["config", "user.name", "test"]);
    clone.git(&["config", "user.email", "test@example.com"]);
    for step in steps {
        match step {
            Step::Run { command, shown } => check_command(&clone, &command, &shown),
            Step::Edit { diff } => apply(&clone, &diff),
        }
    }
}

fn steps_of(guide: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    // The pieces between the fences are prose and code in turn.
    for block in guide.split("```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        match kind {
            "console" => steps.extend(commands_of(body)),
            "diff" => steps.push(Step::Edit { diff: body.to_string() }),
            _ => panic!("a `{kind}` block would go unchecked. Make it a `console` or a `diff` block:\n{body}"),
        }
    }
    steps
}

fn commands_of(console: &str) -> Vec<Step> {
    let mut commands = Vec::new();
    for line in console.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            commands.push(Step::Run { command: command.to_string(), shown: String::new() });
        } else if let Some(Step::Run { shown, .. }) = commands.last_mut() {
            shown.push_str(line);
            shown.push('\n');
        } else {
            panic!("this block does not start with a `$ ` command, so it would go unchecked:\n{console}");
        }
    }
    commands
}

fn apply(repo: &Repo, diff: &str) {
    // The file is outside the project, where it is no change of the reader's.
    let file = repo.root.with_file_name("edit.diff");
    fs::write(&file, diff).unwrap();
    repo.git(&["apply", file.to_str().unwrap()]);
}

fn check_command(repo: &Repo, command: &str, shown: &str) {
    let done = run_in_shell(repo, command);
    let printed = done.stdout;
    assert_eq!(done.code, promised_code(command), "`{command}` has another exit code. It prints:\n{printed}");
    assert!(fits(shown, &printed), "`{command}` has other output. The guide shows:\n{shown}\nIt prints:\n{printed}");
}

fn promised_code(command: &str) -> i32 {
    match command.split_once("# exits with ") {
        Some((_, code)) => code.parse().unwrap(),
        None => 0,
    }
}

/// Runs a line with this build of flakelab first on the path. Its stderr joins its stdout, as on a reader's screen.
fn run_in_shell(repo: &Repo, command: &str) -> Done {
    let programs = Path::new(env!("CARGO_BIN_EXE_flakelab")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let script = format!("exec 2>&1\n{command}");
    repo.program("sh").env("PATH", path).args(["-c", &script]).output().unwrap().into()
}

/// Whether what a guide shows is true of what a command has printed.
fn fits(shown: &str, printed: &str) -> bool {
    let shown: Vec<String> = shown.lines().map(without_what_varies).collect();
    let printed: Vec<String> = printed.lines().map(without_what_varies).collect();
    lines_fit(&shown, &printed)
}

fn lines_fit(shown: &[String], printed: &[String]) -> bool {
    let Some((next_shown, later_shown)) = shown.split_first() else { return printed.is_empty() };
    if next_shown == OMITTED {
        return (0..=printed.len()).any(|skipped| lines_fit(later_shown, &printed[skipped..]));
    }
    let Some((next_printed, later_printed)) = printed.split_first() else { return false };
    line_fits(next_shown, next_printed) && lines_fit(later_shown, later_printed)
}

fn line_fits(shown: &str, printed: &str) -> bool {
    match shown.strip_suffix(OMITTED) {
        Some(start) => printed.starts_with(start),
        None => printed == shown,
    }
}

/// Puts `#` for each hash, time and number. It evens out the spaces too, since columns are as wide as their numbers.
fn without_what_varies(line: &str) -> String {
    const HASH: &str = r"\b[0-9a-f]{7,40}\b";
    const TIME: &str = r"just now|[\d.]+ (ms|s|min|h)\b( ago)?";
    const NUMBER: &str = r"\d+(\.\d+)?";
    static VARYING: LazyLock<Regex> = LazyLock::new(|| Regex::new(&[HASH, TIME, NUMBER].join("|")).unwrap());

    let masked = VARYING.replace_all(line, "#");
    masked.split_whitespace().collect::<Vec<_>>().join(" ")
}
