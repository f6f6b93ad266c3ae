//! `run` and `rerun` in a Maven build, held against `mvn verify`.

mod ids;

use super::{Mood, all_ids, assert_shards_agree, run, tests};
use crate::support::Repo;

const SOURCES: &str = "shop/src/test/java/shop";
const FAILS: &str = r#"Assertions.fail("no");"#;

/// A second execution of Surefire and one of Failsafe, each of which tells its tests which it is.
const EXECUTIONS: &str = "
    <plugin><artifactId>maven-surefire-plugin</artifactId><executions><execution>
      <id>specs</id><goals><goal>test</goal></goals>
      <configuration>
        <includes><include>**/*Spec.java</include><include>**/TwiceTest.java</include></includes>
        <systemPropertyVariables><by>specs</by></systemPropertyVariables>
      </configuration>
    </execution></executions></plugin>
    <plugin><artifactId>maven-failsafe-plugin</artifactId><version>3.5.4</version>
      <configuration><systemPropertyVariables><by>failsafe</by></systemPropertyVariables></configuration>
      <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions>
    </plugin>";

/// The sample's parent and its module, with these plugins and no tests.
pub fn build_with(plugins: &str) -> Repo {
    let repo = Repo::new();
    repo.add_sample("maven");
    std::fs::remove_dir_all(repo.root.join("shop/src/test")).unwrap();
    let parent = repo.read("pom.xml");
    repo.write("pom.xml", parent.replace("<rerunFailingTestsCount>2</rerunFailingTestsCount>", ""));
    let build = format!("<build><plugins>{plugins}</plugins></build></project>");
    repo.write("shop/pom.xml", repo.read("shop/pom.xml").replace("</project>", &build));
    repo.write(".gitignore", "target\nout\n");
    repo
}

/// `header` is the class's name, and any bases after it.
fn write_class(repo: &Repo, header: &str, body: &str) {
    let name = header.split(' ').next().unwrap();
    let source = format!("package shop;\nimport org.junit.jupiter.api.*;\nclass {header} {{\n{body}\n}}\n");
    repo.write(&format!("{SOURCES}/{name}.java"), source);
}

fn passes_only_in(execution: &str) -> String {
    format!(r#"@Test void runs() {{ Assertions.assertEquals("{execution}", System.getProperty("by")); }}"#)
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn shards_run_what_each_execution_includes() {
    let repo = build_with(EXECUTIONS);
    let nested = "@Nested class Empty { @Test void runs() {} }";
    write_class(&repo, "CartTest", &format!("{nested} static class FixtureTest {{ @Test void no() {{ {FAILS} }} }}"));
    write_class(&repo, "TaxSpec", &passes_only_in("specs"));
    write_class(&repo, "TwiceTest", &passes_only_in("specs"));
    write_class(&repo, "PayIT", &passes_only_in("failsafe"));
    write_class(&repo, "Unlisted", &format!("@Test void no() {{ {FAILS} }}"));
    repo.commit();

    run(&repo, Mood::Passing, &[]);
    repo.run(&["baseline", "run"]);
    let whole = assert_shards_agree(&repo, Mood::Passing);
    let mut names: Vec<&str> = all_ids(&whole).iter().map(|id| id.split_once("::").unwrap().1).collect();
    names.dedup();
    assert_eq!(names, ["CartTest::Empty::runs", "PayIT::runs", "TaxSpec::runs", "TwiceTest::runs"]);
    // The second execution's pass does not hide the first one's failure.
    assert_eq!(whole["gate"], "red", "{whole}");
    let failed = tests(&whole).filter(|test| test.to_string().contains(r#""outcome":"fail""#));
    assert_eq!(failed.count(), 1, "{whole}");

    assert_eq!(repo.json(&["rerun", "PayIT::runs", "--runs", "1"])["verdict"], "transient");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_quarantined_failure_does_not_excuse_the_rest_of_a_failing_build() {
    let surefire = |settings: &str| {
        format!(
            "<plugin><artifactId>maven-surefire-plugin</artifactId><configuration>{settings}</configuration></plugin>"
        )
    };
    let check = "<plugin><artifactId>maven-enforcer-plugin</artifactId><version>3.5.0</version><executions><execution>
        <phase>verify</phase><goals><goal>enforce</goal></goals>
        <configuration><rules><alwaysFail/></rules></configuration></execution></executions></plugin>";
    let cases = [
        (String::new(), "", None),
        (surefire("<reportNameSuffix>own</reportNameSuffix>"), "", None),
        (check.to_owned(), "", Some("maven-enforcer-plugin")),
        (surefire("<testFailureIgnore>false</testFailureIgnore>"), "", Some("later goals did not run")),
        (surefire("<disableXmlReport>true</disableXmlReport>"), "", Some("Maven counted 1 failed test")),
        (String::new(), "@AfterAll static void ends() { throw new IllegalStateException(\"stuck\"); }", Some("stuck")),
        (String::new(), "@AfterAll static void ends() { Runtime.getRuntime().halt(0); }", Some("JVM died")),
    ];
    let mut quarantine = None;
    for (plugins, teardown, gap) in cases {
        let repo = build_with(&plugins);
        write_class(&repo, "CartTest", r#"@Test void moody() { Assertions.assertEquals("", System.getenv("MOOD")); }"#);
        write_class(&repo, "TillTest", &format!("@Test void opens() {{}} {teardown}"));
        repo.commit();
        let entries = quarantine.get_or_insert_with(|| {
            run(&repo, Mood::Passing, &[]);
            run(&repo, Mood::Late, &["--no-auto-quarantine"]);
            repo.run(&["quarantine", "add", "moody", "--reason", "moody"]);
            repo.read(".flakelab/quarantine.yml")
        });
        repo.write(".flakelab/quarantine.yml", entries.as_str());

        let answer = run(&repo, Mood::Late, &[]);
        assert_eq!(answer["gate"], if gap.is_some() { "unknown" } else { "green" }, "{answer}");
        assert!(answer["gaps"].to_string().contains(gap.unwrap_or("[]")), "{answer}");
    }
}
