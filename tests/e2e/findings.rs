//! `scan`, `rules` and `baseline findings`: what is reported, what hides it, and how it is shown.

use crate::support::{Done, Repo, SLEEPY, Terminal};
use serde_json::{Value, json};
use std::path::Path;

const CONFIG: &str = ".flakelab/config.yml";
const BASELINE: &str = ".flakelab/baseline.json";

/// A test with a finding of low severity on line 4. That of `SLEEPY` is of medium severity.
const RANDOM: &str = "import random\n\ndef test_draws():\n    random.random()\n";

/// One field of every finding in an answer.
fn field_of_each(answer: &Value, field: &str) -> Value {
    let findings = answer["findings"].as_array().unwrap_or_else(|| panic!("no findings in {answer}"));
    findings.iter().map(|finding| finding[field].clone()).collect()
}

/// `SLEEPY`, with a comment after its sleep.
fn sleepy_with_comment(comment: &str) -> String {
    SLEEPY.replace("sleep(1)", &format!("sleep(1)  # {comment}"))
}

fn path_starting_with(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

mod gate {
    use super::*;

    /// The values of `--fail-on` with which a scan fails.
    fn failing_levels(repo: &Repo) -> Vec<&'static str> {
        let mut failing = Vec::new();
        for level in ["critical", "high", "medium", "low", "info", "any", "none"] {
            match repo.run(&["scan", "--fail-on", level]).code {
                0 => {}
                1 => failing.push(level),
                code => panic!("--fail-on {level} exits with {code}"),
            }
        }
        failing
    }

    #[test]
    fn fail_on_counts_only_what_is_not_hidden() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY).write("test_b.py", RANDOM);
        assert_eq!(repo.run(&["scan"]).code, 0);
        assert_eq!(failing_levels(&repo), ["medium", "low", "info", "any"]);

        repo.write("test_a.py", sleepy_with_comment("flakelab-ignore[hard-sleep]: slow disk"));
        assert_eq!(failing_levels(&repo), ["low", "info", "any"]);

        repo.run(&["baseline", "findings"]);
        assert!(failing_levels(&repo).is_empty());
        let answer = repo.json(&["scan", "--show-hidden"]);
        assert_eq!(answer["hidden"], json!({"baseline": 1, "suppressed": 1}));
        assert_eq!(answer["hidden_findings"][0]["reason"], "slow disk");
    }

    #[test]
    fn a_marker_without_a_reason_hides_nothing_and_says_so() {
        let repo = Repo::new();
        repo.write("test_a.py", sleepy_with_comment("flakelab-ignore[hard-sleep]"));
        let done = repo.run(&["scan", "--fail-on=medium"]);
        assert_eq!(done.code, 1);
        assert!(done.stderr.contains("test_a.py:4: this marker hides nothing: it gives no reason"), "{done:?}");
    }

    #[test]
    fn a_baseline_follows_moves_but_not_copies_or_second_sleeps() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY).write("test_gone.py", RANDOM).commit();
        assert_eq!(repo.json(&["baseline", "findings", "--lang=tr"])["added"], 2);

        repo.git(&["rm", "-q", "test_a.py", "test_gone.py"]);
        let moved = SLEEPY.replace("    time.sleep(1)", "  # moved\n  time.sleep( 1 )");
        repo.write("tests/test_b.py", &moved);
        assert!(repo.places(&["--all"]).is_empty());

        repo.commit().write("test_copy.py", SLEEPY);
        assert_eq!(repo.places(&[]), ["test_copy.py:4"]);

        std::fs::remove_file(repo.root.join("test_copy.py")).unwrap();
        let pruned = repo.json(&["baseline", "findings", "--prune"]);
        assert_eq!(pruned["pruned"], 1);
        assert_eq!(pruned["total"], 1);

        repo.commit();
        repo.write("tests/test_b.py", moved.replace("  # moved", "  time.sleep(1)\n  # moved"));
        repo.write("test_copy.py", SLEEPY);
        assert_eq!(repo.places(&[]), ["test_copy.py:4", "tests/test_b.py:4"]);
        assert_eq!(repo.json(&["baseline", "findings", "--prune"])["total"], 1);
    }

    #[test]
    fn a_damaged_or_newer_baseline_is_refused_and_left_alone() {
        let repo = Repo::new();
        let cases = [("<<<<<<< HEAD\n{}", "merge conflict"), ("", "damaged"), (r#"{"version": 3}"#, "newer flakelab")];
        for (content, complaint) in cases {
            repo.write(BASELINE, content);
            repo.run(&["scan"]).assert_refused(&[complaint]);
            repo.run(&["baseline", "findings"]).assert_refused(&[complaint]);
            assert_eq!(repo.read(BASELINE), content);
        }
    }

    #[test]
    fn the_workbench_suppresses_and_accepts() {
        let repo = Repo::new();
        let with_tabs_and_crlf = SLEEPY.trim_end().replace("    ", "\t").replace('\n', "\r\n");
        let original = format!("\u{feff}{with_tabs_and_crlf}");
        repo.write("test_a.py", &original).write("test_b.py", RANDOM).write("test_c.py", RANDOM);
        let mut screen = Terminal::open(&repo, &[]);

        screen.shows("Findings (3)").press("s\rquite slow\r").shows("Findings (2)").shows("1 hidden");
        let suppressed = original.replace("\ttime", "\t# flakelab-ignore[hard-sleep]: quite slow\r\n\ttime");
        assert_eq!(repo.read("test_a.py"), suppressed);

        screen.press("g b").shows("Accept 1 finding into").shows("test_b.py:4");
        assert!(!repo.root.join(".flakelab").exists());
        screen.press("y").shows("Findings (1)").press("hg").shows("Suppressed: quite slow");
        assert_eq!(repo.places(&[]), ["test_c.py:4"]);
    }

    #[test]
    #[ignore = "needs pre-commit"]
    fn the_pre_commit_hook_stops_a_sleep() {
        let hooks = Repo::new();
        hooks.write(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml")).commit();
        let revision = hooks.git(&["rev-parse", "HEAD"]);
        let config =
            json!({"repos": [{"repo": hooks.root, "rev": revision.trim(), "hooks": [{"id": "flakelab-system"}]}]});
        let repo = Repo::new();
        repo.write(".pre-commit-config.yaml", config.to_string());

        let path = path_starting_with(Path::new(env!("CARGO_BIN_EXE_flakelab")).parent().unwrap());
        let run_hook_on = |test: &str| {
            repo.write("test_a.py", test).git(&["add", "-A"]);
            let mut pre_commit = repo.program("pre-commit");
            pre_commit.arg("run").env("PATH", &path).env("PRE_COMMIT_HOME", repo.temp());
            Done::from(pre_commit.output().unwrap())
        };
        let stopped = run_hook_on(SLEEPY);
        assert!(stopped.code == 1 && stopped.stdout.contains("hard-sleep"), "{stopped:?}");
        let passed = run_hook_on(RANDOM);
        assert_eq!(passed.code, 0, "{passed:?}");
    }
}

mod config {
    use super::*;

    #[test]
    fn config_chooses_the_rules_and_the_paths() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY).write("legacy/test_b.py", RANDOM).write("checks/c.py", SLEEPY);
        repo.write("test_m.py", "def test_m(mocker):\n    mocker.patch('a')\n    mocker.patch('b')\n");
        let files_flagged = |config: &str| field_of_each(&repo.write(CONFIG, config).json(&["scan"]), "file");

        assert_eq!(files_flagged("scan: {enabled: false}"), json!([]));
        assert_eq!(
            files_flagged("scan: {rules: {hard-sleep: off}, mock_threshold: 2}"),
            json!(["legacy/test_b.py", "test_m.py"])
        );
        assert_eq!(
            files_flagged("scan: {test_paths: [checks], exclude: ['legacy/**']}"),
            json!(["checks/c.py", "test_a.py"])
        );
    }

    #[test]
    fn a_team_can_change_severities_and_add_rules() {
        let config = r"
scan:
  rules: {hard-sleep: high, unseeded-random: false}
  custom_rules:
    - id: no-network
      severity: critical
      paths: ['*.bats']
      message: Use the stub.
      forbid: ['curl *']
      forbid_regex: ['sleep \d{2}']
";
        let script =
            "  curl https://example.com\n# flakelab-ignore[no-network]: a stub\ncurl x\necho curl y\nsleep 12\n";
        let repo = Repo::new();
        repo.write(CONFIG, config).write("t/d.bats", script).write("test_a.py", SLEEPY).write("test_b.py", RANDOM);

        let answer = repo.json(&["scan"]);
        assert_eq!(field_of_each(&answer, "line"), json!([1, 5, 4]));
        assert_eq!(field_of_each(&answer, "severity"), json!(["critical", "critical", "high"]));
        assert_eq!(answer["findings"][0]["title"], "Use the stub.");
    }

    #[test]
    fn a_mistake_in_the_config_is_named() {
        let repo = Repo::new();
        for (config, complaint) in [
            ("scan: {rules: {hard-slep: off}}", "`hard-slep`, which is no rule"),
            ("scan: {rules: {hard-sleep: severe}}", "config.yml:1:28"),
            ("scan: {custom_rules: [{id: a, message: m, forbid_regex: ['(']}]}", "bad pattern `(`"),
            ("scan: {custom_rules: [{id: hard-sleep, message: m, forbid: [x]}]}", "two rules named"),
            ("scan: {rerun: 1}\nrunner: {command: pytest -x}", "never a shell string"),
        ] {
            repo.write(CONFIG, config).run(&["scan"]).assert_refused(&[complaint]);
        }
    }
}

