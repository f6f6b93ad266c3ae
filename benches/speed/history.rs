use crate::support::{Done, Repo, Terminal};
use crate::{median, status, timed};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Duration;

const TESTS: usize = 5_000;

/// The same attempts as events and as CSV: one invocation per run of all the tests, of which one in 50 flakes.
fn write_attempts(repo: &Repo, count: usize) {
    let [mut events, mut csv] =
        ["events.jsonl", "rows.csv"].map(|name| BufWriter::new(File::create(repo.temp().join(name)).unwrap()));
    let mut rng = fastrand::Rng::with_seed(1);
    for (run, test) in (0..count).map(|n| (n / TESTS, n % TESTS)) {
        let (outcome, message) =
            if test % 50 == 0 && rng.u8(..10) == 0 { ("fail", "timed out waiting") } else { ("pass", "") };
        let (invocation, at, millis) =
            (format!("{run:08x}-0000-4000-a000-000000000000"), 1_790_000_000_000 + run * 3_600_000, rng.u32(..900));
        let (target, digest, sequence) =
            (format!("root//pkg{}:test", test / 50), format!("{:016x}:2048", run / 2 * TESTS + test), test + 1);
        let identity = serde_json::json!({"target": target, "configuration": "debug", "suite": "unit", "case": format!("test_{test}"), "variant": null});
        let attempt = serde_json::json!({"test": identity, "action_digest": digest, "attempt": 1, "outcome": outcome, "execution_kind": "local", "duration_millis": millis, "message": message});
        let event = serde_json::json!({"schema_version": 1, "invocation_id": invocation, "sequence_number": sequence, "event_time_unix_millis": at, "payload": {"test_attempt_completed": attempt}});
        writeln!(events, "{event}").unwrap();
        writeln!(
            csv,
            "{invocation},{sequence},{at},{target}::unit::test_{test},{digest},1,{outcome},local,{millis},{message}"
        )
        .unwrap();
    }
}

pub fn run() {
    println!(
        "| Attempts | sqlite3 | `import` | Ratio | Peak memory | History opens | A key redraws |\n|{}",
        " --- |".repeat(7)
    );
    for count in [100_000, 1_000_000] {
        let repo = Repo::new();
        write_attempts(&repo, count);
        let table = "CREATE TABLE t (invocation, sequence, at, test, digest, attempt, outcome, kind, millis, message); CREATE INDEX i ON t (test, at);";
        let load = || {
            assert!(
                repo.program("sqlite3")
                    .args(["../tmp/plain.db", table, ".import --csv ../tmp/rows.csv t"])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        let baseline = timed(load).as_secs_f64();

        let mut peak = 0;
        let import = timed(|| {
            let mut child = repo.start(&["import", "../tmp/events.jsonl"]);
            while child.try_wait().unwrap().is_none() {
                peak = peak.max(status(format!("/proc/{}", child.id()).as_ref(), "VmHWM:") / 1024);
                std::thread::sleep(Duration::from_millis(10));
            }
            assert_eq!(Done::of(child).json()["files"][0]["added"], count);
        });

        let mut screen = None;
        let mut open = || {
            timed(|| _ = screen.insert(Terminal::open(&repo, &[])).shows("Findings").press("2").shows("1/5000"))
                .as_secs_f64()
        };
        let opens = median((0..5).map(|_| open()).collect());
        let screen = screen.as_mut().unwrap();
        let redraw = median(
            (2..43).map(|row| timed(|| _ = screen.press("j").shows(&format!(" {row}/5000"))).as_secs_f64()).collect(),
        );
        let import = import.as_secs_f64();
        println!(
            "| {count} | {baseline:.2} s | {import:.2} s | {:.1}x | {peak} MB | {:.0} ms | {:.1} ms |",
            import / baseline,
            opens * 1e3,
            redraw * 1e3
        );
    }
}
