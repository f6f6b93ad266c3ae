//! `init`, and its workflows played step by step, with folders for GitHub's artifacts and files for its API.

use crate::support::{Done, Repo};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

const NIGHTLY: &str = ".github/workflows/flakelab-nightly.yml";
const PULL_REQUEST: &str = ".github/workflows/flakelab.yml";

struct GitHub {
    repo: Repo,
    api: PathBuf,
    /// Newest first.
    artifacts: Vec<Value>,
}

fn workflow(repo: &Repo, path: &str) -> Value {
    serde_yaml::from_str(&repo.read(path)).unwrap()
}

impl GitHub {
    fn new() -> Self {
        let repo = Repo::with_script("test \"$1\" != test_moody -o -z \"$MOOD\"");
        repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n");
        repo.write(
            "test_a.py",
            ["moody", "one", "two", "three"].map(|name| format!("def test_{name}(): pass\n")).concat(),
        );
        assert_eq!(repo.run(&["init", "--github"]).code, 0);
        let api = repo.commit().temp().join("api");
        fs::create_dir(&api).unwrap();
        Self { repo, api, artifacts: Vec::new() }
    }

    fn answer(&self, request: &str, body: impl AsRef<[u8]>) {
        fs::write(self.api.join(request.replace(|c: char| !c.is_alphanumeric(), "-")), body).unwrap();
    }

    fn list(&mut self, run: usize, name: &str, zip: Option<Vec<u8>>, changes: Value) {
        let id = self.artifacts.len() + 1;
        let made_by = json!({"id": run, "repository_id": 1, "head_repository_id": changes.get("fork").unwrap_or(&json!(1)), "head_branch": "main"});
        self.artifacts.insert(0, json!({"id": id, "name": name, "expired": changes["expired"] == true, "created_at": "2999-01-01T00:00:00Z", "workflow_run": made_by}));
        zip.into_iter().for_each(|zip| self.answer(&format!("GET actions/artifacts/{id}/zip"), zip));
        for (page, number) in self.artifacts.chunks(100).chain([&[][..]]).zip(1..) {
            self.answer(
                &format!("GET actions/artifacts?per_page=100&page={number}"),
                json!({"artifacts": page}).to_string(),
            );
        }
    }

    /// Plays a job on a machine of its own. Returns that machine's folder, and whether the job passed.
    fn play(&self, (path, job): (&str, &str), run: usize, shard: usize, mood: &str) -> (PathBuf, bool) {
        let (machine, uploads) =
            (self.repo.temp().join(format!("{job}-{run}-{shard}")), self.repo.temp().join(format!("uploads-{run}")));
        let work = machine.join("work");
        fs::create_dir_all(&work).and_then(|()| fs::create_dir_all(&uploads)).unwrap();
        let values = [
            ("runner.temp", machine.display().to_string()),
            ("matrix.shard", shard.to_string()),
            ("strategy.job-total", "3".into()),
        ];
        let fill = |text: &Value| {
            values.iter().fold(text.as_str().unwrap().to_owned(), |text, (name, value)| {
                text.replace(&format!("${{{{ {name} }}}}"), value)
            })
        };
        let tools = [
            Path::new(env!("CARGO_BIN_EXE_flakelab")).with_file_name(""),
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/github"),
        ];
        let mut has_passed = true;
        for step in workflow(&self.repo, path)["jobs"][job]["steps"].as_array().unwrap() {
            let (with, up) = (&step["with"], uploads.display());
            let script = match step["uses"].as_str().map(|action| action.split(['/', '@']).nth(1).unwrap()) {
                _ if !has_passed && !step["if"].to_string().contains("!cancelled()") => continue,
                None if step["name"] == "Install flakelab" => continue,
                None => fill(&step["run"]),
                Some("checkout") => format!("git clone -q {} .", self.repo.root.display()),
                Some("upload-artifact") => format!(
                    "p={}; [ -e $p ] || exit 0; mkdir {up}/{1}; [ -d $p ] && p=$p/.; cp -r $p {up}/{1}",
                    fill(&with["path"]),
                    fill(&with["name"])
                ),
                Some("download-artifact") => format!(
                    "mkdir {0}; cp -r {up}/{1} {0}",
                    fill(&with["path"]),
                    with.get("pattern").map_or_else(|| fill(&with["name"]) + "/.", fill)
                ),
                Some(_) => continue,
            };
            let mut bash = self.repo.program("bash");
            bash.args(["-ec", &script])
                .current_dir(&work)
                .envs(step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, fill(value))));
            bash.env(
                "PATH",
                std::env::join_paths(
                    tools.iter().cloned().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
                )
                .unwrap(),
            );
            bash.envs([
                ("GITHUB_REPOSITORY", "acme/shop"),
                ("GITHUB_SHA", "abc"),
                ("GITHUB_BASE_REF", "main"),
                ("GITHUB_RUN_ID", &run.to_string()),
                ("MOOD", mood),
            ]);
            bash.envs([
                ("RUNNER_TEMP", &machine),
                ("API", &self.api),
                ("GITHUB_STEP_SUMMARY", &machine.join("summary")),
                ("GITHUB_OUTPUT", &machine.join("output")),
            ]);
            let done: Done = bash.output().unwrap().into();
            assert!(done.code < 2, "{script}: {done:?}");
            has_passed &= done.code == 0 || step["continue-on-error"] == true;
        }
        (machine, has_passed)
    }

    fn night(&mut self, run: usize, mood: &str, changes: Value) -> (PathBuf, bool) {
        for shard in 1..=3 {
            let events =
                fs::read(self.play((NIGHTLY, "test"), run, shard, mood).0.join("flakelab/events.jsonl")).unwrap();
            let lcov = format!("SF:a\nDA:{shard},1\nDA:4,0\nend_of_record\n");
            let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
            for (name, bytes) in [("events.jsonl", events), ("coverage/lcov.info", lcov.into())] {
                zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
                zip.write_all(&bytes).unwrap();
            }
            self.list(
                run,
                &format!("flakelab-nightly-{shard}"),
                Some(zip.finish().unwrap().into_inner()),
                changes.clone(),
            );
        }
        self.play((NIGHTLY, "gate"), run, 0, "")
    }
}