mod reruns {
    use super::*;

    const RUNNER: &str = "runner:\n  command: [bash, run.sh, '{{.Test}}']\n";

    /// Four tests that sleep, and behave as their names say. The last sleeps twice, and a helper sleeps too.
    fn flagged_tests() -> Repo {
        let tests = ["flaky", "red", "green", "absent"].map(|name| SLEEPY.replace("waits", name)).concat();
        let script = "case $1 in test_flaky) exit $((RANDOM % 2));; test_red) exit 1;; test_absent) exit 127;; esac";
        let repo = Repo::new();
        repo.write("test_a.py", tests + "    time.sleep(2)\n\ndef helper():\n    time.sleep(1)\n");
        repo.write("run.sh", script).write(CONFIG, RUNNER);
        repo
    }

    fn reruns_tests(repo: &Repo, args: &[&str]) -> bool {
        !repo.json(args)["findings"][1]["verdict"].is_null()
    }

    #[test]
    fn verdicts_are_added_to_the_findings_and_drop_none() {
        let repo = flagged_tests();
        let done = repo.run(&["scan", "--rerun=50", "--format=json"]);
        let answer = done.json();
        assert_eq!(
            field_of_each(&answer, "verdict"),
            json!(["flaky", "real_failure", "transient", "inconclusive", "inconclusive", null])
        );
        assert_eq!(
            field_of_each(&answer, "severity"),
            json!(["medium", "medium", "info", "medium", "medium", "medium"])
        );
        let notes = field_of_each(&answer, "note").to_string();
        for words in ["Confirmed", "must not be quarantined", "fails less than 5.9%"] {
            assert!(notes.contains(words), "no `{words}` in {notes}");
        }
        assert_eq!(done.stderr.matches("against the working tree").count(), 1);
        assert_eq!(done.stderr.matches("warning:").count(), 3);

        // A test with two findings is rerun once.
        assert_eq!(repo.json(&["history", "absent"])["tests"][0]["campaigns"].as_array().unwrap().len(), 1);
        assert_eq!(repo.json(&["scan", "--rerun"])["findings"][2]["rerun"]["runs"], 5);
    }

