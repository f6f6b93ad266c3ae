use crate::support::{Done, Repo, SLEEPY, Terminal};
use serde_json::{Value, json};

const CONFIG: &str = ".flakelab/config.yml";
const DRAWS: &str = "import random\n\ndef test_draws():\n    random.random()\n";

fn column(answer: &Value, field: &str) -> Value {
    answer["findings"].as_array().unwrap_or_else(|| panic!("{answer}")).iter().map(|it| it[field].clone()).collect()
}

#[test]
fn fail_on_counts_only_what_is_not_hidden() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("test_b.py", DRAWS);
    let codes = || {
        ["critical", "high", "medium", "low", "info", "any", "none"]
            .map(|level| repo.run(&["scan", "--fail-on", level]).code)
    };
    assert_eq!((codes(), repo.run(&["scan"]).code), ([0, 0, 1, 1, 1, 1, 0], 0));
    repo.write("test_a.py", SLEEPY.replace("(1)", "(1)  # flakelab-ignore[hard-sleep]: slow disk"));
    assert_eq!(codes(), [0, 0, 0, 1, 1, 1, 0]);
    repo.run(&["baseline", "findings"]);
    assert_eq!(codes(), [0; 7]);
    let answer = repo.json(&["scan", "--show-hidden"]);
    assert_eq!(
        (&answer["hidden"], &answer["hidden_findings"][0]["reason"]),
        (&json!({"baseline": 1, "suppressed": 1}), &json!("slow disk"))
    );

    let done = repo
        .write("test_a.py", SLEEPY.replace("(1)", "(1)  # flakelab-ignore[hard-sleep]"))
        .run(&["scan", "--fail-on=medium"]);
    assert!(
        done.code == 1 && done.stderr.contains("test_a.py:4: this marker hides nothing: it gives no reason"),
        "{done:?}"
    );
}

#[test]
fn a_baseline_follows_moves_but_not_copies_or_second_sleeps() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("test_gone.py", DRAWS).commit();
    assert_eq!(repo.json(&["baseline", "findings", "--lang=tr"])["added"], 2);
    repo.git(&["rm", "-q", "test_a.py", "test_gone.py"]);
    let moved = SLEEPY.replace("    time.sleep(1)", "  # moved\n  time.sleep( 1 )");
    repo.write("tests/test_b.py", &moved);
    assert_eq!(repo.places(&["--all"]), [""; 0]);

    repo.commit().write("test_copy.py", SLEEPY);
    assert_eq!(repo.places(&[]), ["test_copy.py:4"]);
    std::fs::remove_file(repo.root.join("test_copy.py")).unwrap();

    let pruned = repo.json(&["baseline", "findings", "--prune"]);
    assert_eq!([&pruned["pruned"], &pruned["total"]], [1, 1]);
    repo.commit()
        .write("tests/test_b.py", moved.replace("  # moved", "  time.sleep(1)\n  # moved"))
        .write("test_copy.py", SLEEPY);
    assert_eq!(repo.places(&[]), ["test_copy.py:4", "tests/test_b.py:4"]);
    assert_eq!(repo.json(&["baseline", "findings", "--prune"])["total"], 1);
}

