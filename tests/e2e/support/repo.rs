use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use tempfile::TempDir;

/// A throwaway repository, with config and temp folders of its own beside it.
pub struct Repo {
    pub root: PathBuf,
    pub folder: TempDir,
}

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Done {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    pub fn json(&self) -> Value {
        let json: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"));
        assert_eq!(json["schema_version"], 1);
        json
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert!(self.code == 2 && words.iter().all(|word| self.stderr.contains(word)), "want {words:?} in {self:?}");
    }
}

impl Repo {
    pub fn new() -> Self {
        Self::init(&[])
    }

    pub fn init(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let repo = Self { root: folder.path().canonicalize().unwrap().join("shop"), folder };
        fs::create_dir(&repo.root).unwrap();
        fs::create_dir(repo.temp()).unwrap();
        repo.git(&[&["init", "-q", "-b", "main"], options].concat());
        repo
    }

    /// A repository whose one test, `t.sh::it`, is this script, judged by its exit code.
    pub fn with_script(script: &str) -> Self {
        let repo = Self::new();
        repo.write("t.sh", script).write(".flakelab/config.yml", "runner:\n  command: [bash, '{{.File}}']\n").commit();
        repo
    }

    pub fn temp(&self) -> PathBuf {
        self.root.with_file_name("tmp")
    }

    pub fn temp_is_empty(&self) -> bool {
        fs::read_dir(self.temp()).unwrap().next().is_none()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Copies a folder of `tests/samples` in. A manifest ends in `.in` there, so that Cargo passes it by.
    pub fn add_sample(&self, name: &str) -> &Self {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name);
        for file in
            ignore::WalkBuilder::new(&sample).standard_filters(false).build().flatten().filter(|it| it.path().is_file())
        {
            let path = file.path().strip_prefix(&sample).unwrap().to_str().unwrap();
            self.write(path.trim_end_matches(".in"), fs::read(file.path()).unwrap());
        }
        self
    }

    /// Keeps the settings of whoever runs the tests out.
    pub fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let same = [
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("LC_ALL", "C.UTF-8"),
            ("RUST_BACKTRACE", "0"),
        ];
        let own = [
            ("XDG_CONFIG_HOME", self.root.with_file_name("config")),
            ("TMPDIR", self.temp()),
            ("GIT_CEILING_DIRECTORIES", self.folder.path().parent().unwrap().into()),
        ];
        same.into_iter().map(|(name, value)| (name, value.into())).chain(own).collect()
    }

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

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .envs(self.environment())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self::FOREIGN.iter().for_each(|name| _ = command.env_remove(name));
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let done: Done = self
            .program("git")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(args)
            .output()
            .unwrap()
            .into();
        assert_eq!(done.code, 0, "git {args:?}: {done:?}");
        done.stdout
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "step"]);
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_flakelab"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Done {
        self.command(args).output().unwrap().into()
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).args(["--format", "json"]).spawn().unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        Done::of(self.start(args)).json()
    }

    /// The findings of a scan, as `file:line`.
    pub fn places(&self, options: &[&str]) -> Vec<String> {
        let answer = self.json(&[&["scan"], options].concat());
        let findings = answer["findings"].as_array().unwrap_or_else(|| panic!("{answer}"));
        findings.iter().map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"])).collect()
    }
}
