//! How soon the workbench draws and shows a new finding, and whether it sleeps when nothing happens.

use crate::support::{Repo, SLEEPY, Terminal};
use crate::{median, status, timed};
use std::thread::sleep;
use std::time::Duration;

const SAMPLES: usize = 11;
const FILES_PER_FOLDER: usize = 20;

/// Long enough for the work that one save sets off to be over before the next.
const PAUSE_BETWEEN_SAVES: Duration = Duration::from_millis(500);
const SETTLING_TIME: Duration = Duration::from_secs(2);
const IDLE_TIME: Duration = Duration::from_secs(5);

pub fn run() {
    println!("| Files | First frame | Save to finding | Wake-ups in {} idle seconds |", IDLE_TIME.as_secs());
    println!("| --- | --- | --- | --- |");
    for file_count in [2_000, 20_000] {
        let repo = repo_with_test_files(file_count);
        let first_frame = first_frame_ms(&repo);
        let mut screen = Terminal::open(&repo, &[]);
        screen.shows("No findings");
        let save = save_to_finding_ms(&repo, &mut screen);
        println!("| {file_count} | {first_frame:.0} ms | {save:.0} ms | {} |", idle_wake_ups(&screen));
    }
}

fn repo_with_test_files(count: usize) -> Repo {
    let repo = Repo::new();
    for number in 0..count {
        let path = format!("pkg{}/test_{number}.py", number / FILES_PER_FOLDER);
        repo.write(&path, format!("def test_{number}():\n    pass\n"));
    }
    repo.commit();
    repo
}

fn first_frame_ms(repo: &Repo) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        // The terminal outlives the measurement, so that ending the program is not part of it.
        let mut screen = None;
        let elapsed = timed(|| {
            screen.insert(Terminal::open(repo, &[])).shows("Findings");
        });
        samples.push(elapsed.as_secs_f64() * 1e3);
    }
    median(samples)
}

fn save_to_finding_ms(repo: &Repo, screen: &mut Terminal) -> f64 {
    let mut samples = Vec::new();
    for number in 1..=SAMPLES {
        sleep(PAUSE_BETWEEN_SAVES);
        let elapsed = timed(|| {
            repo.write(&format!("pkg0/test_{number}.py"), SLEEPY);
            screen.shows(&format!("Findings ({number})"));
        });
        samples.push(elapsed.as_secs_f64() * 1e3);
    }
    median(samples)
}

fn idle_wake_ups(screen: &Terminal) -> u64 {
    sleep(SETTLING_TIME);
    let before = context_switches(screen.pid());
    sleep(IDLE_TIME);
    context_switches(screen.pid()) - before
}

/// The sum over all of a process's threads.
fn context_switches(pid: u32) -> u64 {
    let mut total = 0;
    for thread in std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten() {
        total += status(&thread.path(), "voluntary_ctxt_switches:");
        total += status(&thread.path(), "nonvoluntary_ctxt_switches:");
    }
    total
}
