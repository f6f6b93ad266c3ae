use crate::status;
use crate::support::{Repo, SLEEPY, Terminal};
use std::time::{Duration, Instant};

/// Every key but those that quit, as the help can, and `i`: a random path could be `/`, the whole machine.
const KEYS: &str = "12345jkgGrRdDvVo=cecsbxnphOtS /CwTyyyrr1jaz漢";
/// An import, Enter, Esc, Tab, an arrow, a click and the wheel.
const MORE: [&str; 10] =
    ["ia.xml\r", "\r", "\r", "\x1b\x1b[<64;9;9M", "\t", "\x1b[B", "\x1b[<0;9;5M", "\x1b[<65;9;9M", "\x1b", "\x1b"];

fn own_processes(repo: &Repo) -> usize {
    let mark = format!("TMPDIR={}", repo.temp().display());
    let environments =
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(|it| std::fs::read(it.path().join("environ")).ok());
    environments.filter(|it| String::from_utf8_lossy(it).contains(&mark)).count()
}

/// Random keys, resizes, saves and imports, which start campaigns, diagnoses and runs of their own accord.
pub fn run() {
    let minutes: u32 = std::env::var("FLAKELAB_SOAK_MINUTES").map_or(20, |it| it.parse().unwrap());
    let repo = Repo::with_script("echo \"attempt $$\"; test $((RANDOM % 9)) != 0");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh]\n").commit();
    let mut screen = Terminal::open_with(&repo, &[], &[("VISUAL", "true"), ("SSH_TTY", "1")]);
    let (folder, began, mut rng) = (
        std::path::PathBuf::from(format!("/proc/{}", screen.shows("Findings").pid())),
        Instant::now(),
        fastrand::Rng::with_seed(1),
    );
    let (keys, mut memory, mut events) = (Vec::from_iter(KEYS.chars()), Vec::new(), 0);
    while memory.len() < 4 {
        match rng.u32(..200) {
            0 => {
                _ = repo.write(
                    &format!("test_{}.py", rng.u32(..4)),
                    (0..rng.u32(1..4)).map(|it| SLEEPY.replace("waits", &format!("n{it}"))).collect::<String>(),
                )
            }
            1 => {
                let case = format!("<testcase classname='ci' name='n{}' time='{}'/>", rng.u32(..4), rng.f32());
                repo.write("a.xml", format!("<testsuite>{case}</testsuite>"));
            }
            2..6 => screen.resize(rng.u16(1..60), rng.u16(1..220)),
            6..50 => _ = screen.press(MORE[rng.usize(..MORE.len())]),
            _ => _ = screen.press(&keys[rng.usize(..keys.len())].to_string()),
        }
        events += 1;
        std::thread::sleep(Duration::from_millis(20));
        assert!(
            status(&folder, "VmRSS:") > 0,
            "it ended after {events} events:\n{}",
            screen.written().rsplit("\x1b[?1049l").next().unwrap()
        );
        if began.elapsed() > Duration::from_secs(15) * minutes * (memory.len() as u32 + 1) {
            memory.push(format!("{} MB", status(&folder, "VmRSS:") / 1024));
        }
    }
    let code = screen.signal(rustix::process::Signal::TERM).exit_code();
    let campaigns: usize = repo.json(&["history"])["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["campaigns"].as_array().unwrap().len())
        .sum();
    let runs = repo.json(&["runs"])["runs"].as_array().unwrap().len();
    println!(
        "| Minutes | Events | Campaigns | Runs | Memory at each quarter | Exit code | Processes left |\n| --- | --- | --- | --- | --- | --- | --- |"
    );
    println!(
        "| {minutes} | {events} | {campaigns} | {runs} | {} | {code} | {} |",
        memory.join(", "),
        own_processes(&repo)
    );
}
