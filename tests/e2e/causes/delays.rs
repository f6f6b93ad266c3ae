//! Each runtime pauses at the line that it is told, lists the lines that it runs, and shows the stacks of a hang.
//!
//! No busy machine can fail these tests. Each sample passes only if a stretch of it has taken at least the pause.

use crate::jvm::{JUNIT, Project};
use crate::support::{Done, Repo};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The `FILE:LINE` of the one line of a source that has this mark in a comment.
fn marked(file: &str, source: &str, mark: &str) -> String {
    let position = source.lines().position(|line| line.ends_with(mark)).unwrap();
    format!("{file}:{}", position + 1)
}

#[track_caller]
fn assert_passes(answer: &Value) {
    assert_eq!([&answer["passes"], &answer["fails"]], [1, 0], "{answer:#}");
}

/// `provoke` takes the words of a command line. The test passes only after 80 ms at the line marked HELD, and the
/// line marked UNUSED never runs.
fn check_pause(provoke: &dyn Fn(&str) -> Value, file: &str, source: &str, test: &str) {
    let [held, unused] = ["HELD", "UNUSED"].map(|mark| marked(file, source, mark));
    assert_passes(&provoke(&format!("{test} --delay={held}=80")));

    let answer = provoke(&format!("{test} --delay={held}=80 --delay={unused}=80 --trace"));
    let traced = answer["traced"].as_array().unwrap_or_else(|| panic!("{answer:#}"));
    assert!(traced.contains(&json!(held)) && !traced.contains(&json!(unused)), "{answer:#}");
}

/// The test waits for ever at the line marked STUCK.
fn check_hang(provoke: &dyn Fn(&str) -> Value, file: &str, source: &str, test: &str) {
    let stuck = marked(file, source, "STUCK");
    let answer = provoke(&format!("{test} --delay={stuck}=1 --timeout=8"));
    let stacks = answer["output"].as_str().unwrap().replace("\", line ", ":");
    let (_, name_and_line) = stuck.rsplit_once('/').unwrap_or(("", &stuck));
    assert!(answer["fails"] == 1 && stacks.contains(name_and_line), "{answer:#}");
}

fn provoke_in(repo: &Repo, words: &str) -> Value {
    repo.json(&[&["provoke", "--runs=1"][..], &words.split(' ').collect::<Vec<_>>()].concat())
}

const RUST: &str = "#![cfg(test)]
use std::time::{Duration, Instant};
fn work(rounds: u32) -> Duration {
    let began = Instant::now();
    let sum: u32 = (0..rounds).sum(); // HELD
    if sum > 1000 {
        println!(\"{sum}\"); // UNUSED
    }
    began.elapsed()
}
#[test]
fn paused() {
    assert!(std::thread::spawn(|| work(3)).join().unwrap() >= Duration::from_millis(80));
}
#[test]
fn second_is_paused() {
    work(1);
    assert!(work(2) >= Duration::from_millis(80));
}
#[test]
fn is_sound() {
    work(1);
}
#[test]
fn hangs() {
    loop {
        std::thread::park(); // STUCK
    }
}
";

fn rust_project() -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n");
    repo.write("src/lib.rs", RUST).write(".gitignore", "target\nCargo.lock\n").commit();
    repo
}

#[test]
fn rust() {
    let repo = rust_project();
    let provoke = |words: &str| provoke_in(&repo, words);
    check_pause(&provoke, "src/lib.rs", RUST, "src/lib.rs::paused");
    check_hang(&provoke, "src/lib.rs", RUST, "hangs");
    assert_passes(&provoke(&format!("second_is_paused --delay={}=80,hit=2", marked("src/lib.rs", RUST, "HELD"))));
}

#[test]
fn a_pass_counts_for_nothing_if_the_line_was_never_reached() {
    let unused = marked("src/lib.rs", RUST, "UNUSED");
    let answer = provoke_in(&rust_project(), &format!("is_sound --delay={unused}=5"));
    assert!(answer["passes"] == 0 && answer["message"].as_str().unwrap().contains(&unused), "{answer:#}");
}

#[test]
fn a_binary_without_line_tables_says_so() {
    let repo = rust_project();
    repo.write("Cargo.toml", repo.read("Cargo.toml") + "[profile.dev]\ndebug = false\n").commit();
    let answer = provoke_in(&repo, "is_sound --delay=src/lib.rs:5=5");
    assert!(answer["message"].as_str().unwrap().contains("no line tables"), "{answer:#}");
}

#[test]
#[ignore = "needs Rust 1.63 in target/tools/rust-old"]
fn oldest_rust() {
    let repo = rust_project().with_tools_from("rust-old");
    check_pause(&|words| provoke_in(&repo, words), "src/lib.rs", RUST, "src/lib.rs::paused");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    let repo = rust_project();
    repo.write(".config/nextest.toml", "").commit();
    check_pause(&|words| provoke_in(&repo, words), "src/lib.rs", RUST, "src/lib.rs::paused");
}

const GO_WORK: &str = "package work

import \"time\"

