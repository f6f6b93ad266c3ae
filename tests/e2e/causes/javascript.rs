//! The conditions of the JavaScript runners.

use crate::support::{Done, Repo};
use serde_json::{Value, json};
use std::path::PathBuf;

const VICTIM: &str = "shop.test.js::shop::is as it was";
const POLLUTER: &str = "shop.test.js::shop::abroad::sells";

/// What the polluter leaves that the victim depends on, and how each is worded.
const LEAKS: &[(&str, &str)] = &[
    ("variable:REGION", "the environment variable `REGION` set"),
    ("global:settings.cjs:requests", "`settings.cjs:requests` as 1"),
    ("global:settings.cjs:settings.currency", "`settings.cjs:settings.currency` as 'EUR'"),
    ("global:settings.cjs:settings.coupons", "`settings.cjs:settings.coupons` as [ 'spring' ]"),
    ("global:settings.cjs:settings.flags", "`settings.cjs:settings.flags` as Set(1) { 'vat' }"),
    (
        r#"global:settings.cjs:settings.rates.get("USD").cents"#,
        r#"`settings.cjs:settings.rates.get("USD").cents` as 90"#,
    ),
    ("global:settings.cjs:Cart.made", "`settings.cjs:Cart.made` as 1"),
    ("patch:settings.cjs:Cart.prototype.total", "`settings.cjs:Cart.prototype.total` replaced"),
    ("global:shop.test.js:visits", "`shop.test.js:visits` as 1"),
    // It holds the value of a variable, which is never shown.
    ("global:late.cjs:user", "`late.cjs:user` changed"),
    ("global:globalThis.session", "`globalThis.session` as 7"),
    ("global:Array.prototype.last", "`Array.prototype.last` as 1"),
    ("patch:Math.hypot", "`Math.hypot` replaced"),
    ("thread:setInterval in shop.test.js", "`setInterval in shop.test.js` running"),
    ("thread:server in shop.test.js", "`server in shop.test.js` running"),
];

const FOR_JEST: &str = "const before = beforeAll;";
const FOR_VITEST: &str = r#"import { describe, it, beforeAll as before } from "vitest";"#;
const FOR_NODE_TEST: &str = r#"const { describe, it, before } = require("node:test");"#;

#[derive(Clone, Copy)]
enum Toolchain {
    Oldest,
    Usual,
    Newest,
}

struct Project {
    repo: Repo,
    search_path: String,
    imports: &'static str,
}

impl Project {
    fn new(toolchain: Toolchain, script: &str, imports: &'static str) -> Self {
        let folder_in = |variable| PathBuf::from(std::env::var_os(variable).expect("source .ci/toolchains first"));
        let modules = match toolchain {
            Toolchain::Oldest => folder_in("FLAKELAB_TEST_JAVASCRIPT").join("oldest/node_modules"),
            Toolchain::Usual => folder_in("FLAKELAB_TEST_NODE_MODULES"),
            Toolchain::Newest => folder_in("FLAKELAB_TEST_JAVASCRIPT").join("newest/node_modules"),
        };
        let own_node = modules.with_file_name("node").join("bin");
        let search_path = format!("{}:{}", own_node.display(), std::env::var("PATH").unwrap());
        let repo = Repo::new();
        std::os::unix::fs::symlink(modules, repo.root.join("node_modules")).unwrap();
        repo.write(".gitignore", "node_modules\ntest-results\n");
        repo.write("package.json", json!({"scripts": {"test": script}}).to_string());
        repo.add_sample("javascript-leaks");
        let project = Self { repo, search_path, imports };
        project.write_tests("shop.test.js", &project.repo.read("shop.test.js"));
        project
    }

    fn write_tests(&self, file: &str, tests: &str) {
        self.repo.write(file, format!("{}\n{tests}", self.imports)).commit();
    }

    fn answer(&self, args: &[&str]) -> Value {
        let mut command = self.repo.command(args);
        command.args(["--format", "json"]).env("PATH", &self.search_path);
        Done::from(command.output().unwrap()).json()
    }

    fn provoke(&self, test: &str, options: &[&str]) -> Value {
        self.answer(&[&["provoke", test, "--runs=1"], options].concat())
    }

    /// The test gets the values of V8's own seed, both while its file loads and while it runs.
    fn check_seed(&self) -> &Self {
        let mut node = self.repo.program("node");
        node.args(["--random-seed=7", "--print", "`drew ${Math.random()} ${Math.random()}`"]);
        let expected = Done::from(node.env("PATH", &self.search_path).output().unwrap()).stdout;
        assert!(expected.starts_with("drew 0."), "{expected}");
        let answer = self.provoke("shop.test.js::draws", &["--random-seed=7"]);
        assert!(answer["message"].as_str().unwrap().contains(expected.trim()), "{expected} {answer}");
        self
    }

