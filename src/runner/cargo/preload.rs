//! Builds the library in `helpers/rust`, and tells it what to do. It is preloaded into a test binary, where it pins
//! hash keys, decides when each test begins, compares the state between tests, and pauses threads.

use super::line_table::LineTable;
use crate::model::Conditions;
use crate::model::conditions::{Condition, Delays, HashSeed, TraceLines};
use crate::model::trace::SourceLine;
use crate::runner::builder::{Builder, Helper};
use crate::runner::delays;
use crate::runner::target::Target;
use crate::runner::unsupported::Unsupported;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result, anyhow, ensure};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The first is the root of the crate.
const SOURCES: [Helper; 10] = [
    Helper { file_name: "flakelab_preload.rs", source: include_str!("../helpers/rust/flakelab_preload.rs") },
    Helper { file_name: "breakpoints.rs", source: include_str!("../helpers/rust/breakpoints.rs") },
    Helper { file_name: "delays.rs", source: include_str!("../helpers/rust/delays.rs") },
    Helper { file_name: "events.rs", source: include_str!("../helpers/rust/events.rs") },
    Helper { file_name: "hash_keys.rs", source: include_str!("../helpers/rust/hash_keys.rs") },
    Helper { file_name: "originals.rs", source: include_str!("../helpers/rust/originals.rs") },
    Helper { file_name: "schedule.rs", source: include_str!("../helpers/rust/schedule.rs") },
    Helper { file_name: "signals.rs", source: include_str!("../helpers/rust/signals.rs") },
    Helper { file_name: "stacks.rs", source: include_str!("../helpers/rust/stacks.rs") },
    Helper { file_name: "state.rs", source: include_str!("../helpers/rust/state.rs") },
];

const COMPILER_OPTIONS: [&str; 6] = [
    "--edition=2021",
    "--crate-type=cdylib",
    "--cap-lints=allow",
    "-Cstrip=symbols",
    // These two let `pthread_exit` and `pthread_cancel` unwind through the library's functions.
    "-Cpanic=abort",
    "-Cforce-unwind-tables=yes",
];

/// A program names its dynamic loader within so many bytes of its start.
const HEAD_BYTES: u64 = 4096;
/// How the name of glibc's loader begins.
const GLIBC_LOADER: &[u8] = b"/ld-linux";
/// Where an ELF file says which processor it is for.
const ELF_MACHINE: std::ops::Range<usize> = 18..20;

#[derive(Default)]
pub struct Preload {
    is_wanted: bool,
    /// `None` before the build. The error is a clause that says why there is no library.
    built: Option<Result<Library>>,
    /// It is read when delays are first wanted.
    line_table: Option<LineTable>,
}

struct Library {
    path: PathBuf,
    test_binary: PathBuf,
}

impl Preload {
    /// Plain reruns do without the library.
    pub fn want(&mut self) {
        self.is_wanted = true;
    }

