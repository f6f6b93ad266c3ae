//! `run`, `rerun` and `diagnose` in a Gradle build, held against `gradle test`.
//!
//! Gradle takes long to start, so each test makes many checks with one daemon.

use super::{all_ids, outcomes, tests};
use crate::support::{Done, Repo};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const CART: &str = "cart/src/test/java/shop";
const CART_REPORT: &str = "cart/build/test-results/test/TEST-shop.CartTest.xml";
const LAUNCHER_AGREED: &str = "launcher agreed";

/// A repository with a daemon of its own, which is stopped at the end.
struct Build {
    repo: Repo,
    /// The folder that holds `gradle`, if it is not the one on `PATH`.
    programs: Option<PathBuf>,
}

impl Build {
    fn of_sample(name: &str) -> Self {
        let repo = Repo::new();
        repo.add_sample(name).write(".gitignore", ".gradle\n.kotlin\nbuild\nout\n").commit();
        Self { repo, programs: None }
    }

    /// The sample's `cart` project alone, with other tests.
    fn of_cart(classes: &[(&str, &str)]) -> Self {
        let build = Self::of_sample("gradle");
        for folder in ["till", "post", CART] {
            fs::remove_dir_all(build.repo.root.join(folder)).unwrap();
        }
        build.repo.write("settings.gradle", "include 'cart'\n");
        for (name, body) in classes {
            build.write_class(name, body);
        }
        build.repo.commit();
        build
    }

    fn write_class(&self, name: &str, body: &str) {
        let imports = "import org.junit.jupiter.api.*;\nimport static org.junit.jupiter.api.Assertions.*;";
        self.repo
            .write(&format!("{CART}/{name}.java"), format!("package shop;\n{imports}\nclass {name} {{\n{body}\n}}\n"));
    }

    fn add_to_script(&self, lines: &str) {
        self.repo.write("cart/build.gradle", format!("{}\n{lines}\n", self.repo.read("cart/build.gradle")));
    }

    fn finish(&self, command: &mut Command) -> Done {
        let daemons = self.repo.root.with_file_name("daemons");
        command.env("GRADLE_OPTS", format!("-Dorg.gradle.daemon.registry.base={}", daemons.display()));
        let usual_path = env::var_os("PATH").unwrap();
        let folders = self.programs.iter().cloned().chain(env::split_paths(&usual_path));
        command.env("PATH", env::join_paths(folders).unwrap()).output().unwrap().into()
    }

    fn gradle(&self, args: &[&str]) -> Done {
        self.finish(self.repo.program("gradle").args(args))
    }

    fn flakelab(&self, args: &[&str]) -> Value {
        self.finish(self.repo.command(args).args(["--format", "json"])).json()
    }

    #[track_caller]
    fn assert_run(&self, options: &[&str], gate: &str, words: &str) -> Value {
        let answer = self.flakelab(&[&["run"], options].concat());
        assert!(answer["gate"] == gate && answer.to_string().contains(words), "{answer}");
        answer
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        self.gradle(&["--stop"]);
    }
}

/// The signature of each failure, after its test's ID.
fn signatures(answer: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for test in tests(answer) {
        let failures = test["attempts"].as_array().unwrap().iter().filter(|attempt| attempt["outcome"] == "fail");
        found.extend(failures.map(|attempt| format!("{} {}", test["id"], attempt["signature"].as_str().unwrap())));
    }
    found.sort();
    found
}

/// Checks a run against the reports of the build's own command, with JUnit 4, JUnit 5 and TestNG.
fn assert_agrees_with_own_reports(build: &Build) {
    assert_eq!(build.gradle(&["test", "--continue", "-Pthorough"]).code, 1);
    let folders = ["cart", "till", "post"].map(|project| format!("{project}/build/test-results/test"));
    let reported = build.flakelab(&["gate", &folders[0], &folders[1], &folders[2]]);

    // One project stops at its first failure, and another ignores its failures and is now up to date.
    let ran = build.assert_run(&["--retries", "0"], "red", "TillTest::rounds[1]");
    assert_eq!(outcomes(&ran), outcomes(&reported));
    assert_eq!(signatures(&ran), signatures(&reported));
    assert_eq!(signatures(&ran).len(), 4, "{ran}");

    // The failures that flakelab had the build ignore must not be taken for a finished task, nor be in its cache.
    assert_eq!(build.gradle(&[":post:test"]).code, 1);
}

