//! The workbench under random keys, resizes, saves and imports, which start campaigns, diagnoses and runs of
//! their own accord. It must neither crash, nor keep growing, nor leave a process behind.

use crate::status;
use crate::support::{Repo, SLEEPY, Terminal};
use fastrand::Rng;
use rustix::process::Signal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const DEFAULT_MINUTES: u32 = 20;
const MEMORY_SAMPLES: u32 = 4;
const PAUSE_BETWEEN_EVENTS: Duration = Duration::from_millis(20);
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";

/// Some keys are here twice or more, to come up more often. `q` and `?` are left out because they can quit, and
/// `i` because a random path to import could be `/`, the whole machine.
const KEYS: &str = "12345jkgGrRdDvVo=cecsbxnphOtS /CwTyyyrr1jaz漢";

const IMPORT_REPORT: &str = "ia.xml\r";
const ENTER: &str = "\r";
const ESC: &str = "\x1b";
const TAB: &str = "\t";
const ARROW_DOWN: &str = "\x1b[B";
const CLICK: &str = "\x1b[<0;9;5M";
const WHEEL_DOWN: &str = "\x1b[<65;9;9M";
const ESC_THEN_WHEEL_UP: &str = "\x1b\x1b[<64;9;9M";
const SEQUENCES: [&str; 10] =
    [IMPORT_REPORT, ENTER, ENTER, ESC_THEN_WHEEL_UP, TAB, ARROW_DOWN, CLICK, WHEEL_DOWN, ESC, ESC];

pub fn run() {
    let minutes = std::env::var("FLAKELAB_SOAK_MINUTES").map_or(DEFAULT_MINUTES, |typed| typed.parse().unwrap());
    let repo = Repo::with_script("echo \"attempt $$\"; test $((RANDOM % 9)) != 0");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh]\n").commit();
    // The editor ends at once, and copies go to the pseudo-terminal and not to the real clipboard.
    let mut screen = Terminal::open_with(&repo, &[], &[("VISUAL", "true"), ("SSH_TTY", "1")]);
    screen.shows("Findings");

    let mut random = Rng::with_seed(1);
    let mut events = 0;
    let mut memory = Vec::new();
    for _ in 0..MEMORY_SAMPLES {
        let end = Instant::now() + Duration::from_secs(60) * minutes / MEMORY_SAMPLES;
        while Instant::now() < end {
            do_something(&repo, &mut screen, &mut random);
            events += 1;
            std::thread::sleep(PAUSE_BETWEEN_EVENTS);
            assert!(resident_kilobytes(&screen) > 0, "it ended after {events} events:\n{}", last_words(&screen));
        }
        memory.push(format!("{} MB", resident_kilobytes(&screen) / 1024));
    }

    let exit_code = screen.signal(Signal::TERM).exit_code();
    let campaigns = stored_campaigns(&repo);
    let runs = repo.json(&["runs"])["runs"].as_array().unwrap().len();
    let memory = memory.join(", ");
    println!("| Minutes | Events | Campaigns | Runs | Memory at each quarter | Exit code | Processes left |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    println!("| {minutes} | {events} | {campaigns} | {runs} | {memory} | {exit_code} | {} |", processes_left(&repo));
}

fn do_something(repo: &Repo, screen: &mut Terminal, random: &mut Rng) {
    match random.u32(..200) {
        0 => save_test_file(repo, random),
        1 => write_report(repo, random),
        2..6 => screen.resize(random.u16(1..60), random.u16(1..220)),
        6..50 => {
            screen.press(random.choice(SEQUENCES).unwrap());
        }
        _ => {
            let keys: Vec<char> = KEYS.chars().collect();
            screen.press(&random.choice(keys).unwrap().to_string());
        }
    }
}

fn save_test_file(repo: &Repo, random: &mut Rng) {
    let path = format!("test_{}.py", random.u32(..4));
    let tests: String = (0..random.u32(1..4)).map(|number| SLEEPY.replace("waits", &format!("n{number}"))).collect();
    repo.write(&path, tests);
}

/// The duration is random, so that no report is taken for one that was already imported.
fn write_report(repo: &Repo, random: &mut Rng) {
    let case = format!("<testcase classname='ci' name='n{}' time='{}'/>", random.u32(..4), random.f32());
    repo.write("a.xml", format!("<testsuite>{case}</testsuite>"));
}

/// It is 0 once the process has ended.
fn resident_kilobytes(screen: &Terminal) -> u64 {
    status(&PathBuf::from(format!("/proc/{}", screen.pid())), "VmRSS:")
}

/// What the workbench printed after it last gave the terminal back, such as a panic's message.
fn last_words(screen: &Terminal) -> String {
    screen.written().rsplit(LEAVE_ALTERNATE_SCREEN).next().unwrap().to_owned()
}

fn stored_campaigns(repo: &Repo) -> usize {
    let history = repo.json(&["history"]);
    history["tests"].as_array().unwrap().iter().map(|test| test["campaigns"].as_array().unwrap().len()).sum()
}

/// Counts the processes that have this repository's temp folder in their environment.
fn processes_left(repo: &Repo) -> usize {
    let variable = format!("TMPDIR={}", repo.temp().display());
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let environments = processes.filter_map(|process| std::fs::read(process.path().join("environ")).ok());
    environments.filter(|environment| String::from_utf8_lossy(environment).contains(&variable)).count()
}