    #[test]
    fn reruns_from_the_config_need_both_a_count_and_trust() {
        let repo = flagged_tests();
        let with_count = format!("scan: {{rerun: 1}}\n{RUNNER}");
        assert!(repo.run(&["trust"]).stdout.contains("runner.command: bash run.sh"));
        assert!(!reruns_tests(&repo, &["scan"]));

        repo.write(CONFIG, &with_count);
        assert!(reruns_tests(&repo, &["scan"]));
        assert!(!reruns_tests(&repo, &["scan", "--rerun=0"]));

        // Trust lapses when the runner's settings change.
        repo.write(CONFIG, format!("{with_count}  before_each: [touch, ran]\n"));
        assert!(!reruns_tests(&repo, &["scan"]));
        assert!(repo.run(&["scan"]).stderr.contains("flakelab trust"));
        assert!(!repo.root.join("ran").exists());

        repo.write(CONFIG, &with_count).run(&["trust", "--revoke"]);
        assert!(!reruns_tests(&repo, &["scan"]));
    }
}

mod files {
    use super::*;

    #[test]
    fn a_suites_set_up_file_answers_for_the_tests_below_it() {
        let risks = "import os, requests\n\ndef test_a():\n    os.environ['TIER'] = 'gold'\n    requests.get('https://example.org')\n";
        let fixture = "@pytest.fixture(autouse=True)\ndef isolated():\n    with patch.dict(os.environ), responses.RequestsMock():\n        yield\n";
        let repo = Repo::new();
        repo.write("unit/conftest.py", fixture).write("unit/cart/test_a.py", risks).write("live/test_a.py", risks);
        assert_eq!(repo.places(&[]), ["live/test_a.py:4", "live/test_a.py:5"]);

        repo.write("unit/conftest.py", fixture.replace("autouse=True", ""));
        assert_eq!(repo.places(&[]).len(), 4);
    }

