//! A history that is read-only, has no room, or lies in an odd place.

use super::{assert_sound, database, passing_report, repo_with_version_1, store_file, total_passes};
use crate::support::{Done, Repo};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

/// Takes away the right to write the history and its folder, for as long as this lives.
struct ReadOnly<'a>(&'a Repo);

impl<'a> ReadOnly<'a> {
    fn new(repo: &'a Repo) -> Self {
        let folder = store_file(repo).with_file_name("");
        for file in fs::read_dir(&folder).unwrap() {
            fs::set_permissions(file.unwrap().path(), Permissions::from_mode(0o444)).unwrap();
        }
        fs::set_permissions(folder, Permissions::from_mode(0o555)).unwrap();
        Self(repo)
    }

    fn run(&self, args: &[&str]) -> Done {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        let mut command = self.0.command(args);
        // Root may write anything unless it gives that up. For any other user the call fails, and is not needed.
        // SAFETY: the closure makes one system call and touches no memory.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
                Ok(())
            });
        }
        command.output().unwrap().into()
    }

    fn assert_reads(&self, passes: u64) {
        let before = fs::read(store_file(self.0)).unwrap();
        assert_eq!(total_passes(&self.run(&["history", "--format=json"]).json()), passes);
        for command in [&["runs"][..], &["runs", "latest"], &["quarantine", "list"], &["export"]] {
            let done = self.run(command);
            assert!(done.code != 2 && !done.stdout.is_empty(), "{command:?}: {done:?}");
        }
        for command in [&["import", "../report.xml"][..], &["history", "prune", "--older-than=0s"]] {
            self.run(command).assert_refused(&["cannot write the history", "--store"]);
        }
        assert!(fs::read(store_file(self.0)).unwrap() == before);
    }
}

impl Drop for ReadOnly<'_> {
    fn drop(&mut self) {
        fs::set_permissions(store_file(self.0).with_file_name(""), Permissions::from_mode(0o755)).unwrap();
    }
}

fn repo_with_a_run() -> Repo {
    let repo = Repo::new();
    repo.write("../report.xml", passing_report(3)).json(&["gate", "../report.xml"]);
    repo
}

#[test]
fn a_read_only_history_can_be_read() {
    ReadOnly::new(&repo_with_a_run()).assert_reads(3);
}

#[test]
fn a_read_only_history_can_be_read_though_its_summaries_are_due() {
    let repo = repo_with_a_run();
    database(&repo).execute_batch("UPDATE summaries SET is_outdated = TRUE").unwrap();
    ReadOnly::new(&repo).assert_reads(3);
}

#[test]
fn a_read_only_history_can_be_read_with_what_is_still_in_its_log() {
    let repo = repo_with_a_run();
    // While another connection is open, a change stays in the log. This copy is what a kill would leave.
    let other = database(&repo);
    other.execute_batch("SELECT * FROM runs").unwrap();
    repo.json(&["import", "../report.xml", "--commit=next"]);
    let killed = Repo::new();
    for name in [".git/flakelab/history.db", ".git/flakelab/history.db-wal"] {
        killed.write(name, fs::read(repo.root.join(name)).unwrap());
    }
    killed.write("../report.xml", passing_report(1));
    let before = total_passes(&repo.json(&["history"]));
    ReadOnly::new(&killed).assert_reads(before);
}

#[test]
fn a_read_only_history_of_version_1_can_be_read() {
    let passes = total_passes(&repo_with_version_1().json(&["history"]));
    let repo = repo_with_version_1();
    repo.write("../report.xml", passing_report(1));
    ReadOnly::new(&repo).assert_reads(passes);
    assert!(repo.temp_is_empty());
}

/// Runs flakelab with a limit on the size of any file, which refuses writes as a full disk does.
fn run_with_room(repo: &Repo, kibibytes: u32, args: &[&str]) -> Done {
    let script = format!("trap '' XFSZ; ulimit -f {kibibytes}; exec \"$@\"");
    repo.program("bash").args(["-c", &script, "-", env!("CARGO_BIN_EXE_flakelab")]).args(args).output().unwrap().into()
}

#[test]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    let repo = repo_with_a_run();
    repo.write("../big.xml", passing_report(5000));
    for command in ["import", "gate"] {
        run_with_room(&repo, 200, &[command, "../big.xml"]).assert_refused(&["is full", "Free some space"]);
        assert_sound(&repo);
        assert_eq!(total_passes(&repo.json(&["history"])), 3);
    }
    assert_eq!(total_passes(&run_with_room(&repo, 1, &["history", "--format=json"]).json()), 3);
    assert_eq!(repo.json(&["import", "../big.xml"])["files"][0]["added"], 5000);
}

#[test]
fn a_full_disk_leaves_an_old_history_unmigrated_and_whole() {
    let repo = repo_with_version_1();
    run_with_room(&repo, 64, &["history"]).assert_refused(&["is full"]);
    super::migration::assert_runs_are_whole(&repo);
}

#[test]
fn the_history_can_lie_in_the_root_of_the_repository() {
    let repo = Repo::new();
    for day in 0..7 {
        let failure = if day % 2 == 0 { "<failure message='busy'/>" } else { "" };
        repo.write("../day.xml", format!("<testsuite id='{day}'><testcase name='t'>{failure}</testcase></testsuite>"));
        repo.json(&["gate", "../day.xml", "--commit=c1", "--store=."]);
    }
    assert_eq!(repo.json(&["quarantine", "list", "--store=."])["tests"][0]["id"], "t");
    assert_eq!(repo.run(&["quarantine", "release", "t", "--reason=mended", "--store=."]).code, 0);
}

#[test]
fn what_many_tests_share_is_stored_once() {
    let repo = Repo::new();
    let long = "x".repeat(4000);
    let cases: String = (0..300).map(|number| format!("<testcase name='t{number}'/>")).collect();
    let inner_suites: String =
        (0..300).map(|number| format!("<testsuite name='s{number}'><testcase name='t'/></testsuite>")).collect();
    let report = format!("<testsuite name='{long}' hostname='{long}'>{cases}{inner_suites}</testsuite>");
    repo.write("../report.xml", &report).json(&["gate", "../report.xml"]);
    let stored = fs::metadata(store_file(&repo)).unwrap().len();
    assert!(stored < 15 * report.len() as u64, "{stored} bytes for a report of {}", report.len());
}
