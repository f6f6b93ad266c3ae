//! From a race to its line, and from there to a fix that holds.

use crate::support::{Repo, Terminal, wait_until};
use serde_json::Value;

const COURIER: &str = "use std::sync::atomic::{AtomicBool, Ordering};

pub fn deliver(delivered: &AtomicBool) {
    delivered.store(true, Ordering::SeqCst);
}
";

/// `wait` is how the test waits for its courier.
fn write_test(repo: &Repo, wait: &str) {
    let source = format!(
        "pub mod courier;
#[test]
fn delivers() {{
    static DELIVERED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let _courier = std::thread::spawn(|| courier::deliver(&DELIVERED));
    {wait};
    assert!(DELIVERED.load(std::sync::atomic::Ordering::SeqCst));
}}
"
    );
    repo.write("src/lib.rs", source);
}

fn sleep_of(milliseconds: u32) -> String {
    format!("std::thread::sleep(std::time::Duration::from_millis({milliseconds}))")
}

/// A busy machine may fail the test by itself, which makes the cause `timing` in place of `fragile`.
fn diagnosed() -> (Repo, Value) {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n");
    repo.write("src/courier.rs", COURIER).write(".gitignore", "target\nCargo.lock\n");
    write_test(&repo, &sleep_of(150));
    repo.commit();
    let answer = repo.json(&["diagnose", "delivers", "--only=timing", "--budget=900"]);
    assert_eq!(answer["causes"][0]["pattern"], "sleep-for-wait", "{answer:#}");
    (repo, answer)
}

#[test]
fn a_longer_sleep_is_no_fix_and_a_join_is() {
    let (repo, _) = diagnosed();
    write_test(&repo, &sleep_of(900));
    let with_sleep = repo.json(&["verify", "delivers", "--budget=900"]);
    assert_eq!(with_sleep["result"], "still_failing", "{with_sleep:#}");
    assert!(with_sleep["notes"].to_string().contains("only lengthens a sleep"), "{with_sleep:#}");

    // Every line of the courier moves too.
    repo.write("src/courier.rs", format!("\n\n\n{COURIER}"));
    write_test(&repo, "_courier.join().unwrap()");
    let with_join = repo.json(&["verify", "delivers", "--budget=900"]);
    assert_eq!(with_join["result"], "fixed", "{with_join:#}");
}

#[test]
fn a_longer_sleep_is_no_fix_wherever_the_race_has_moved() {
    let (repo, _) = diagnosed();
    write_test(&repo, &sleep_of(900));
    for file in ["src/lib.rs", "src/courier.rs"] {
        repo.write(file, "\n".repeat(40) + &repo.read(file));
    }
    let answer = repo.json(&["verify", "delivers", "--budget=900"]);
    assert_eq!(answer["result"], "still_failing", "{answer:#}");
}

#[test]
fn the_workbench_shows_the_line_and_opens_the_editor_there() {
    let (repo, answer) = diagnosed();
    let delay = &answer["delays"][0];
    let (file, line) = (delay["file"].as_str().unwrap(), &delay["line"]);
    let editor = "sh -c 'echo \"$@\" > target/edited' editor";
    let mut screen = Terminal::open_with(&repo, &[], &[("EDITOR", editor), ("VISUAL", editor)]);
    screen.press("2").shows("delivers").press("D").shows("Diagnosis of").shows(&format!("{line} ▸")).press("e");

    let edited = || std::fs::read_to_string(repo.root.join("target/edited")).unwrap_or_default();
    wait_until("the editor has started", || edited().ends_with('\n'));
    assert!(edited().contains(file) && edited().contains(&format!("+{line} ")), "{}", edited());
}

#[test]
#[ignore = "needs Node"]
fn a_wait_with_a_deadline_is_a_fix() {
    let repo = Repo::new();
    let write_test = |wait: &str| {
        let source = format!(
            "const {{ test }} = require('node:test');
             test('saves', async () => {{
               let isSaved = false;
               const saving = require('node:fs').promises.stat('.').then(() => (isSaved = true));
               await new Promise((resolve, reject) => {{ {wait} }});
               require('node:assert').ok(isSaved);
             }});"
        );
        repo.write("save.test.js", source)
    };
    write_test("setTimeout(resolve, 50);").write("package.json", r#"{"scripts": {"test": "node --test"}}"#).commit();
    let diagnosis = repo.json(&["diagnose", "saves", "--only=timing", "--budget=900"]);
    assert_eq!(diagnosis["delays"][0]["line"], 4, "{diagnosis:#}");

    write_test("const guard = setTimeout(reject, 5000); saving.then(() => resolve(clearTimeout(guard)));");
    let answer = repo.json(&["verify", "saves", "--budget=900"]);
    assert_eq!(answer["result"], "fixed", "{answer:#}");
}