    /// The polluter runs first, all that it leaves is found and nothing else, and with that restored the victim passes.
    fn check_leaks(&self) -> &Self {
        let compared = self.provoke(VICTIM, &["--after", POLLUTER, "--compare-state"]);
        assert_eq!(compared["fails"], 1, "{compared}");
        let mut found: Vec<&str> = compared["leaked"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        found.retain(|leak| !leak.contains("order.txt"));
        found.sort_unstable();
        let mut expected: Vec<&str> = LEAKS.iter().map(|(_, words)| *words).collect();
        expected.sort_unstable();
        assert_eq!(found, expected);

        let mut options = vec!["--after", POLLUTER, "--restore", "file:order.txt"];
        options.extend(LEAKS.iter().flat_map(|(state, _)| ["--restore", state]));
        let restored = self.provoke(VICTIM, &options);
        assert_eq!(restored["passes"], 1, "{restored}");
        self
    }

    /// One file pollutes as it loads, and the other in a test. Both come after the victim's file in the suite.
    fn check_other_files(&self) -> &Self {
        self.write_tests("a.test.js", "it('has no user', () => { if (globalThis.user) throw new Error('has one'); });");
        self.write_tests("y.test.js", "globalThis.user = 'ann'; it('has no user', () => { process.exit(1); });");
        self.write_tests("z.test.js", "describe('login', () => { it('works', () => { globalThis.user = 'bo'; }); });");
        let victim = "a.test.js::has no user";

        let loaded = self.provoke(victim, &["--loading", "y.test.js", "--compare-state"]);
        assert_eq!(
            (&loaded["fails"], &loaded["leaked"]),
            (&json!(1), &json!(["`globalThis.user` as 'ann'"])),
            "{loaded}"
        );
        let after = self.provoke(victim, &["--after", "z.test.js::login::works", "--compare-state"]);
        assert_eq!((&after["fails"], &after["leaked"]), (&json!(1), &json!(["`globalThis.user` as 'bo'"])), "{after}");
        self
    }

    fn check_concurrent_tests(&self) {
        let tests = "let isBusy = false;
            const turn = () => new Promise((resolve) => setTimeout(resolve));
            it('is serial', () => {});
            it.concurrent('works', async () => { isBusy = true; await turn(); await turn(); isBusy = false; });
            it.concurrent('rests', async () => { await null; if (isBusy) throw new Error('is busy'); });";
        self.write_tests("c.test.js", tests);
        let outcome = |option, other| {
            let answer = self.provoke("c.test.js::rests", &[option, other]);
            (answer["passes"].as_u64().unwrap(), answer["fails"].as_u64().unwrap())
        };
        assert_eq!(outcome("--beside", "c.test.js::works"), (0, 1));
        assert_eq!(outcome("--after", "c.test.js::works"), (1, 0));
    }
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    Project::new(Toolchain::Usual, "jest", FOR_JEST).check_seed().check_leaks().check_concurrent_tests();
}

#[test]
#[ignore = "needs the oldest Node and Jest"]
fn oldest_jest_with_jsdom() {
    Project::new(Toolchain::Oldest, "jest --env=jsdom", FOR_JEST).check_seed().check_leaks();
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest_in_a_context() {
    Project::new(Toolchain::Usual, "vitest run --pool=vmThreads", FOR_VITEST).check_seed().check_leaks();
}

#[test]
#[ignore = "needs the oldest Node and Vitest"]
fn oldest_vitest() {
    Project::new(Toolchain::Oldest, "vitest run", FOR_VITEST).check_seed().check_leaks();
}

#[test]
#[ignore = "needs the newest Node and Vitest"]
fn newest_vitest_without_isolation() {
    let project = Project::new(Toolchain::Newest, "vitest run --no-isolate", FOR_VITEST);
    project.check_seed().check_leaks().check_other_files().check_concurrent_tests();
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    for toolchain in [Toolchain::Oldest, Toolchain::Usual] {
        Project::new(toolchain, "mocha *.test.js", "").check_seed().check_leaks().check_other_files();
    }
}

#[test]
#[ignore = "needs Node and Mocha"]
fn a_root_hook_of_a_loaded_file_runs() {
    let project = Project::new(Toolchain::Usual, "mocha *.test.js", "");
    project.write_tests("z.test.js", "beforeEach(() => { process.env.REGION = 'eu'; }); it('is innocent', () => {});");
    let loaded = project.provoke(VICTIM, &["--loading", "z.test.js"]);
    assert_eq!(loaded["fails"], 1, "{loaded}");
    let restored = project.provoke(VICTIM, &["--loading", "z.test.js", "--restore", "variable:REGION"]);
    assert_eq!(restored["passes"], 1, "{restored}");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn tests_with_one_title_keep_their_numbers_in_another_order() {
    let project = Project::new(Toolchain::Usual, "mocha *.test.js", "");
    let tests = "let count = 0; it('adds', () => { if (count) throw new Error('late'); }); it('adds', () => count++);";
    project.write_tests("a.test.js", tests);
    let answer = project.provoke("a.test.js::adds", &["--after", "a.test.js::adds #2"]);
    assert_eq!(answer["fails"], 1, "{answer}");
}

#[test]
#[ignore = "needs the oldest and the newest Node"]
fn node_test() {
    for toolchain in [Toolchain::Oldest, Toolchain::Newest] {
        let project = Project::new(toolchain, "node --test", FOR_NODE_TEST);
        // node:test runs its tests as they are defined, so the victim has to come last.
        let source = project.repo.read("shop.test.js");
        let (start, rest) = source.split_once(r#"  it("is as it was""#).unwrap();
        let (victim, polluter) = rest.split_once(r#"  describe("abroad""#).unwrap();
        let polluter = polluter.strip_suffix("});\n").unwrap();
        let swapped = format!(r#"{start}describe("abroad"{polluter}it("is as it was"{victim}}});"#);
        project.repo.write("shop.test.js", swapped).commit();
        project.check_seed().check_leaks();
    }
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright_takes_a_seed() {
    let imports = r#"const { test: it } = require("@playwright/test"); const { describe, beforeAll: before } = it;"#;
    Project::new(Toolchain::Usual, "playwright test", imports).check_seed();
}