func Do(rounds int) time.Duration {
	began := time.Now()
	switch {
	case rounds > 1000:
		println(rounds) // UNUSED
	default:
		rounds++ // HELD
	}
	return time.Since(began)
}
";

const GO_TESTS: &str = "package shop_test

import (
	\"shop/internal/work\"
	\"testing\"
	\"time\"
)

func TestPaused(t *testing.T) {
	took := make(chan time.Duration)
	go func() { took <- work.Do(3) }()
	if <-took < 80*time.Millisecond {
		t.Fail()
	}
}

func TestHangs(t *testing.T) {
	time.Sleep(time.Hour) // STUCK
}
";

fn check_go(repo: &Repo) {
    repo.write("go.mod", "module shop\n\ngo 1.12\n").write("internal/work/work.go", GO_WORK);
    repo.write("shop_test.go", GO_TESTS).commit();
    let provoke = |words: &str| provoke_in(repo, words);
    check_pause(&provoke, "internal/work/work.go", GO_WORK, "TestPaused");
    check_hang(&provoke, "shop_test.go", GO_TESTS, "TestHangs");
}

#[test]
#[ignore = "needs Go, and Go 1.19 in target/tools/go-old"]
fn go() {
    check_go(&Repo::new());
    check_go(&Repo::new().with_tools_from("go-old"));
}

const PYTHON: &str = "import asyncio, socket, threading, time, unittest

def work(took):
    began = time.monotonic()
    rounds = 3  # HELD
    if rounds > 1000:
        print(rounds)  # UNUSED
    took.append(time.monotonic() - began)

async def read_beside_a_timer():
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    seen = []
    loop = asyncio.get_running_loop()
    loop.call_soon(theirs.send, b'price\\n')
    loop.call_soon(loop.call_later, 0.02, seen.append, 'timer')
    await reader.readline()  # LATE
    writer.close()
    theirs.close()
    return seen

async def take_turns():
    seen = []
    async def first():
        await asyncio.sleep(0)  # IN TURN
        seen.append(1)
    async def second():
        await asyncio.sleep(0)
        seen.append(2)
    await asyncio.gather(first(), second())
    return seen

class Shop(unittest.TestCase):
    def test_paused(self):
        took = []
        thread = threading.Thread(target=work, args=[took])
        thread.start()
        thread.join()
        assert took[0] >= 0.08

    def test_late(self):
        assert asyncio.run(read_beside_a_timer()) == ['timer']

    def test_turns(self):
        assert asyncio.run(take_turns()) == [1, 2]

    def test_hangs(self):
        threading.Event().wait()  # STUCK
";

#[test]
#[ignore = "needs the oldest and the newest Python"]
fn python() {
    let pythons = PathBuf::from(std::env::var_os("FLAKELAB_TEST_PYTHONS").expect("source .ci/toolchains first"));
    for (runner, virtualenv) in [("pytest", "oldest"), ("unittest", "newest")] {
        let repo = Repo::new();
        repo.write(".flakelab/config.yml", format!("runner:\n  use: {runner}\n"));
        repo.write("test_shop.py", PYTHON).write(".gitignore", ".venv\n__pycache__\n").commit();
        std::os::unix::fs::symlink(pythons.join(virtualenv), repo.root.join(".venv")).unwrap();
        let provoke = |words: &str| provoke_in(&repo, words);
        check_pause(&provoke, "test_shop.py", PYTHON, "test_paused");
        check_hang(&provoke, "test_shop.py", PYTHON, "test_hangs");
        assert_passes(&provoke(&format!("test_late --delay={}=80", marked("test_shop.py", PYTHON, "LATE"))));
        assert_passes(&provoke(&format!("test_turns --delay={}=80", marked("test_shop.py", PYTHON, "IN TURN"))));
    }
}

/// It has what makes moving bytecode hard: both kinds of switch, handlers, and an object that is made across a line.
const JAVA: &str = r#"
    static long work(int rounds, String name) {
        long began = System.nanoTime();
        synchronized (ShopTest.class) {
            try {
                switch (rounds) {
                    case 1: case 2:
                        rounds += 1000; // UNUSED
                        break;
                    case 3: case 4:
                        name = new String(
                            rounds > 3
                                ? "coffee"
                                : name);
                }
                switch (name) {
                    case "tea":
                        rounds += 1000; // HELD
                        throw new IllegalStateException();
                    default:
                        return 0;
                }
            } catch (IllegalStateException expected) {
                return System.nanoTime() - began;
            }
        }
    }
    @Test public void paused() throws Exception {
        long took = java.util.concurrent.CompletableFuture.supplyAsync(() -> work(3, "tea")).get();
        // The launcher is first compared with Maven, in attempts without any pause.
        if (took < 80_000_000 && System.getenv("FLAKELAB_DELAYS") != null) throw new AssertionError(took);
    }"#;

#[test]
#[ignore = "needs Maven and a JDK"]
fn jvm() {
    let project = Project::new(JUNIT, "5.14.2", "3.5.4", "");
    project.add_class("ShopTest", JAVA);
    // The class's heading takes three lines.
    let source = format!("\n\n\n{JAVA}");
    let provoke = |words: &str| project.answer(&format!("provoke --runs=1 {words}"));
    check_pause(&provoke, "src/test/java/shop/ShopTest.java", &source, "ShopTest::paused");
}

