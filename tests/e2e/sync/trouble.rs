//! Syncs that race, are killed, or are refused.

use super::{counts, history_of, import, shop, sync};
use crate::support::{Done, Repo};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

fn write_script(path: &Path, body: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn twenty_jobs_that_push_at_once_lose_nothing() {
    let team = shop();
    let jobs: Vec<Repo> = (0..20).map(|_| team.join()).collect();
    for (job, number) in jobs.iter().zip(10..) {
        import(job, &format!("abc{number}"), "", "2026-03-02");
    }
    let syncs: Vec<_> = jobs.iter().map(|job| job.start(&["sync"])).collect();
    for done in syncs.into_iter().map(Done::of) {
        assert!(done.code == 0 && done.json()["pushed"] == 1, "{done:?}");
    }
    assert_eq!((sync(&team.first), counts(&history_of(&team.first, "settles"))), ((20, 0), (20, 0)));
}

#[test]
fn a_sync_that_is_killed_after_any_call_of_git_leaves_both_sides_whole() {
    let team = shop();
    let mut ann = team.join();
    let real_git = Done::from(ann.program("sh").args(["-c", "command -v git"]).output().unwrap()).stdout;
    let programs = ann.temp().join("bin");
    let killer = format!(
        "{} \"$@\"; code=$?\necho >> \"$CALLS\"\n[ $(wc -l < \"$CALLS\") -ne \"$LAST_CALL\" ] || kill -9 $PPID\nexit $code",
        real_git.trim()
    );
    write_script(&programs.join("git"), &killer);

    for last_call in 1.. {
        import(&team.first, &format!("aaaa{last_call}"), "", "2026-03-02");
        sync(&team.first);
        import(&ann, &format!("bbbb{last_call}"), "", "2026-03-02");

        ann.first_on_path = Some(programs.clone());
        let mut command = ann.command(&["sync"]);
        command.env("CALLS", ann.temp().join(format!("calls-{last_call}"))).env("LAST_CALL", last_call.to_string());
        let was_killed = Done::from(command.output().unwrap()).code != 0;
        ann.first_on_path = None;

        sync(&ann);
        sync(&team.first);
        for clone in [&ann, &team.first] {
            assert_eq!(counts(&history_of(clone, "settles")), (2 * last_call, 0));
        }
        if !was_killed {
            assert!(last_call > 5);
            break;
        }
    }
    team.git(&["fsck"]);
}

#[test]
fn a_lock_that_a_killed_fetch_left_is_no_obstacle() {
    let team = shop();
    let bob = team.join();
    for commit in ["abc1", "abc2"] {
        import(&team.first, commit, "", "2026-03-02");
        sync(&team.first);
        assert_eq!(sync(&bob), (1, 0));
        let fetched = bob.git(&["for-each-ref", "--format=%(refname)", "refs/flakelab"]);
        bob.write(&format!(".git/{}.lock", fetched.trim()), "");
    }
}

#[test]
fn a_remote_that_refuses_pushes_can_still_be_pulled_and_later_gets_everything() {
    let team = shop();
    let (ann, bob) = (&team.first, team.join());
    import(ann, "abc1", "", "2026-03-02");
    import(&bob, "abc2", "", "2026-03-02");
    sync(ann);
    let hook = team.remote.join("hooks/pre-receive");
    write_script(&hook, "echo 'read-only token' >&2; exit 1");

    assert_eq!(bob.json(&["sync", "--pull-only"])["pulled"], 1);
    bob.run(&["sync"]).assert_refused(&["read-only token", "--pull-only"]);
    std::fs::remove_file(hook).unwrap();
    assert_eq!(sync(&bob), (0, 1));
}

#[test]
fn a_remote_that_is_missing_or_unreachable_is_named() {
    let repo = Repo::with_script("true");
    repo.run(&["sync"]).assert_refused(&["no remote named origin", "git remote add"]);
    repo.run(&["sync", "--", "--upload-pack=./t.sh"]).assert_refused(&["no remote named"]);
    repo.run(&["sync", "../nowhere.git"]).assert_refused(&["cannot fetch from ../nowhere.git"]);
}

#[test]
fn records_that_were_pushed_to_a_fork_are_sent_again() {
    let team = shop();
    let (ann, bob) = (&team.first, team.join());
    ann.git(&["clone", "-q", "--bare", ".", "../fork.git"]);
    ann.git(&["remote", "set-url", "--push", "origin", "../fork.git"]);
    import(ann, "abc1", "", "2026-03-02");
    assert!(ann.run(&["sync"]).stdout.contains("pushes to another repository"));
    assert_eq!(sync(&bob), (0, 0));

    // This is the team's remote again, under another URL.
    ann.git(&["remote", "set-url", "--push", "origin", "../remote.git"]);
    assert!(!ann.run(&["sync"]).stdout.contains("pushes to another repository"));
    assert_eq!(sync(&bob), (1, 0));
}