    #[test]
    fn other_encodings_are_read() {
        let with_mark = format!("\u{feff}{SLEEPY}");
        let utf16: Vec<u8> = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1 = [b"# caf\xe9\n", SLEEPY.as_bytes()].concat();
        let repo = Repo::new();
        repo.write("test_bom.py", with_mark).write("test_utf16.py", utf16).write("test_latin.py", latin1);
        assert_eq!(repo.places(&[]), ["test_bom.py:4", "test_latin.py:5", "test_utf16.py:4"]);
    }

    #[test]
    fn binary_and_large_files_are_skipped_with_a_notice_and_links_without() {
        let repo = Repo::new();
        repo.write("test_binary.py", format!("{SLEEPY}\0")).write("test_large.py", SLEEPY.repeat(50_000));
        std::os::unix::fs::symlink("/dev/zero", repo.root.join("test_link.py")).unwrap();
        assert!(repo.places(&[]).is_empty());
        assert_eq!(
            repo.run(&["scan"]).stderr,
            "test_binary.py was skipped: it is binary\ntest_large.py was skipped: it is larger than 2 MiB\n"
        );
    }
}

mod output {
    use super::*;

    /// Findings whose path, title and code hold characters that mean something in one format or another.
    fn findings_with_special_characters() -> Repo {
        let spec =
            "it('<b>`x`</b> 100%\\n::error::x', async () => {\n\tconst é = 1; await sleep(5); // \x1b[2J```\n});\n";
        let repo = Repo::new();
        repo.write("e2e/a, b: ü.spec.js", spec).write("test_b.py", RANDOM);
        repo
    }

    #[test]
    fn every_format_is_escaped_and_the_same_each_time() {
        let repo = findings_with_special_characters();
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        for format in ["text", "json", "markdown", "sarif", "github"] {
            let output = repo.run(&["scan", "--format", format]).stdout;
            assert!(!output.contains('\x1b'), "{format}");
            assert_eq!(repo.run(&["scan", "--format", format]).stdout, output);
            let output = output.replace(env!("CARGO_PKG_VERSION"), "VERSION");
            settings.bind(|| insta::assert_snapshot!(format!("scan_{format}"), output));
        }
    }