#[test]
fn a_damaged_or_newer_baseline_is_an_error_and_stays() {
    let repo = Repo::new();
    for (content, words) in
        [("<<<<<<< HEAD\n{}", "merge conflict"), ("", "damaged"), (r#"{"version": 2}"#, "newer flakelab")]
    {
        repo.write(".flakelab/baseline.json", content).run(&["scan"]).assert_refused(&[words]);
        repo.run(&["baseline", "findings"]).assert_refused(&[words]);
        assert_eq!(repo.read(".flakelab/baseline.json"), content);
    }
}

#[test]
fn config_shapes_the_rules_and_the_paths() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("legacy/test_b.py", DRAWS).write("checks/c.py", SLEEPY);
    repo.write("test_m.py", "def test_m(mocker):\n    mocker.patch('a')\n    mocker.patch('b')\n");
    repo.write(
        "t/d.bats",
        "  curl https://example.com\n# flakelab-ignore[no-network]: a stub\ncurl x\necho curl y\nsleep 12\n",
    );
    let scan = |config: &str| column(&repo.write(CONFIG, config).json(&["scan"]), "file");
    assert_eq!(scan("scan: {enabled: false}"), json!([]));
    assert_eq!(scan("scan: {rules: {hard-sleep: off}, mock_threshold: 2}"), json!(["legacy/test_b.py", "test_m.py"]));
    assert_eq!(scan("scan: {test_paths: [checks], exclude: ['legacy/**']}"), json!(["checks/c.py", "test_a.py"]));
    let custom = "  custom_rules:\n    - {id: no-network, severity: critical, paths: ['*.bats'], message: Use the stub., forbid: ['curl *'], forbid_regex: ['sleep \\d{2}']}\n";
    let answer = repo
        .write(CONFIG, format!("scan:\n  rules: {{hard-sleep: high, unseeded-random: false}}\n{custom}"))
        .json(&["scan"]);
    assert_eq!(
        (column(&answer, "line"), column(&answer, "severity")),
        (json!([1, 5, 4]), json!(["critical", "critical", "high"]))
    );
    assert_eq!(answer["findings"][0]["title"], "Use the stub.");
    for (config, words) in [
        ("scan: {rules: {hard-slep: off}}", "`hard-slep`, which is no rule"),
        ("scan: {rules: {hard-sleep: severe}}", "config.yml:1:28"),
        ("scan: {custom_rules: [{id: a, message: m, forbid_regex: ['(']}]}", "bad pattern `(`"),
        ("scan: {custom_rules: [{id: hard-sleep, message: m, forbid: [x]}]}", "two rules named"),
        ("scan: {rerun: 1}\nrunner: {command: pytest -x}", "never a shell string"),
    ] {
        repo.write(CONFIG, config).run(&["scan"]).assert_refused(&[words]);
    }
}

/// Tests whose names say how they behave. The flaky one fails half the time.
fn flagged_tests() -> Repo {
    let repo = Repo::new();
    let tests: String = ["flaky", "red", "green", "absent"].map(|name| SLEEPY.replace("waits", name)).concat();
    repo.write("test_a.py", tests + "    time.sleep(2)\n\ndef helper():\n    time.sleep(1)\n");
    repo.write(
        "run.sh",
        "case $1 in test_flaky) exit $((RANDOM % 2));; test_red) exit 1;; test_absent) exit 127;; esac",
    );
    repo.write(CONFIG, "runner:\n  command: [bash, run.sh, '{{.Test}}']\n");
    repo
}

#[test]
fn reruns_fold_into_the_findings_and_drop_none() {
    let repo = flagged_tests();
    let done = repo.run(&["scan", "--rerun=50", "--format=json"]);
    let answer = done.json();
    assert_eq!(
        column(&answer, "verdict"),
        json!(["flaky", "real_failure", "transient", "inconclusive", "inconclusive", null])
    );
    assert_eq!(column(&answer, "severity"), json!(["medium", "medium", "info", "medium", "medium", "medium"]));
    let notes = column(&answer, "note").to_string();
    assert!(
        ["Confirmed", "must not be quarantined", "fails less than 5.9%"].iter().all(|words| notes.contains(words)),
        "{notes}"
    );
    assert_eq!(
        (done.stderr.matches("against the working tree").count(), done.stderr.matches("warning:").count()),
        (1, 3)
    );
    assert_eq!(repo.json(&["history", "absent"])["tests"][0]["campaigns"].as_array().unwrap().len(), 1);
    assert_eq!(repo.json(&["scan", "--rerun"])["findings"][2]["rerun"]["runs"], 5);
}

#[test]
fn config_reruns_need_both_opt_ins() {
    let repo = flagged_tests();
    let reruns = |options: &[&str]| !repo.json(&[&["scan"], options].concat())["findings"][1]["verdict"].is_null();
    let runner = repo.read(CONFIG);
    assert!(repo.run(&["trust"]).stdout.contains("runner.command: bash run.sh"));
    assert!(!reruns(&[]));
    repo.write(CONFIG, format!("scan: {{rerun: 1}}\n{runner}"));
    assert!(reruns(&[]) && !reruns(&["--rerun=0"]));
    repo.write(CONFIG, format!("scan: {{rerun: 1}}\n{runner}  before_each: [touch, ran]\n"));
    assert!(!reruns(&[]) && repo.run(&["scan"]).stderr.contains("flakelab trust") && !repo.root.join("ran").exists());
    repo.write(CONFIG, format!("scan: {{rerun: 1}}\n{runner}")).run(&["trust", "--revoke"]);
    assert!(!reruns(&[]));
}

fn hostile() -> Repo {
    let repo = Repo::new();
    repo.write(
        "e2e/a, b: ü.spec.js",
        "it('<b>`x`</b> 100%\\n::error::x', async () => {\n\tconst é = 1; await sleep(5); // \x1b[2J```\n});\n",
    )
    .write("test_b.py", DRAWS);
    repo
}

#[test]
fn every_format() {
    let repo = hostile();
    for format in ["text", "json", "markdown", "sarif", "github"] {
        let output = repo.run(&["scan", "--format", format]).stdout;
        assert!(!output.contains('\x1b') && output == repo.run(&["scan", "--format", format]).stdout);
        insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format!("scan_{format}"), output.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
        });
    }
}