const JAVASCRIPT: &str = r#"
const fs = process.getBuiltinModule?.("node:fs") ?? require("node:fs");
const http = process.getBuiltinModule?.("node:http") ?? require("node:http");
const net = process.getBuiltinModule?.("node:net") ?? require("node:net");
const events = process.getBuiltinModule?.("node:events") ?? require("node:events");

// The timer is started first and is the shorter, so it must fire while the operation is held.
async function isBeatenByTimer(operation) {
  let hasFired = false;
  setTimeout(() => (hasFired = true), 20);
  await new Promise(operation);
  if (!hasFired) throw new Error("it was not late");
}

it("stalled", async () => {
  const began = process.hrtime.bigint();
  const timer = setTimeout(() => {}, 1); // HELD
  if (!timer) setTimeout(() => {}, 1); // UNUSED
  if (process.hrtime.bigint() - began < 79_000_000n) throw new Error("it did not stall");
});

it("callback", () => isBeatenByTimer((done) => {
  fs.readFile("package.json", done); // CALLBACK
}));

it("promise", () => isBeatenByTimer((done) => {
  fs.promises.readFile("package.json").then(done); // PROMISE
}));

it("request", async () => {
  const server = http.createServer((_request, response) => response.end("tea"));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const options = { host: "127.0.0.1", port: server.address().port, agent: false };
  await isBeatenByTimer((done) => {
    http.get(options, (response) => response.resume().on("end", done)); // REQUEST
  }).finally(() => server.close());
});

it("ending", async () => {
  const server = net.createServer();
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const client = net.connect(server.address().port, "127.0.0.1");
  const [peer] = await Promise.all([events.once(server, "connection"), events.once(client, "connect")]);
  await isBeatenByTimer((done) => {
    peer[0].resume().on("end", done);
    client.resume().end(); // ENDING
  }).finally(() => server.close());
});

it("options", async () => {
  const server = http.createServer((request, response) => response.setHeader("connection", "close").end(request.method));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const options = { method: "PUT" };
  const answer = fetch(`http://127.0.0.1:${server.address().port}`, options); // FETCH
  options.method = "POST";
  const method = await (await answer).text().finally(() => server.close());
  if (method !== "PUT") throw new Error(method);
});

it("hangs", () => new Promise(() => {
  setInterval(() => {}, 1000); // STUCK
}));
"#;

/// `toolchain` is the folder of `.ci/javascript` whose frameworks are used.
fn check_javascript(toolchain: &str, script: &str, file: &str, imports: &str) {
    let toolchains = PathBuf::from(std::env::var_os("FLAKELAB_TEST_JAVASCRIPT").expect("source .ci/toolchains first"));
    let folder = toolchains.join(toolchain);
    let search_path = format!("{}:{}", folder.join("node/bin").display(), std::env::var("PATH").unwrap());
    let repo = Repo::new();
    std::os::unix::fs::symlink(folder.join("node_modules"), repo.root.join("node_modules")).unwrap();
    let source = format!("{imports}{JAVASCRIPT}");
    repo.write(".gitignore", "node_modules\n").write(file, &source);
    repo.write("package.json", json!({"scripts": {"test": script}}).to_string()).commit();
    let provoke = |words: &str| {
        let mut command = repo.command(&["provoke", "--runs=1", "--format=json"]);
        Done::from(command.args(words.split(' ')).env("PATH", &search_path).output().unwrap()).json()
    };
    check_pause(&provoke, file, &source, "stalled");
    for test in ["callback", "promise", "request", "ending"] {
        assert_passes(&provoke(&format!("{test} --delay={}=80", marked(file, &source, &test.to_uppercase()))));
    }
    if toolchain == "newest" {
        assert_passes(&provoke(&format!("options --delay={}=80", marked(file, &source, "FETCH"))));
    }
    // The other frameworks end such a test themselves, with a failure of their own.
    if script == "node --test" {
        check_hang(&provoke, file, &source, "hangs");
    }
}

#[test]
#[ignore = "needs the oldest and the newest Node, with Jest and Mocha"]
fn node_test_mocha_and_jest() {
    for toolchain in ["oldest", "newest"] {
        check_javascript(toolchain, "node --test", "shop.test.js", r#"const { it } = require("node:test");"#);
    }
    for script in ["mocha *.test.js", "jest"] {
        check_javascript("oldest", script, "shop.test.js", "");
    }
}

#[test]
#[ignore = "needs the oldest and the newest Node, with Vitest"]
fn vitest_pauses_at_the_lines_of_typescript() {
    // Compiling drops these lines, and so moves all the others.
    let imports = "import { it } from 'vitest';\ninterface Order {\n  tea: number;\n\n  jam: number;\n}\n";
    for toolchain in ["oldest", "newest"] {
        check_javascript(toolchain, "vitest run", "shop.test.ts", imports);
    }
}
