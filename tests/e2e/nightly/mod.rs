//! `init`, and the workflows that it writes, played against a stand-in for GitHub.

mod api;
mod install;
mod job;

use crate::support::{Done, Repo};
use api::{Api, Artifact, Origin};
use job::{Job, PlayedJob, SHARDS, read_workflow};
use serde_json::{Value, json};
use std::io::{Cursor, Write};

const NIGHTLY: &str = ".github/workflows/flakelab-nightly.yml";
const PULL_REQUEST: &str = ".github/workflows/flakelab.yml";
/// The workflows that flakelab 0.1 wrote, which rebuild the history from artifacts.
const RELEASED_NIGHTLY: &str = "released/flakelab-nightly.yml";
const RELEASED_PULL_REQUEST: &str = "released/flakelab.yml";
const FIND_PULL_REQUEST: &str = "GET pulls?state=open&head=acme:flakelab/quarantine";

/// A repository with its workflows committed, and the GitHub on which they run.
struct Team {
    repo: Repo,
    api: Api,
}

#[derive(Clone, Copy, PartialEq)]
enum Moody {
    Passes,
    Fails,
}

impl Team {
    /// The repository has four tests. `test_moody` fails when the variable `MOOD` is set, and the others always pass.
    fn new() -> Self {
        let repo = Repo::with_script("test \"$1\" != test_moody -o -z \"$MOOD\"");
        let tests = ["moody", "one", "two", "three"].map(|name| format!("def test_{name}(): pass\n"));
        repo.write("test_a.py", tests.concat());
        repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n");
        assert_eq!(repo.run(&["init", "--github"]).code, 0);
        repo.write(RELEASED_NIGHTLY, include_str!("../../samples/workflows-v1/flakelab-nightly.yml"));
        repo.write(RELEASED_PULL_REQUEST, include_str!("../../samples/workflows-v1/flakelab.yml")).commit();
        std::fs::create_dir_all(repo.temp().join("github/acme")).unwrap();
        std::os::unix::fs::symlink(&repo.root, repo.temp().join("github/acme/shop")).unwrap();
        let api = Api::new(repo.temp().join("api"));
        Self { repo, api }
    }

    fn play(&self, job: Job) -> PlayedJob {
        job.play(&self.repo, &self.api)
    }

    /// Plays some shards of one nightly run, its gate, and the job that shares the results. Returns the gate.
    fn shared_night(&self, run: usize, moody: Moody, shards: usize) -> PlayedJob {
        let nightly = Job { workflow: NIGHTLY, run, ..Job::default() };
        for shard in 1..=shards {
            self.play(Job { name: "test", shard, moody_fails: moody == Moody::Fails, ..nightly });
        }
        let gate = self.play(Job { name: "gate", ..nightly });
        assert!(self.play(Job { name: "share", ..nightly }).has_passed);
        gate
    }

    /// Plays the shards of one run of the released nightly and lists their artifacts. Then plays the run's gate, and returns that.
    fn night(&mut self, run: usize, moody: Moody, origin: Origin) -> PlayedJob {
        let nightly = Job { workflow: RELEASED_NIGHTLY, run, ..Job::default() };
        for shard in 1..=SHARDS {
            let played = self.play(Job { name: "test", shard, moody_fails: moody == Moody::Fails, ..nightly });
            let zip = shard_artifact(shard, &played.read("flakelab/events.jsonl"));
            let name = format!("flakelab-nightly-{shard}");
            self.api.add_artifact(Artifact { run, name, origin, is_expired: false, zip: Some(zip) });
        }
        self.play(Job { name: "gate", ..nightly })
    }

    /// Makes GitHub accept a commit. `tree` is the ID that it gives the new tree, where that of the old one is `old`.
    fn accept_commit(&self, tree: &str) {
        self.api.answer("GET git/commits/abc", json!({"tree": {"sha": "old"}}));
        self.api.answer("POST git/trees", json!({"sha": tree}));
        self.api.answer("POST git/commits", json!({"sha": "proposal"}));
    }

    /// Runs `ci propose` by itself, with an empty quarantine.
    fn propose(&self) -> Value {
        self.repo.write("proposal.yml", "version: 1\ntests: []\nlog: []\n");
        let gh_folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/github");
        let mut command = self.repo.command(&["ci", "propose", "proposal.yml", "--branch=main", "--format=json"]);
        command.env("PATH", format!("{gh_folder}:{}", std::env::var("PATH").unwrap()));
        command.env("API", &self.api.folder).env("GITHUB_REPOSITORY", "acme/shop").env("GITHUB_SHA", "abc");
        Done::from(command.output().unwrap()).json()
    }
}

