use crate::support::{Done, Repo};
use crate::{median, status, timed};
use std::time::Duration;

const ROUNDS: usize = 5;

fn loop_rate(repo: &Repo, argv: &[&str], count: usize, jobs: usize) -> f64 {
    let each = || {
        (0..count / jobs).for_each(|_| {
            assert!(repo.program(argv[0]).args(&argv[1..]).output().unwrap().status.success(), "{argv:?}")
        });
    };
    count as f64 / timed(|| std::thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(each)))).as_secs_f64()
}

/// Attempts a second: from start to exit, and with the build left out.
fn campaign_rates(repo: &Repo, test: &str, runs: usize) -> [f64; 2] {
    let mut answer = None;
    let took =
        timed(|| answer = Some(repo.json(&["rerun", test, "--runs", &runs.to_string(), "--isolation=namespace"])));
    let answer = answer.unwrap();
    assert_eq!(answer["passes"], runs, "{answer}");
    [took.as_secs_f64(), answer["elapsed_ms"].as_f64().unwrap() / 1e3].map(|seconds| runs as f64 / seconds)
}

/// Both sides take turns, with warm caches, and the medians are compared.
fn row(name: &str, baseline: impl Fn() -> f64, ours: impl Fn() -> f64) {
    let (theirs, ours): (Vec<f64>, Vec<f64>) = (0..=ROUNDS).map(|_| (baseline(), ours())).skip(1).unzip();
    let (theirs, ours) = (median(theirs), median(ours));
    println!("| {name} | {theirs:.1} | {ours:.0} | {:.2}x |", ours / theirs);
}

fn go() -> Repo {
    let repo = Repo::new();
    let test = "package m\n\nimport (\n\t\"net/http\"\n\t\"testing\"\n)\n\nfunc TestOK(t *testing.T) {\n\tif http.StatusText(200) != \"OK\" {\n\t\tt.Fail()\n\t}\n}\n";
    repo.write("go.mod", "module m\n\ngo 1.21\n").write("a_test.go", test).commit();
    repo
}

fn rust(body: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n").write(".gitignore", "target\n");
    repo.write("src/lib.rs", format!("#[test]\nfn ok() {{\n    {body}\n}}\n")).commit();
    repo
}

pub fn speed() {
    let cores = std::thread::available_parallelism().unwrap().get();
    println!("| A trivial test | Baseline, a second | flakelab, a second | Ratio |\n| --- | --- | --- | --- |");
    let go = go();
    let go_test = ["go", "test", "-count=1", "-run", "^TestOK$"];
    row(
        "Go, 600 attempts, against `go test -count=1 -run`",
        || loop_rate(&go, &go_test, 6, 1),
        || campaign_rates(&go, "TestOK", 600)[0],
    );
    let binary = go.temp().join("bare.test").display().to_string();
    loop_rate(&go, &["go", "test", "-c", "-o", &binary], 1, 1);
    let bare = || loop_rate(&go, &[&binary, "-test.run=^TestOK$"], 600, cores);
    row("The same without the build, against its bare binary on all cores", bare, || {
        campaign_rates(&go, "TestOK", 600)[1]
    });

    let rust = rust("assert_eq!(1 + 1, 2);");
    let cargo_test = ["cargo", "test", "--", "--exact", "ok"];
    row(
        "Rust, 600 attempts, against `cargo test -- --exact`",
        || loop_rate(&rust, &cargo_test, 20, 1),
        || campaign_rates(&rust, "ok", 600)[0],
    );

    let python = Repo::new();
    python.write("test_a.py", "def test_ok():\n    assert 1 + 1 == 2\n").write(".gitignore", "__pycache__\n").commit();
    let pytest = ["pytest", "test_a.py::test_ok"];
    row(
        "pytest, 300 attempts, against `pytest ID`",
        || loop_rate(&python, &pytest, 6, 1),
        || campaign_rates(&python, "test_ok", 300)[0],
    );
}

pub fn memory() {
    println!(
        "| Campaign | Memory at a tenth of the time | Peak | Most descriptors | Left in the temp folder |\n| --- | --- | --- | --- | --- |"
    );
    let flood = "let line = \"x\".repeat(999); for _ in 0..1_000_000 { println!(\"{line}\"); }";
    for (name, repo, runs) in [("100,000 attempts", rust(""), 100_000), ("A test that prints 1 GB", rust(flood), 1)] {
        let mut child = repo.start(&["rerun", "ok", "--runs", &runs.to_string()]);
        let folder = std::path::PathBuf::from(format!("/proc/{}", child.id()));
        let (mut samples, mut descriptors) = (Vec::new(), 0);
        while child.try_wait().unwrap().is_none() {
            samples.push(status(&folder, "VmHWM:") / 1024);
            descriptors = descriptors.max(std::fs::read_dir(folder.join("fd")).map_or(0, Iterator::count));
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(Done::of(child).json()["passes"], runs);
        let left = if repo.temp_is_empty() { "nothing" } else { "files" };
        println!(
            "| {name} | {} MB | {} MB | {descriptors} | {left} |",
            samples[samples.len() / 10],
            samples.iter().max().unwrap()
        );
    }
}
