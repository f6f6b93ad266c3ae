use crate::support::{Repo, SLEEPY, Terminal};
use crate::{median, status, timed};
use std::time::Duration;

pub fn run() {
    println!("| Files | First frame | Save to finding | Wake-ups in 5 idle seconds |\n| --- | --- | --- | --- |");
    for files in [2_000, 20_000] {
        let repo = Repo::new();
        (0..files).for_each(|n| {
            _ = repo.write(&format!("pkg{}/test_{n}.py", n / 20), format!("def test_{n}():\n    pass\n"))
        });
        repo.commit();
        let first_frames = (0..11).map(|_| {
            let mut screen = None;
            timed(|| _ = screen.insert(Terminal::open(&repo, &[])).shows("Findings")).as_secs_f64()
        });
        let first_frame = median(first_frames.collect());

        let mut screen = Terminal::open(&repo, &[]);
        screen.shows("No findings");
        let saves = (1..=11).map(|n| {
            std::thread::sleep(Duration::from_millis(500));
            let save = || {
                repo.write(&format!("pkg0/test_{n}.py"), SLEEPY);
                screen.shows(&format!("Findings ({n})"));
            };
            timed(save).as_secs_f64()
        });
        let save = median(saves.collect());

        let wake_ups = |after| {
            std::thread::sleep(Duration::from_secs(after));
            let threads = std::fs::read_dir(format!("/proc/{}/task", screen.pid())).unwrap().flatten();
            threads
                .map(|it| {
                    status(&it.path(), "voluntary_ctxt_switches:") + status(&it.path(), "nonvoluntary_ctxt_switches:")
                })
                .sum::<u64>()
        };
        let (before, after) = (wake_ups(2), wake_ups(5));
        println!("| {files} | {:.0} ms | {:.0} ms | {} |", first_frame * 1e3, save * 1e3, after - before);
    }
}
