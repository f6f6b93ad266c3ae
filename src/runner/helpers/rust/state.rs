//! Finds what the tests that run first leave changed, and puts back what flakelab names.
//!
//! src/session/state.rs describes the variables and the report.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const REPORT_VARIABLE: &str = "FLAKELAB_STATE_REPORT";
const RESTORE_VARIABLE: &str = "FLAKELAB_RESTORE";
/// Has the harness's names for the judged test, one a line.
const JUDGED_VARIABLE: &str = "FLAKELAB_RUST_JUDGED";

const TEMP_FOLDER: &str = "$TMPDIR/";
const WORKING_FOLDER: &str = "cwd";
const MOST_REPORTED: usize = 200;

pub struct Comparison {
    report: PathBuf,
    judged: String,
    /// One `KIND:NAME` a line.
    to_restore: String,
    snapshot: Option<Snapshot>,
}

struct Snapshot {
    variables: BTreeMap<OsString, OsString>,
    folder: Option<PathBuf>,
    /// Only the files that are to be restored.
    files: Vec<(PathBuf, Content)>,
}

enum Content {
    Absent,
    Folder,
    File(Vec<u8>),
}

impl Comparison {
    pub fn requested() -> Option<Self> {
        Some(Self {
            report: env::var_os(REPORT_VARIABLE)?.into(),
            judged: env::var(JUDGED_VARIABLE).ok()?,
            to_restore: env::var(RESTORE_VARIABLE).unwrap_or_default(),
            snapshot: None,
        })
    }

    pub fn take_snapshot(&mut self) {
        let files = self.names_to_restore("file:").map(path_of).filter_map(|path| {
            let content = Content::read(&path).ok()?;
            Some((path, content))
        });
        let folder = env::current_dir().ok();
        self.snapshot = Some(Snapshot { variables: env::vars_os().collect(), folder, files: files.collect() });
    }

    pub fn before_test(&mut self, test: &str) {
        if !self.judged.lines().any(|judged| judged == test) {
            return;
        }
        if let Some(snapshot) = self.snapshot.take() {
            let differences: String = snapshot.differences().into_iter().take(MOST_REPORTED).collect();
            // Without a report, flakelab counts no pass.
            let outcome = self.restore(&snapshot).and_then(|()| fs::write(&self.report, differences));
            if let Err(error) = outcome {
                eprintln!("flakelab: cannot restore or report the state: {error}");
            }
        }
    }

    fn names_to_restore<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.to_restore.lines().filter_map(move |line| line.strip_prefix(kind))
    }

    fn restore(&self, snapshot: &Snapshot) -> io::Result<()> {
        for name in self.names_to_restore("variable:").filter(|name| !name.contains('=')) {
            match snapshot.variables.get(OsStr::new(name)) {
                Some(value) => env::set_var(name, value),
                None => env::remove_var(name),
            }
        }
        for (path, content) in &snapshot.files {
            content.put_back(path)?;
        }
        match (self.names_to_restore("folder:").next(), &snapshot.folder) {
            (Some(_), Some(folder)) => env::set_current_dir(folder),
            _ => Ok(()),
        }
    }
}

impl Snapshot {
    /// The lines of the report.
    fn differences(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let folder = env::current_dir().ok();
        if folder != self.folder {
            let shown = folder.as_deref().map(|folder| self.shorten(folder));
            lines.push(report_line("folder", WORKING_FOLDER, shown.as_deref(), folder.is_none()));
        }
        let variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        let names: BTreeSet<&OsString> = variables.keys().chain(self.variables.keys()).collect();
        for name in names.into_iter().filter(|&name| variables.get(name) != self.variables.get(name)) {
            lines.push(report_line("variable", &name.to_string_lossy(), None, !variables.contains_key(name)));
        }
        lines
    }

    /// A folder as seen from the one in which the tests began, if it is inside that.
    fn shorten(&self, folder: &Path) -> String {
        let inside = self.folder.as_ref().and_then(|first| folder.strip_prefix(first).ok());
        inside.unwrap_or(folder).display().to_string()
    }
}

impl Content {
    fn read(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder);
        }
        match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::Absent),
            read => read.map(Self::File),
        }
    }

    fn put_back(&self, path: &Path) -> io::Result<()> {
        match (self, path.symlink_metadata()) {
            (Self::Absent, Ok(found)) if found.is_dir() => fs::remove_dir_all(path),
            (Self::Absent, Ok(_)) => fs::remove_file(path),
            (Self::Absent, Err(_)) => Ok(()),
            (Self::Folder, _) => fs::create_dir_all(path),
            (Self::File(bytes), _) => {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, bytes)
            }
        }
    }
}

fn path_of(name: &str) -> PathBuf {
    name.strip_prefix(TEMP_FOLDER).map_or_else(|| name.into(), |in_temp| env::temp_dir().join(in_temp))
}

fn report_line(kind: &str, name: &str, value: Option<&str>, is_removed: bool) -> String {
    let name = json_string(name);
    let value = value.map_or_else(|| "null".into(), json_string);
    format!(r#"{{"kind":"{kind}","name":{name},"value":{value},"is_removed":{is_removed},"can_restore":true}}"#) + "\n"
}

fn json_string(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | '\0'..='\x1f' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