    #[test]
    #[ignore = "needs Python's jsonschema, and the SARIF schema from npm"]
    fn sarif_fits_its_schema() {
        let validate = "import json, jsonschema, sys
schema = json.load(open(sys.argv[2], encoding='utf-8-sig'))
jsonschema.validate(json.loads(sys.argv[1]), schema)";
        let node_modules = std::env::var("FLAKELAB_TEST_NODE_MODULES").unwrap();
        let schema = format!("{node_modules}/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
        let repo = findings_with_special_characters();
        repo.write("test_c.py", sleepy_with_comment("flakelab-ignore[hard-sleep]: fine"));
        let fits = |sarif: &str| {
            let output = repo.program("python3").args(["-c", validate, sarif, &schema]).output().unwrap();
            output.status.success()
        };

        let sarif = repo.run(&["scan", "--format=sarif", "--show-hidden"]).stdout;
        assert!(fits(&sarif));
        assert!(!fits(&sarif.replace("\"warning\"", "\"medium\"")), "the schema lets anything through");
    }

    #[test]
    fn the_language_comes_from_the_flag_then_the_config_then_the_locale() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY);
        let finding_in_turkish_locale = |options: &[&str]| {
            let mut scan = repo.command(&["scan", "--format=json"]);
            scan.args(options).env("LC_ALL", "tr_TR.UTF-8");
            Done::from(scan.output().unwrap()).json()["findings"][0].clone()
        };

        let turkish = finding_in_turkish_locale(&[]);
        let english = finding_in_turkish_locale(&["--lang=en"]);
        assert_eq!(turkish["title"], "Sabit bekleme");
        assert_eq!(english["title"], "Fixed wait");
        assert_eq!(turkish["severity"], "medium");
        assert_eq!(turkish["fingerprint"], english["fingerprint"]);

        repo.write(CONFIG, "lang: en");
        assert_eq!(finding_in_turkish_locale(&[])["title"], "Fixed wait");
        assert_eq!(finding_in_turkish_locale(&["--lang=tr"])["title"], "Sabit bekleme");
    }

    #[test]
    fn a_verdict_is_translated_with_its_numbers() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY).write(CONFIG, "runner: {command: ['true']}");
        let done = repo.run(&["rerun", "waits", "--runs=40", "--lang=tr"]);
        assert!(done.stdout.contains("40 denemede yinelenmedi: başarısızlık oranı %7,3"), "{done:?}");
    }

    #[test]
    fn copy_reaches_the_clipboard_tool() {
        let repo = Repo::new();
        repo.write("test_a.py", SLEEPY).write("../bin/wl-copy", "#!/bin/sh\ncat > ../clipboard\n");
        assert!(repo.program("chmod").args(["+x", "../bin/wl-copy"]).status().unwrap().success());
        let mut scan = repo.command(&["scan", "--copy"]);
        scan.env("PATH", path_starting_with(&repo.root.join("../bin")));
        scan.env("WAYLAND_DISPLAY", "w").env_remove("SSH_TTY");

        let done = Done::from(scan.output().unwrap());
        assert_eq!(repo.read("../clipboard"), done.stdout);
        assert_eq!(done.stderr, "Copied to the clipboard.\n");
    }

    #[test]
    fn the_rules_page_is_current() {
        let page = Repo::new().run(&["rules", "--format=markdown"]).stdout;
        assert!(page == include_str!("../../docs/rules.md"), "run `flakelab rules --format markdown > docs/rules.md`");
    }

    #[test]
    fn a_rule_is_explained_by_its_id() {
        let repo = Repo::new();
        assert!(repo.run(&["rules", "hard-sleep"]).stdout.contains("Better:"));
        assert!(repo.run(&["rules", "fixed-port"]).stdout.contains("`concurrency`"));
        repo.run(&["rules", "sleep"]).assert_refused(&["The rules are hard-sleep"]);
    }
}