/// A zip of a shard's events and coverage. Each shard covers one line of four, and the fourth is never covered.
fn shard_artifact(shard: usize, events: &str) -> Vec<u8> {
    let coverage = format!("SF:a\nDA:{shard},1\nDA:4,0\nend_of_record\n");
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("events.jsonl", events), ("coverage/lcov.info", &coverage)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn five_nights_are_shared_and_lead_to_a_quarantine_and_a_pull_request_only_pulls() {
    let team = Team::new();
    let moods = [Moody::Passes, Moody::Fails, Moody::Passes, Moody::Fails, Moody::Passes];
    let gates: Vec<PlayedJob> =
        moods.into_iter().zip(1..).map(|(mood, run)| team.shared_night(run, mood, SHARDS)).collect();
    assert_eq!(Vec::from_iter(gates.iter().map(|gate| gate.has_passed)), [true, false, true, false, true]);
    assert!(gates[3].read("summary").contains("| regression | test\\_a.py::test\\_moody"));
    assert!(gates[3].read("output") == "changed=\n" && gates[4].read("output").contains("quarantine.yml"));

    let shared = team.repo.git(&["show-ref"]);
    let pull_request = team.play(Job { workflow: PULL_REQUEST, name: "gate", run: 6, shard: 0, moody_fails: true });
    assert!(!pull_request.has_passed && pull_request.read("summary").contains("has flaked before"));
    assert_eq!(team.repo.git(&["show-ref"]), shared);

    // The pull request is red, and the last night was green.
    let summary = pull_request.read("summary");
    let first_screen: Vec<&str> = summary.lines().take(8).collect();
    assert!(first_screen[0].starts_with("## flakelab ✗ red"), "{summary}");
    assert!(first_screen[4].starts_with("- **Is main green?** ✓ green: 4 passed"), "{summary}");
    assert!(first_screen[5].starts_with("- **What needs a person today?** No test is broken"), "{summary}");
    let link = first_screen[6].strip_prefix("- **Which flakes cost most?** [`test_moody`](#").expect(&summary);
    let (anchor, _) = link.split_once(") lost").expect(&summary);
    let (_, story) = summary.split_once(&format!("<a id=\"{anchor}\"></a>")).expect(&summary);
    assert!(story.contains("test_a.py::test_moody") && story.contains("Next: "), "{summary}");
    assert!(first_screen[7].starts_with("- **Is that getting better?** It takes two weeks"), "{summary}");
}

#[test]
fn a_night_that_has_lost_some_or_all_of_its_shards_is_not_green() {
    let team = Team::new();
    for (shards, complaint) in [(2, "shard 3/3 is missing"), (0, "Unaccounted for")] {
        let gate = team.shared_night(shards, Moody::Passes, shards);
        assert!(!gate.has_passed && gate.read("summary").contains(complaint), "{}", gate.read("summary"));
    }
}

#[test]
fn five_nights_of_the_released_workflows_leave_runs_a_report_and_a_proposal() {
    let mut team = Team::new();
    // Of the first run, one artifact has expired and the other has been deleted.
    let first_run = |name: &str| Artifact { run: 1, name: name.to_owned(), ..Artifact::default() };
    team.api.add_artifact(Artifact { is_expired: true, ..first_run("flakelab-nightly-1") });
    team.api.add_artifact(first_run("flakelab-nightly-2"));
    assert!(team.night(2, Moody::Passes, Origin::Own).has_passed);

    // Other artifacts push the earlier nights on to a second page.
    for _ in 0..120 {
        team.api.add_artifact(Artifact { run: 2, name: "binaries".to_owned(), ..Artifact::default() });
    }
    assert!(!team.night(3, Moody::Fails, Origin::Own).has_passed);
    team.night(4, Moody::Passes, Origin::Own);
    team.night(5, Moody::Fails, Origin::Fork);

    // If the fork's night counted, this would be the fifth, and the test would be quarantined.
    let fourth = team.night(6, Moody::Fails, Origin::Own);
    assert_eq!(fourth.read("output"), "changed=\n");
    assert!(fourth.read("summary").contains("| regression | test\\_a.py::test\\_moody"));

    let fifth = team.night(7, Moody::Passes, Origin::Own);
    assert!(fifth.has_passed);
    assert!(fifth.read("output").contains("quarantine.yml"));
    assert!(fifth.read("dashboard/index.html").contains("test_moody"));

    let mut list_runs = team.repo.command(&["runs", "--format", "json"]);
    let listing = Done::from(list_runs.current_dir(fifth.machine.join("work")).output().unwrap()).json();
    let runs = listing["runs"].as_array().unwrap();
    let gates: Vec<&Value> = runs.iter().map(|run| &run["gate"]).collect();
    assert_eq!(gates, ["green", "red", "green", "red", "green"]);
    assert_eq!(runs[0]["baseline"], runs[1]["id"]);
    assert_eq!(runs[1]["coverage"]["percent"], 75.0);

    team.accept_commit("new");
    team.api.answer("POST git/refs", json!({}));
    team.api.answer(FIND_PULL_REQUEST, json!([]));
    team.api.answer("POST pulls", json!({"html_url": "pull/1"}));
    assert!(team.play(Job { workflow: NIGHTLY, name: "propose", run: 7, ..Job::default() }).has_passed);
    assert!(team.api.sent("POST git/trees").unwrap().to_string().contains("test_a.py::test_moody"));
    assert_eq!(team.api.sent("POST pulls").unwrap()["base"], "main");

    // The proposal is not merged yet, so the test still fails a pull request.
    let pull_request =
        team.play(Job { workflow: RELEASED_PULL_REQUEST, name: "gate", run: 8, shard: 0, moody_fails: true });
    assert!(!pull_request.has_passed);
    assert!(pull_request.read("summary").contains("has flaked before"));
    assert!(pull_request.machine.join("flakelab/events.jsonl").exists());
}

#[test]
fn the_nightly_hunt_is_red_for_a_flake_and_leaves_its_diagnoses() {
    let team = Team::new();
    team.repo
        .write(".flakelab/config.yml", "runner: {command: [bash, -c, 'test ! -e left && touch left', '{{.Test}}']}");
    team.repo.commit();
    // The first shard has the sweep that runs each test twice.
    let played = team.play(Job { workflow: NIGHTLY, name: "hunt", shard: 1, ..Job::default() });
    assert!(!played.has_passed);
    assert!(played.read("summary").contains("not-repeatable"), "{}", played.read("summary"));
    assert!(played.read("hunt.jsonl").contains("not-repeatable"));
}

#[test]
fn a_later_proposal_moves_the_branch_and_opens_no_second_pull_request() {
    let team = Team::new();
    let move_branch = "PATCH git/refs/heads/flakelab/quarantine";
    team.accept_commit("new");
    team.api.answer("GET git/ref/heads/flakelab/quarantine", json!({}));
    team.api.answer(move_branch, json!({}));
    team.api.answer(FIND_PULL_REQUEST, json!([{"html_url": "pull/1"}]));

    assert_eq!(team.propose()["url"], "pull/1");
    assert_eq!(team.api.sent(move_branch), Some(json!({"sha": "proposal", "force": true})));
    assert_eq!(team.api.sent("POST pulls"), None);
}

#[test]
fn a_proposal_that_changes_nothing_makes_no_commit() {
    let team = Team::new();
    team.accept_commit("old");
    assert_eq!(team.propose().get("url"), Some(&Value::Null));
    assert_eq!(team.api.sent("POST git/commits"), None);
}

#[test]
fn init_overwrites_nothing() {
    let repo = Team::new().repo;
    assert!(repo.read(".flakelab/config.yml").starts_with("runner:"));
    repo.write(PULL_REQUEST, repo.read(PULL_REQUEST) + "# mine\n").commit();
    assert!(repo.run(&["init", "--github"]).stdout.contains("Kept"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_job_either_has_the_code_or_can_write() {
    let repo = Team::new().repo;
    for path in [NIGHTLY, PULL_REQUEST] {
        let workflow = read_workflow(&repo, path);
        for job in workflow["jobs"].as_object().unwrap().values() {
            let permissions = job.get("permissions").unwrap_or(&workflow["permissions"]);
            let can_write = permissions.to_string().contains("write");
            let steps = job["steps"].to_string();
            let has_code = ["checkout", "cache", "flakelab run"].iter().any(|sign| steps.contains(sign));
            assert_ne!(can_write, has_code, "{job}");
        }
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let repo = Repo::new();
    repo.add_sample("cargo").add_sample("go").add_sample("maven");
    repo.write("api/test_a.py", "").write("api/pytest.ini", "");
    repo.write("web/package.json", r#"{"jest": {}}"#).write("web/a.test.js", "");

    let answer = repo.json(&["init", "--github", "--source", "https://example.com/flakelab"]);
    assert_eq!(answer["files"][2]["written"], true);
    for action in ["setup-go", "setup-java", "setup-node", "setup-python"] {
        assert!(repo.read(NIGHTLY).contains(action), "{action}");
    }
    let done = Done::from(repo.program("actionlint").output().unwrap());
    assert_eq!(done.code, 0, "{done:?}");
}
