//! What it costs to be ready to pause, and how many attempts the search for a race takes.

use crate::comparison::Comparison;
use crate::support::{Done, Repo};
use crate::{median, print_heading, timed};
use serde_json::Value;

/// Each of so many lines runs this often in the sample, which therefore computes for most of its time.
const LINES: usize = 250;
const ROUNDS: usize = 200;
const SEARCHES: usize = 5;

struct Runtime {
    name: &'static str,
    file: &'static str,
    other_files: &'static [(&'static str, &'static str)],
    /// `STEPS` stands for the lines of work, and `ROUNDS` for how often they run. It ends with a line to pause at.
    source: &'static str,
    step: &'static str,
    attempts: usize,
}

const RUNTIMES: &[Runtime] = &[
    Runtime {
        name: "Go",
        file: "work_test.go",
        other_files: &[("go.mod", "module sample\n\ngo 1.19\n")],
        source: "package work\nimport \"testing\"\nvar sum int\nfunc TestWorks(t *testing.T) {\nfor i := 0; i < ROUNDS; i++ {\nSTEPS}\nsum++ }",
        step: "sum += i\n",
        attempts: 400,
    },
    Runtime {
        name: "Rust",
        file: "src/lib.rs",
        other_files: &[("Cargo.toml", "[package]\nname = 'work'\nedition = '2021'\n[workspace]\n")],
        source: "#[test]\nfn test_works() {\nlet mut sum = 0;\nfor i in 0..ROUNDS {\nSTEPS}\nassert!(sum > 0); }",
        step: "sum += i;\n",
        attempts: 400,
    },
    Runtime {
        name: "Node",
        file: "work.test.js",
        other_files: &[("package.json", r#"{"scripts": {"test": "node --test"}}"#)],
        source: "const { test } = require('node:test');\ntest('test_works', async () => {\nlet sum = 0;\nfor (let i = 0; i < ROUNDS; i++) {\nSTEPS}\nawait require('node:fs').promises.stat('.'); });",
        step: "sum += i;\n",
        attempts: 60,
    },
    Runtime {
        name: "Python",
        file: "test_work.py",
        other_files: &[("pytest.ini", "")],
        source: "def test_works():\n    total = 0\n    for i in range(ROUNDS):\nSTEPS    assert total",
        step: "        total += i\n",
        attempts: 20,
    },
    Runtime {
        name: "The JVM",
        file: "src/test/java/WorkTest.java",
        other_files: &[("pom.xml", include_str!("../../tests/samples/trivial/maven/pom.xml"))],
        source: "class WorkTest {\nint sum;\n@org.junit.jupiter.api.Test void test_works() {\nfor (int i = 0; i < ROUNDS; i++) {\nSTEPS}\nsum++; } }",
        step: "sum += i;\n",
        attempts: 20,
    },
];

pub fn run() {
    print_heading(&["Runtime", "A plain attempt", "Ready to pause", "Ratio"]);
    for runtime in RUNTIMES {
        let source =
            runtime.source.replace("STEPS", &runtime.step.repeat(LINES)).replace("ROUNDS", &ROUNDS.to_string());
        let repo = project(runtime.other_files, runtime.file, &source);
        let no_pause = format!("--delay={}:{}=0", runtime.file, source.lines().count());
        let ms =
            Comparison::measure(|| ms_of_attempt(&repo, runtime, &[]), || ms_of_attempt(&repo, runtime, &[&no_pause]));
        println!("| {} | {:.1} ms | {:.1} ms | {:.2}x |", runtime.name, ms.baseline, ms.flakelab, ms.ratio());
    }
    println!();
    print_heading(&["The race turns on", "Attempts", "Seconds"]);
    search("A line after a signal", "done.set()", "done.wait()");
    search("An ordinary line", "state['half'] = True", "while 'half' not in state: time.sleep(0.04)");
}

fn project(other_files: &[(&str, &str)], file: &str, source: &str) -> Repo {
    let repo = Repo::new();
    for (path, content) in other_files {
        repo.write(path, content);
    }
    repo.write(file, source).write(".gitignore", "target\nCargo.lock\n__pycache__\n").commit();
    repo
}

/// The time that each further attempt adds, so that the builds cancel out.
fn ms_of_attempt(repo: &Repo, runtime: &Runtime, options: &[&str]) -> f64 {
    let test = if runtime.name == "Go" { "TestWorks" } else { "test_works" };
    let seconds = |attempts: usize| {
        let mut provoke = repo.command(&["provoke", test, &format!("--runs={attempts}")]);
        let elapsed = timed(|| {
            let done = Done::from(provoke.args(options).output().unwrap());
            assert_eq!(done.code, 0, "{done:?}");
        });
        elapsed.as_secs_f64()
    };
    1000.0 * (seconds(2 + runtime.attempts) - seconds(2)) / runtime.attempts as f64
}

/// A pytest test that takes 100 ms and runs 500 lines, half of them on a second thread. It goes on too early, once that
/// thread has come to `signal`.
fn search(name: &str, signal: &str, wait: &str) {
    let steps = |count: usize| "    total += 1\n".repeat(count);
    let (first, second, own) = (steps(LINES - 1), steps(1), steps(LINES));
    let source = format!(
        "import threading, time\ndone, state = threading.Event(), {{}}\n\
         def work():\n    total = 0\n{first}    {signal}\n{second}    state['total'] = total\n\
         def test_works():\n    total = 0\n    time.sleep(0.07)\n    threading.Thread(target=work).start()\n{own}\
         \x20   {wait}\n    time.sleep(0.03)\n    assert 'total' in state\n"
    );
    let (mut attempts, mut seconds) = (Vec::new(), Vec::new());
    for _ in 0..SEARCHES {
        let answer =
            project(&[("pytest.ini", "")], "test_work.py", &source).json(&["diagnose", "test_works", "--only=timing"]);
        assert!(answer["delays"][0].is_object(), "{answer:#}");
        let runs =
            |tally: &Value| ["passes", "fails"].map(|count| tally[count].as_f64().unwrap_or(0.0)).iter().sum::<f64>();
        let rows = answer["experiments"].as_array().unwrap();
        attempts.push(rows.iter().map(|row| runs(&row["trigger"]) + runs(&row["control"])).sum());
        seconds.push(answer["elapsed_ms"].as_f64().unwrap() / 1000.0);
    }
    println!("| {name} | {:.0} | {:.0} |", median(attempts), median(seconds));
}
