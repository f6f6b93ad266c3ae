//! A JVM test has one ID in `run`, in `rerun`, and in the report of the project's own build.

use super::{FAILS, build_with, write_class};
use crate::runs::{Mood, all_ids, gate, ids_in_class, run};
use crate::support::Repo;
use serde_json::Value;

const POST_TEST: &str = r#"package shop;
import org.testng.*;
import org.testng.annotations.*;
public class PostTest {
  public static class RetryOnce implements IRetryAnalyzer {
    int retries;
    public boolean retry(ITestResult result) { return retries++ < 1; }
  }
  int calls;
  @DataProvider Object[][] parcels() { return new Object[][] {{new Object()}, {new Object()}}; }
  @Test(dataProvider = "parcels") public void weighs(Object parcel) {}
  @DataProvider Object[][] stamps() { return new Object[][] {{"gold"}, {"gold"}}; }
  @Test(dataProvider = "stamps") public void sticks(String stamp) {}
  @Test(retryAnalyzer = RetryOnce.class) public void broken() { Assert.fail("always"); }
  @Test(invocationCount = 2) public void knocks() { Assert.assertEquals(++calls, 2); }
  @Test(groups = "early") public void opens() {}
  @Test(dependsOnMethods = "opens") public void sorts() {}
  @Test(dependsOnGroups = "early") public void closes() {}
}
"#;

/// Checks that the reports of the project's own build give the IDs that a run gives, and no flake. Returns them.
fn names_in_run_and_report(repo: &Repo, reports: &str) -> Vec<String> {
    let ran = run(repo, Mood::Passing, &[]);
    repo.program("mvn").args(["--batch-mode", "--offline", "test"]).output().unwrap();
    let reported = gate(repo, &[reports]);
    assert_eq!(all_ids(&ran), all_ids(&reported), "{reported}");
    assert!(ids_in_class(&reported, "flaky").is_empty(), "{reported}");
    all_ids(&ran).iter().map(|id| id.split_once("::").unwrap().1.to_owned()).collect()
}

fn rerun(repo: &Repo, test: &str) -> Value {
    repo.json(&["rerun", test, "--runs", "1"])
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn testng_retries_repeats_and_rows_keep_their_ids() {
    let repo = Repo::new();
    repo.add_sample("testng");
    std::fs::remove_file(repo.root.join("src/test/java/shop/CourierTest.java")).unwrap();
    repo.write("src/test/java/shop/PostTest.java", POST_TEST).write(".gitignore", "target\n").commit();

    let methods = [
        "broken",
        "closes",
        "knocks",
        "knocks #2",
        "opens",
        "sorts",
        "sticks[gold]",
        "sticks[gold] #2",
        "weighs[1]",
        "weighs[2]",
    ];
    let names = names_in_run_and_report(&repo, "target/surefire-reports");
    assert_eq!(names, methods.map(|method| format!("PostTest::{method}")));

    let verdicts = [
        ("knocks #2", "transient"),
        ("sticks[gold] #2", "transient"),
        ("sorts", "transient"),
        ("closes", "inconclusive"),
    ];
    for (method, verdict) in verdicts {
        let answer = rerun(&repo, &format!("src/test/java/shop/PostTest.java::PostTest::{method}"));
        assert_eq!(answer["verdict"], verdict, "{answer}");
    }
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_nested_class_is_a_test_of_each_heir() {
    let repo = build_with("");
    let contract = "package shop;\nimport org.junit.jupiter.api.*;\nabstract class Store {\n\
        abstract void load();\n@Nested class Empty { @Test void loads() { load(); } }\n}\n";
    repo.write("shop/src/test/java/shop/Store.java", contract);
    write_class(&repo, "CloudTest extends Store", &format!("void load() {{ {FAILS} }}"));
    write_class(&repo, "DiskTest extends Store", "void load() {}");
    repo.commit();

    let names = names_in_run_and_report(&repo, "shop/target/surefire-reports");
    assert_eq!(names, ["CloudTest::Empty::loads", "DiskTest::Empty::loads"]);
    let answer = rerun(&repo, "shop/src/test/java/shop/DiskTest.java::DiskTest::Empty::loads");
    assert_eq!(answer["verdict"], "transient", "{answer}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_default_surefire_of_maven_3_8_reruns_a_testng_class_that_has_a_base() {
    let repo = Repo::new();
    repo.add_sample("testng");
    repo.write("pom.xml", repo.read("pom.xml").replace("3.5.4", "2.12.4"));
    let source = "package shop;\nimport org.testng.annotations.Test;\n\
        public class TillTest extends Object { @Test public void opens() {} }\n";
    repo.write("src/test/java/shop/TillTest.java", source).write(".gitignore", "target\n").commit();

    let answer = rerun(&repo, "TillTest::opens");
    assert_eq!(answer["verdict"], "transient", "{answer}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_testng_retry_is_seen_where_surefire_runs_it_on_the_junit_platform() {
    let repo = Repo::new();
    repo.add_sample("testng");
    repo.write("pom.xml", repo.read("pom.xml").replace("3.5.4", "3.6.1")).write(".gitignore", "target\n").commit();

    let answer = run(&repo, Mood::Passing, &["--no-auto-quarantine"]);
    assert_eq!(ids_in_class(&answer, "flaky"), ["src/test/java/shop/CourierTest.java::CourierTest::delivers"]);
    assert_eq!(answer["gate"], "red", "{answer}");
}
