//! What a team's history takes on the remote, and how long a pull takes.

use crate::support::{Done, Repo, Team};
use crate::{median, print_heading, timed};
use fastrand::Rng;
use std::fmt::Write;

const TESTS: usize = 5_000;
const RUNS_A_DAY: usize = 50;
/// Each week on the remote stands alone, so one is played and its size is multiplied.
const DAYS: usize = 7;
const WEEKS_IN_90_DAYS: f64 = 90.0 / 7.0;
const RUNS_BETWEEN_NEW_TESTS: usize = 5;

struct Workload {
    label: &'static str,
    /// So many tests are flaky, and each fails at this rate.
    flaky_tests: usize,
    rate: f64,
    is_shuffled: bool,
}

const WORKLOADS: [Workload; 2] = [
    Workload { label: "2 failures a run, in a steady order", flaky_tests: 100, rate: 0.02, is_shuffled: false },
    Workload { label: "25 failures a run, shuffled anew each time", flaky_tests: 500, rate: 0.05, is_shuffled: true },
];

pub fn run() {
    print_heading(&["Suite", "A week", "90 days", "A push", "A daily pull", "A first pull"]);
    WORKLOADS.iter().for_each(print_row);
}

fn print_row(workload: &Workload) {
    let team = Team::around(Repo::with_script("true"));
    let (ci, laptop) = (&team.first, team.join());
    let sync = |repo: &Repo| timed(|| assert_eq!(repo.run(&["sync"]).code, 0)).as_secs_f64();
    let mut rng = Rng::with_seed(1);
    let (mut pushes, mut pulls) = (Vec::new(), Vec::new());
    for run in 0..DAYS * RUNS_A_DAY {
        ci.write("../report.xml", workload.report(run, &mut rng));
        let mut gate = ci.command(&["gate", "../report.xml", "--no-auto-quarantine", "--branch=main"]);
        gate.env("GITHUB_SHA", format!("{:040x}", rng.u128(..))).env("GITHUB_RUN_ID", run.to_string());
        assert!(Done::from(gate.output().unwrap()).code < 2);
        pushes.push(sync(ci));
        if (run + 1).is_multiple_of(RUNS_A_DAY) {
            pulls.push(sync(&laptop));
        }
    }
    team.git(&["gc", "--quiet", "--prune=now"]);
    let packs = std::fs::read_dir(team.remote.join("objects/pack")).unwrap().flatten();
    let megabytes = packs.map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1e6;
    println!(
        "| {} | {megabytes:.1} MB | {:.0} MB | {:.2} s | {:.1} s | {:.1} s |",
        workload.label,
        megabytes * WEEKS_IN_90_DAYS,
        median(pushes),
        median(pulls),
        sync(&team.join()),
    );
}

impl Workload {
    /// A JUnit report. Each test has a usual duration of its own, from 1 ms to 10 s, which varies by a third.
    fn report(&self, run: usize, rng: &mut Rng) -> String {
        let mut tests: Vec<usize> = (0..TESTS + run / RUNS_BETWEEN_NEW_TESTS).collect();
        let file_of = |test: usize| Rng::with_seed(test as u64).usize(..TESTS / 20);
        tests.sort_by_key(|test| file_of(*test));
        if self.is_shuffled {
            rng.shuffle(&mut tests);
        }
        let mut report = String::from("<testsuite name='shop'>");
        for test in tests {
            let mut own = Rng::with_seed(!(test as u64));
            let seconds = 10_f64.powf(4.0 * own.f64() * own.f64() - 3.0) * (0.7 + 0.6 * rng.f64());
            let (file, name) = (file_of(test), own.u32(..));
            write!(
                report,
                "<testcase classname='shop.Part{file}Test' name='settles_order_{name:x}' time='{seconds:.4}'>"
            )
            .unwrap();
            if test < self.flaky_tests && rng.f64() < self.rate {
                let (waited, line) = (rng.u32(..9000), test % 300);
                let message = format!("order {name:x} was not settled after {waited} ms");
                write!(
                    report,
                    "<failure message='{message}'>at shop.Part{file}Test.settles(Part{file}Test.java:{line})</failure>"
                )
                .unwrap();
            }
            report += "</testcase>";
        }
        report + "</testsuite>"
    }
}