#[test]
#[ignore = "needs Gradle and a JDK"]
fn the_newest_gradle_agrees_with_its_own_reports() {
    let build = Build::of_sample("gradle");
    assert_agrees_with_own_reports(&build);

    let own_report = build.repo.read(CART_REPORT);
    // The XML calls a row of this test `[2] 200`, as it does a failing row of another.
    let answer = build.flakelab(&["rerun", "CartTest::counts", "--runs", "1", "--with", "file"]);
    assert_eq!(answer["passes"], 1, "{answer}");
    let answer = build.flakelab(&["rerun", "PostTest::sends", "--runs", "10"]);
    assert!(answer["passes"] == 10 && answer.to_string().contains(LAUNCHER_AGREED), "{answer}");
    assert_eq!(build.repo.read(CART_REPORT), own_report);
    assert_eq!(build.repo.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs Gradle 7.4 and a JDK"]
fn the_oldest_gradle_agrees_with_its_own_reports() {
    let program = env::var_os("FLAKELAB_TEST_OLDEST_GRADLE").expect(".ci/toolchains sets this");
    let mut build = Build::of_sample("gradle");
    build.programs = Path::new(&program).parent().map(Path::to_owned);
    assert_agrees_with_own_reports(&build);
    assert!(build.flakelab(&["doctor"]).to_string().contains("Gradle 7.4"));

    let answer = build.flakelab(&["rerun", "isConfigured", "--runs", "10"]);
    assert!(answer["passes"] == 10 && answer.to_string().contains(LAUNCHER_AGREED), "{answer}");
}

#[test]
#[ignore = "needs Gradle and a JDK"]
fn a_quarantined_failure_does_not_excuse_the_rest_of_a_failing_build() {
    let moody = r#"@Test void moody() { assertFalse(new java.io.File("../out").exists()); }"#;
    let build = Build::of_cart(&[("CartTest", moody), ("TillTest", "@Test void opens() {}")]);
    assert_eq!(build.gradle(&["test"]).code, 0);
    let whole = build.assert_run(&[], "green", "TillTest::opens");
    let shards = ["1/2", "2/2"].map(|shard| build.flakelab(&["run", "--shard", shard]));
    let mut sharded: Vec<&str> = shards.iter().flat_map(all_ids).collect();
    sharded.sort();
    assert_eq!(sharded, all_ids(&whole));

    // To Gradle, the task is up to date.
    build.repo.write("out/mood", "");
    let once = ["--retries", "0", "--no-auto-quarantine"];
    build.assert_run(&once, "red", "CartTest::moody");
    build.flakelab(&["quarantine", "add", "moody", "--reason", "moody"]);
    build.assert_run(&once, "green", "CartTest::moody");

    let troubles = [
        (r#"@AfterAll static void ends() { throw new IllegalStateException("stuck"); }"#, "stuck"),
        ("@AfterAll static void ends() { System.exit(0); }", "ended before its tests did"),
        ("int count = missing;", "TillTest.java:5: error"),
    ];
    for (trouble, words) in troubles {
        build.write_class("TillTest", &format!("@Test void opens() {{}} {trouble}"));
        build.assert_run(&once, "unknown", words);
    }
    build.write_class("TillTest", "@Test void opens() {}");
    build.add_to_script("test.finalizedBy tasks.register('lint') { doLast { throw new GradleException('untidy') } }");
    build.assert_run(&once, "unknown", "untidy");

    let plugin = "buildscript { repositories { mavenCentral() }; \
        dependencies { classpath 'org.gradle:test-retry-gradle-plugin:1.6.2' } }\napply plugin: 'org.gradle.test-retry'";
    build.repo.write("cart/build.gradle", format!("{plugin}\n{}", build.repo.read("cart/build.gradle")));
    build.add_to_script("test { retry { maxRetries = 1 } }");
    let passes_second =
        r#"@Test void opens() throws Exception { assertFalse(new java.io.File("build/a").createNewFile()); }"#;
    build.write_class("TillTest", passes_second);
    let answer = build.flakelab(&[&["run"], &once[..]].concat());
    assert_eq!(outcomes(&answer)[1], format!("{CART}/TillTest.java::TillTest::opens fail pass"), "{answer}");
}

#[test]
#[ignore = "needs Gradle and a JDK"]
fn attempts_stay_in_their_sandbox_and_the_launcher_hides_nothing() {
    let cart = r#"
        @Test void inDollars() throws Exception {
            new java.io.File("receipt").createNewFile();
            assertEquals("USD", System.getProperty("shop.currency"));
        }"#;
    let pollutes = r#"@Test void inEuros() { System.setProperty("shop.currency", "EUR"); }"#;
    let build = Build::of_cart(&[("CartTest", cart), ("DraftTest", pollutes), ("ExportTest", pollutes)]);
    build.add_to_script("test { filter { excludeTestsMatching 'Draft*' } }");

    // A warm daemon is now waiting outside every sandbox.
    assert_eq!(build.gradle(&["testClasses"]).code, 0);
    let answer = build.flakelab(&["diagnose", "inDollars", "--budget", "600"]);
    assert_eq!(answer["culprit"], format!("{CART}/ExportTest.java::ExportTest::inEuros"), "{answer}");
    assert!(!build.repo.root.join("cart/receipt").exists());
    assert!(!build.repo.root.join(CART_REPORT).exists());
    let on_another_date = ["provoke", "inDollars", "--clock", "2090-01-01T00:00:00Z", "--runs", "1"];
    let answer = build.flakelab(&on_another_date);
    assert_eq!(answer["passes"], 1, "{answer}");

    build.add_to_script("test { systemProperty 'seed', UUID.randomUUID() }");
    let answer = build.flakelab(&on_another_date);
    assert!(answer.to_string().contains("would delete its caches"), "{answer}");
    let answer = build.flakelab(&["diagnose", "inDollars", "--budget", "1"]);
    assert!(answer.to_string().contains("other settings each time"), "{answer}");
}

#[test]
#[ignore = "needs Gradle and a JDK"]
fn kotlin_tests_keep_their_names_and_the_coverage_report_is_left_alone() {
    let build = Build::of_sample("gradle-kotlin");
    assert_eq!(build.gradle(&["test"]).code, 1);
    let ran = build.assert_run(&["--retries", "0"], "red", "no tip");
    let expected = ["adds a coupon (twice) pass", "adds a tip fail"];
    assert_eq!(outcomes(&ran), expected.map(|end| format!("src/test/kotlin/shop/Carts.kt::CartTest::{end}")));

    let coverage = || fs::read(build.repo.root.join("build/jacoco/test.exec")).unwrap();
    let own_coverage = coverage();
    let answer = build.flakelab(&["rerun", "adds a coupon (twice)", "--runs", "10"]);
    assert!(answer["passes"] == 10 && answer.to_string().contains(LAUNCHER_AGREED), "{answer}");
    assert_eq!(coverage(), own_coverage);
}