    /// `folder` is the workspace's, where rustup picks the project's compiler. A test can be run without the
    /// library, so a failure only shows when a condition needs it.
    pub fn build(&mut self, target: &Target, folder: &Path, test_binary: &Path, builder: &mut Builder) {
        self.built = Some(if self.is_wanted {
            Library::build(target, folder, test_binary, builder)
        } else {
            Err(anyhow!("the test was built for plain reruns"))
        });
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.built, Some(Ok(_)))
    }

    /// For a condition that needs the library.
    pub fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match &self.built {
            Some(Err(reason)) => Err(Unsupported::new(condition, format!("{reason:#}"))),
            Some(Ok(_)) | None => Ok(()),
        }
    }

    /// Whether an attempt under these conditions needs the library, whatever runs its test.
    pub fn is_needed_for(conditions: &Conditions) -> bool {
        conditions.has::<HashSeed>() || conditions.watch_lines()
    }

    pub fn read_line_table(&mut self, root: &Path) -> Result<()> {
        if let Some(Ok(library)) = &self.built {
            self.line_table = Some(LineTable::read(&library.test_binary, root)?);
        }
        Ok(())
    }

    pub fn stacks_of_hang(&self, paths: &JobPaths) -> String {
        self.line_table.as_ref().map(|table| table.describe_stacks(&delays::read_stacks(paths))).unwrap_or_default()
    }

    fn with_breakpoints(&self, mut job: Job, paths: &JobPaths, conditions: &Conditions) -> Result<Job> {
        let table = self.line_table.as_ref().context("the test was not built for delays")?;
        let delays = conditions.get::<Delays>().map_or(&[][..], |delays| &delays.0);
        let is_traced = conditions.has::<TraceLines>();
        let is_wanted = |place: &SourceLine| is_traced || delays.iter().any(|delay| delay.place == *place);
        let list = paths.cache.join("breakpoints");
        fs::write(&list, table.breakpoints(is_wanted)).with_context(|| format!("cannot write {}", list.display()))?;
        // The library answers SIGQUIT with the stacks of a test that hangs.
        job.quits_first = true;
        Ok(job.env("FLAKELAB_RUST_ADDRESSES", list))
    }

    /// Adds the library to a job that is the test binary or starts it, with its hash seed and its breakpoints.
    pub fn add_to(&self, mut job: Job, paths: &JobPaths, conditions: &Conditions) -> Result<Job> {
        if let Some(HashSeed(seed)) = conditions.get() {
            job = job
                .env("FLAKELAB_RUST_HASH_SEED", seed.to_string())
                .env("FLAKELAB_RUST_CHILDREN", paths.reports.join("children"));
        }
        if conditions.watch_lines() {
            job = self.with_breakpoints(job, paths, conditions)?;
        }
        let Some(Ok(Library { path, test_binary })) = &self.built else { return Ok(job) };
        job.env("FLAKELAB_RUST_BINARY", test_binary.file_name().unwrap_or_default()).preloading(path)
    }
}

impl Library {
    fn build(target: &Target, folder: &Path, test_binary: &Path, builder: &mut Builder) -> Result<Self> {
        let binary_head = head_of(test_binary)?;
        ensure!(
            memchr::memmem::find(&binary_head, GLIBC_LOADER).is_some(),
            "that takes a preloaded library, and the test binary is not linked dynamically with Linux's glibc"
        );

        let path = builder.scratch.join("libflakelab_preload.so");
        let kept = test_binary.with_file_name(name_to_keep_it_under());
        if fs::copy(&kept, &path).is_err() {
            compile(target, folder, &path, builder).context("flakelab's library for Rust tests did not build")?;
            // If it cannot be kept, the next session compiles it again.
            let _ = copy_atomically(&path, &kept);
        }

        ensure!(
            head_of(&path)?.get(ELF_MACHINE) == binary_head.get(ELF_MACHINE),
            "that takes a preloaded library, and the test binary is for another processor"
        );
        Job::default().preloading(&path)?;
        Ok(Self { path, test_binary: test_binary.into() })
    }
}

fn compile(target: &Target, folder: &Path, library: &Path, builder: &mut Builder) -> Result<()> {
    let root_of_crate = builder.install(&SOURCES)?.join(SOURCES[0].file_name);
    let compiler = target.variable("RUSTC").unwrap_or_else(|| "rustc".into());
    let files = [root_of_crate.to_string_lossy(), "-o".into(), library.to_string_lossy()];
    builder.run(&target.job([compiler], folder).args(COMPILER_OPTIONS).args(files))
}

/// The library is kept among what Cargo has built, under a name that changes with its source.
fn name_to_keep_it_under() -> String {
    let recipe = [SOURCES.map(|helper| helper.source).concat(), COMPILER_OPTIONS.concat()].concat();
    format!("flakelab-preload-{:.16}.so", blake3::hash(recipe.as_bytes()).to_hex())
}

fn copy_atomically(from: &Path, to: &Path) -> Result<()> {
    let copy = tempfile::NamedTempFile::new_in(to.parent().context("it has no folder")?)?;
    fs::copy(from, &copy)?;
    copy.persist(to)?;
    Ok(())
}

fn head_of(program: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(program)
        .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head))
        .with_context(|| format!("cannot read {}", program.display()))?;
    Ok(head)
}
