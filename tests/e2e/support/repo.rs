//! A throwaway git repository in which to run the real binary.

use super::done::Done;
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// The repository is `shop` in a temporary folder. Its user's config and temp folders are beside it.
pub struct Repo {
    pub root: PathBuf,
    pub folder: TempDir,
    /// A folder of programs that come before the machine's own.
    pub first_on_path: Option<PathBuf>,
}

impl Repo {
    /// Variables of whoever runs the tests that would change what flakelab does. They are removed.
    pub const FOREIGN: &[&str] = &[
        "GITHUB_ACTIONS",
        "GITHUB_SHA",
        "GITLAB_CI",
        "CI_COMMIT_SHA",
        "BUILDKITE_COMMIT",
        "CARGO_TARGET_DIR",
        "FLAKELAB_LOG",
        "FLAKELAB_STORE",
        "FLAKELAB_THEME",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_WORK_TREE",
        "NO_COLOR",
        "VIRTUAL_ENV",
    ];

    /// An empty repository on the branch `main`, with no commit.
    pub fn new() -> Self {
        Self::init(&[])
    }

    /// Like [`Repo::new`], with more options for `git init`.
    pub fn init(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let repo = Self { root: folder.path().canonicalize().unwrap().join("shop"), folder, first_on_path: None };
        fs::create_dir(&repo.root).unwrap();
        fs::create_dir(repo.temp()).unwrap();
        repo.git(&[&["init", "-q", "-b", "main"], options].concat());
        repo
    }

    /// A repository whose one test, `t.sh::it`, is this script, judged by its exit code.
    pub fn with_script(script: &str) -> Self {
        let repo = Self::new();
        repo.write("t.sh", script);
        repo.write(".flakelab/config.yml", "runner:\n  command: [bash, '{{.File}}']\n");
        repo.commit();
        repo
    }

    /// Uses the programs that `.ci/toolchains` has put in a folder of `target/tools`, such as an old compiler.
    pub fn with_tools_from(self, name: &str) -> Self {
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(name).join("bin");
        assert!(programs.is_dir(), "{} is missing. Source .ci/toolchains", programs.display());
        Self { first_on_path: Some(programs), ..self }
    }

    /// The folder that `TMPDIR` names for every command that is run here.
    pub fn temp(&self) -> PathBuf {
        self.root.with_file_name("tmp")
    }

    pub fn temp_is_empty(&self) -> bool {
        fs::read_dir(self.temp()).unwrap().next().is_none()
    }

    /// Writes a file, and makes its folders. The path is relative to the root.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Copies a folder of `tests/samples` in. A manifest's name ends in `.in` there, so that Cargo passes it by.
    pub fn add_sample(&self, name: &str) -> &Self {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name);
        let entries = ignore::WalkBuilder::new(&sample).standard_filters(false).build().flatten();
        for file in entries.filter(|entry| entry.path().is_file()) {
            let path = file.path().strip_prefix(&sample).unwrap().to_str().unwrap();
            self.write(path.trim_end_matches(".in"), fs::read(file.path()).unwrap());
        }
        self
    }

    /// The variables that keep the settings of whoever runs the tests out.
    pub fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        vec![
            ("GIT_CONFIG_GLOBAL", "/dev/null".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", self.folder.path().parent().unwrap().into()),
            ("LC_ALL", "C.UTF-8".into()),
            ("RUST_BACKTRACE", "0".into()),
            ("XDG_CONFIG_HOME", self.root.with_file_name("config")),
            ("TMPDIR", self.temp()),
        ]
    }

    /// Any program, set up to run at the root with no input and with its output captured.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).envs(self.environment());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in Self::FOREIGN {
            command.env_remove(name);
        }
        if let Some(first) = &self.first_on_path {
            command.env("PATH", format!("{}:{}", first.display(), std::env::var("PATH").unwrap()));
            // These would lead the programs in that folder back to the machine's own.
            for name in ["CARGO", "GOROOT", "RUSTC", "RUSTDOC"] {
                command.env_remove(name);
            }
        }
        command
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args);
        let done = Done::from(git.output().unwrap());
        assert_eq!(done.code, 0, "git {args:?}: {done:?}");
        done.stdout
    }

    /// Commits everything.
    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "step"]);
        self
    }

    /// flakelab with these arguments, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_flakelab"));
        command.args(args);
        command
    }

    /// Runs flakelab to its end.
    pub fn run(&self, args: &[&str]) -> Done {
        self.command(args).output().unwrap().into()
    }

    /// Starts flakelab with `--format json`, and does not wait for it.
    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).args(["--format", "json"]).spawn().unwrap()
    }

    /// Runs flakelab with `--format json`, and returns its answer.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        Done::of(self.start(args)).json()
    }

    /// The findings of a scan with these options, as `file:line`.
    #[track_caller]
    pub fn places(&self, options: &[&str]) -> Vec<String> {
        let answer = self.json(&[&["scan"], options].concat());
        let Some(findings) = answer["findings"].as_array() else { panic!("no findings in {answer}") };
        findings.iter().map(|finding| format!("{}:{}", finding["file"].as_str().unwrap(), finding["line"])).collect()
    }
}