#[test]
fn five_nights_leave_runs_a_report_and_a_proposal() {
    let mut github = GitHub::new();
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();
    github.list(1, "flakelab-nightly-1", None, json!({"expired": true}));
    github.list(1, "flakelab-nightly-2", None, json!({}));
    assert!(github.night(2, "", json!({})).1);
    (0..120).for_each(|_| github.list(2, "binaries", None, json!({})));
    assert!(!github.night(3, "late", json!({})).1);
    github.night(4, "", json!({}));
    github.night(5, "late", json!({"fork": 2}));
    // With the fork's night this would be the fifth, and the test would be quarantined.
    let (machine, _) = github.night(6, "late", json!({}));
    assert!(
        read(machine.join("output")) == "changed=\n"
            && read(machine.join("summary")).contains("| regression | test\\_a.py::test\\_moody")
    );

    let (machine, has_passed) = github.night(7, "", json!({}));
    let runs = Done::from(
        github.repo.command(&["runs", "--format", "json"]).current_dir(machine.join("work")).output().unwrap(),
    )
    .json()["runs"]
        .take();
    let gates: Vec<&Value> = runs.as_array().unwrap().iter().map(|run| &run["gate"]).collect();
    assert_eq!(
        json!([has_passed, gates, runs[0]["baseline"], runs[1]["coverage"]["percent"]]),
        json!([true, ["green", "red", "green", "red", "green"], runs[1]["id"], 75.0])
    );
    assert!(
        read(machine.join("output")).contains("quarantine.yml")
            && read(machine.join("dashboard/index.html")).contains("test_moody")
    );

    github.answer("GET git/commits/abc", r#"{"tree": {"sha": "old"}}"#);
    ["POST git/trees", "POST git/commits", "POST git/refs"]
        .iter()
        .for_each(|request| github.answer(request, r#"{"sha": "new"}"#));
    github.answer("GET pulls?state=open&head=acme:flakelab/quarantine", "[]");
    github.answer("POST pulls", r#"{"html_url": "pull/1"}"#);
    assert!(github.play((NIGHTLY, "propose"), 7, 0, "").1);
    assert!(
        read(github.api.join("POST-git-trees.sent")).contains("test_a.py::test_moody")
            && read(github.api.join("POST-pulls.sent")).contains(r#""base":"main""#)
    );

    let (machine, has_passed) = github.play((PULL_REQUEST, "gate"), 8, 0, "late");
    assert!(
        !has_passed
            && read(machine.join("summary")).contains("has flaked before")
            && machine.join("flakelab/events.jsonl").exists()
    );
}

#[test]
fn init_overwrites_nothing_and_no_job_that_can_write_has_the_code() {
    let repo = GitHub::new().repo;
    assert!(repo.read(".flakelab/config.yml").starts_with("runner:"));
    repo.write(PULL_REQUEST, repo.read(PULL_REQUEST) + "# mine\n").commit();
    assert!(repo.run(&["init", "--github"]).stdout.contains("Kept") && repo.git(&["status", "--porcelain"]).is_empty());
    for file in [NIGHTLY, PULL_REQUEST].map(|path| workflow(&repo, path)) {
        for job in file["jobs"].as_object().unwrap().values() {
            let can_write = job.get("permissions").unwrap_or(&file["permissions"]).to_string().contains("write");
            assert_ne!(
                can_write,
                ["checkout", "cache", "flakelab run"].iter().any(|it| job["steps"].to_string().contains(it)),
                "{job}"
            );
        }
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let repo = Repo::new();
    ["cargo", "go", "maven"].iter().for_each(|name| _ = repo.add_sample(name));
    repo.write("api/test_a.py", "")
        .write("api/pytest.ini", "")
        .write("web/package.json", r#"{"jest": {}}"#)
        .write("web/a.test.js", "");
    assert_eq!(
        repo.json(&["init", "--github", "--source", "https://example.com/flakelab"])["files"][2]["written"],
        true
    );
    assert!(["setup-go", "setup-java", "setup-node", "setup-python"].iter().all(|it| repo.read(NIGHTLY).contains(it)));
    let done: Done = repo.program("actionlint").output().unwrap().into();
    assert_eq!(done.code, 0, "{done:?}");
}
