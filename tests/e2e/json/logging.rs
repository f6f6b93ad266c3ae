//! `--verbose` and `FLAKELAB_LOG`, which must never disturb an answer or the workbench's screen.

use crate::support::{Done, Repo, Terminal};

const LOG_LINE: &str = "opened the repository";

fn history_with_filter(repo: &Repo, filter: &str) -> Done {
    repo.command(&["history"]).env("FLAKELAB_LOG", filter).output().unwrap().into()
}

#[test]
fn verbose_logs_to_stderr_and_leaves_the_answer_alone() {
    let repo = Repo::new();
    let quiet = repo.run(&["history", "--format", "json"]);
    let verbose = repo.run(&["history", "--format", "json", "--verbose"]);
    assert_eq!(quiet.stderr, "");
    assert!(verbose.stderr.contains(LOG_LINE), "{verbose:?}");
    assert_eq!(verbose.stdout, quiet.stdout);
}

#[test]
fn the_log_holds_no_escape_sequence_even_from_a_folder_name() {
    let mut repo = Repo::new();
    let coloured = repo.root.with_file_name("shop\x1b[31mred");
    std::fs::rename(&repo.root, &coloured).unwrap();
    repo.root = coloured;
    let log = repo.run(&["--verbose", "history"]).stderr;
    assert!(log.contains("shopred") && !log.contains('\x1b'), "{log:?}");
}

#[test]
fn the_variable_chooses_what_is_logged() {
    let repo = Repo::new();
    assert!(history_with_filter(&repo, "debug").stderr.contains(LOG_LINE));
    assert!(!history_with_filter(&repo, "flakelab::store=debug").stderr.contains(LOG_LINE));
    assert_eq!(history_with_filter(&repo, "").stderr, "");
    history_with_filter(&repo, "flakelab=loud").assert_refused(&["FLAKELAB_LOG", "such as"]);
}

#[test]
fn the_workbench_logs_to_a_file_and_says_which() {
    let repo = Repo::new();
    let mut terminal = Terminal::open(&repo, &["--verbose"]);
    terminal.shows("Findings").press("q");
    assert_eq!(terminal.exit_code(), 0);

    let files = std::fs::read_dir(repo.temp()).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "log")).collect();
    assert_eq!(logs.len(), 1);
    assert!(std::fs::read_to_string(&logs[0]).unwrap().contains(LOG_LINE));
    let written = terminal.written();
    assert!(written.contains(logs[0].to_str().unwrap()) && !written.contains(LOG_LINE), "{written}");
}
