//! At both ends of the ranges of versions, the launcher agrees with Maven and runs tests in any order.

use super::{AGREES, Framework, JUNIT, JUNIT_4, Project, TESTNG, assert_note};

/// The variables that name the installations of Maven.
const OLDEST_MAVEN: &str = "FLAKELAB_TEST_OLDEST_MAVEN";
const NEWEST_MAVEN: &str = "FLAKELAB_TEST_NEWEST_MAVEN";

const TILL: &str = r#"
    static String earlier = "";
    @Test public void audits() { if (!earlier.isEmpty()) throw new AssertionError("after" + earlier); }
    @Test public void bills() { earlier += " bills"; }
    @Test public void counts() { earlier += " counts"; }"#;
const VAULT: &str = r#"@Test public void locks() { TillTest.earlier += " locks"; }"#;

#[track_caller]
fn assert_runs_in_any_order(maven: &str, surefire: &str, framework: Framework, version: &str) {
    let project = Project::new(framework, version, surefire, "");
    let maven = std::env::var(maven).expect("run `. .ci/toolchains` first");
    let path = format!("{maven}/bin:{}", std::env::var("PATH").unwrap());
    project.repo.write(".flakelab/config.yml", format!("runner:\n  env: {{PATH: '{path}'}}\n"));
    project.add_class("TillTest", TILL).add_class("VaultTest", VAULT);

    let answer = project.answer("provoke audits --after counts --after locks --after bills --runs 1");
    assert_eq!(answer["message"], "after counts locks bills", "{answer:#}");
    assert_note(&answer, AGREES);
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_oldest_junit_4() {
    assert_runs_in_any_order(OLDEST_MAVEN, "2.12.4", JUNIT_4, "4.11");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_oldest_junit_5() {
    assert_runs_in_any_order(OLDEST_MAVEN, "2.22.2", JUNIT, "5.4.2");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_oldest_testng() {
    assert_runs_in_any_order(OLDEST_MAVEN, "2.12.4", TESTNG, "6.8.1");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_newest_junit_4() {
    assert_runs_in_any_order(NEWEST_MAVEN, "3.7.0", JUNIT_4, "4.13.2");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_newest_junit() {
    assert_runs_in_any_order(NEWEST_MAVEN, "3.7.0", JUNIT, "6.1.3");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_newest_testng() {
    assert_runs_in_any_order(NEWEST_MAVEN, "3.7.0", TESTNG, "7.13.0");
}