#[test]
#[ignore = "needs Python's jsonschema, and the SARIF schema from npm"]
fn sarif_fits_its_schema() {
    let repo = hostile();
    repo.write("test_c.py", SLEEPY.replace("(1)", "(1)  # flakelab-ignore[hard-sleep]: fine"));
    let schema = std::env::var("FLAKELAB_TEST_NODE_MODULES").unwrap()
        + "/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
    let fits = |sarif: &str| {
        let check = "import json, jsonschema, sys; jsonschema.validate(json.loads(sys.argv[1]), json.load(open(sys.argv[2], encoding='utf-8-sig')))";
        repo.program("python3").args(["-c", check, sarif, &schema]).output().unwrap().status.success()
    };
    let sarif = repo.run(&["scan", "--format=sarif", "--show-hidden"]).stdout;
    assert!(fits(&sarif) && !fits(&sarif.replace("\"warning\"", "\"medium\"")));
}

#[test]
fn turkish_comes_from_the_flag_then_config_then_the_locale() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY);
    let finding = |args: &[&str]| {
        Done::from(repo.command(&["scan", "--format=json"]).args(args).env("LC_ALL", "tr_TR.UTF-8").output().unwrap())
            .json()["findings"][0]
            .clone()
    };
    let (turkish, english) = (finding(&[]), finding(&["--lang=en"]));
    assert_eq!([&turkish["title"], &english["title"], &turkish["severity"]], ["Sabit bekleme", "Fixed wait", "medium"]);
    assert_eq!(turkish["fingerprint"], english["fingerprint"]);
    repo.write(CONFIG, "lang: en\nrunner: {command: ['true']}");
    assert_eq!([&finding(&[])["title"], &finding(&["--lang=tr"])["title"]], ["Fixed wait", "Sabit bekleme"]);
    assert!(
        repo.run(&["rerun", "waits", "--runs=40", "--lang=tr"])
            .stdout
            .contains("geçici, 40 denemede yinelenmedi: başarısızlık oranı %7,3")
    );
}

#[test]
fn odd_files_are_read_or_skipped_with_a_notice() {
    let repo = Repo::new();
    let utf16: Vec<u8> = format!("\u{feff}{SLEEPY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write("test_bom.py", format!("\u{feff}{SLEEPY}"))
        .write("test_utf16.py", utf16)
        .write("test_latin.py", [b"# caf\xe9", SLEEPY.replace("import", "\nimport").as_bytes()].concat());
    repo.write("test_binary.py", format!("{SLEEPY}\0")).write("test_large.py", SLEEPY.repeat(50_000));
    std::os::unix::fs::symlink("/dev/zero", repo.root.join("test_link.py")).unwrap();
    assert_eq!(repo.places(&[]), ["test_bom.py:4", "test_latin.py:5", "test_utf16.py:4"]);
    assert_eq!(
        repo.run(&["scan"]).stderr,
        "test_binary.py was skipped: it is binary\ntest_large.py was skipped: it is larger than 2 MiB\n"
    );
}

#[test]
fn the_rules_page_is_current() {
    let repo = Repo::new();
    assert!(
        repo.run(&["rules", "--format=markdown"]).stdout == include_str!("../../docs/rules.md"),
        "run `flakelab rules --format markdown > docs/rules.md`"
    );
    assert!(repo.run(&["rules", "hard-sleep"]).stdout.contains("Better:"));
    repo.run(&["rules", "sleep"]).assert_refused(&["The rules are hard-sleep"]);
}

#[test]
fn the_workbench_suppresses_and_accepts() {
    let repo = Repo::new();
    let original = format!("\u{feff}{}", SLEEPY.trim_end().replace("    ", "\t").replace('\n', "\r\n"));
    repo.write("test_a.py", &original).write("test_b.py", DRAWS).write("test_c.py", DRAWS);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("Findings (3)").press("s\rquite slow\r").shows("Findings (2)").shows("1 hidden");
    assert_eq!(
        repo.read("test_a.py"),
        original.replace("\ttime", "\t# flakelab-ignore[hard-sleep]: quite slow\r\n\ttime")
    );
    screen.press("g b").shows("Accept 1 finding into").shows("test_b.py:4");
    assert!(!repo.root.join(".flakelab").exists());
    screen.press("y").shows("Findings (1)").press("hg").shows("Suppressed: quite slow");
    assert_eq!(repo.places(&[]), ["test_c.py:4"]);
}

#[test]
fn copy_reaches_the_clipboard_tool() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("../bin/wl-copy", "#!/bin/sh\ncat > ../clipboard\n");
    assert!(repo.program("chmod").args(["+x", "../bin/wl-copy"]).status().unwrap().success());
    let path = format!("{}:{}", repo.root.join("../bin").display(), std::env::var("PATH").unwrap());
    let done: Done = repo
        .command(&["scan", "--copy"])
        .env("PATH", path)
        .env("WAYLAND_DISPLAY", "w")
        .env_remove("SSH_TTY")
        .output()
        .unwrap()
        .into();
    assert_eq!((repo.read("../clipboard"), &*done.stderr), (done.stdout, "Copied to the clipboard.\n"));
}

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_hook_stops_a_sleep() {
    let (hooks, repo) = (Repo::new(), Repo::new());
    let revision = hooks
        .write(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"))
        .commit()
        .git(&["rev-parse", "HEAD"]);
    repo.write(
        ".pre-commit-config.yaml",
        format!(
            "repos:\n- {{repo: {}, rev: '{}', hooks: [{{id: flakelab-system}}]}}\n",
            hooks.root.display(),
            revision.trim()
        ),
    );
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_flakelab")).with_file_name("");
    let run = |test: &str| -> Done {
        repo.write("test_a.py", test).git(&["add", "-A"]);
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        repo.program("pre-commit")
            .arg("run")
            .env("PATH", path)
            .env("PRE_COMMIT_HOME", repo.temp())
            .output()
            .unwrap()
            .into()
    };
    let (stopped, passed) = (run(SLEEPY), run(DRAWS));
    assert!(stopped.code == 1 && stopped.stdout.contains("hard-sleep") && passed.code == 0, "{stopped:?} {passed:?}");
}
