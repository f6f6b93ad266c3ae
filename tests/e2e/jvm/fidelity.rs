//! Tests that would fool a launcher which differed from Maven.

use super::{AGREES, Framework, JUNIT, JUNIT_4, Project, TESTNG, assert_note};
use serde_json::Value;

const SUREFIRE: &str = "3.5.4";

fn junit_project(configuration: &str) -> Project {
    Project::new(JUNIT, "5.14.2", SUREFIRE, configuration)
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_launcher_starts_the_jvm_that_the_build_describes() {
    const CONFIGURATION: &str = r#"
        <argLine>-Dearly="two words" --add-opens java.base/java.lang=ALL-UNNAMED</argLine>
        <systemPropertyVariables><late>${project.basedir}/src</late></systemPropertyVariables>
        <environmentVariables><TILL>open</TILL></environmentVariables>
        <workingDirectory>${project.basedir}/src</workingDirectory>
        <properties><configurationParameters>shop.size = 3</configurationParameters></properties>"#;
    const TEST: &str = r#"
        @org.junit.jupiter.api.extension.RegisterExtension
        org.junit.jupiter.api.extension.BeforeEachCallback check =
            context -> Assertions.assertEquals("3", context.getConfigurationParameter("shop.size").get());
        @Test void opens() throws Exception {
            Assertions.assertEquals("two words", System.getProperty("early"));
            Assertions.assertEquals(System.getProperty("late"), new java.io.File("").getAbsolutePath());
            Assertions.assertEquals("open", System.getenv("TILL"));
            Assertions.assertTrue(getClass().desiredAssertionStatus());
            Assertions.assertTrue(getClass().getResource("/").getPath().endsWith("/target/test-classes/"));
            String.class.getDeclaredField("value").setAccessible(true);
        }"#;
    let answer =
        junit_project(CONFIGURATION).add_class("TillTest", TEST).answer("rerun opens --runs 10 --isolation copy");
    assert_eq!([&answer["passes"], &answer["launched"], &answer["fresh_processes"]], [10, 9, 10], "{answer:#}");
    assert_note(&answer, AGREES);
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_failure_that_the_launcher_would_hide_is_seen() {
    const TEST: &str = r#"
        @Test void opens() { Assertions.assertFalse(System.getProperty("sun.java.command").contains("surefire")); }"#;
    let answer = junit_project("").add_class("TillTest", TEST).answer("provoke opens --zone UTC --runs 1");
    assert_eq!(answer["result"], "still_failing", "{answer:#}");
    assert_note(&answer, "the test ended otherwise under flakelab's launcher");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_failure_that_the_launcher_would_invent_is_set_aside() {
    // It passes in the first comparison, which sets no zone.
    const TEST: &str = r#"
        @Test void opens() {
            boolean isLaunched = System.getProperty("sun.java.command").contains("flakelab.Launcher");
            Assertions.assertFalse(isLaunched && "Asia/Tokyo".equals(System.getenv("TZ")));
        }"#;
    let answer = junit_project("").add_class("TillTest", TEST).answer("provoke opens --zone Asia/Tokyo --runs 1");
    assert_eq!(answer["result"], "fixed", "{answer:#}");
    assert_note(&answer, "It went wrong only under flakelab's launcher");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_setting_that_the_launcher_lacks_leaves_the_attempts_to_maven() {
    const CONFIGURATION: &str =
        "<properties><property><name>configfailurepolicy</name><value>continue</value></property></properties>";
    let project = Project::new(TESTNG, "7.10.2", SUREFIRE, CONFIGURATION);
    // Surefire reports such a test under its title, without the method's name.
    let test = r#"public String getTestName() { return ""; } @Test public void opens() {}"#;
    let answer =
        project.add_class("TillTest implements org.testng.ITest", test).answer("provoke opens --idle --runs 1");
    assert_eq!(answer["passes"], 1, "{answer:#}");
    assert_note(&answer, "cannot reproduce Surefire's setting `configfailurepolicy`");

    let with_delay = project.answer("provoke opens --delay src/test/java/shop/TillTest.java:4=5").to_string();
    assert!(with_delay.contains("can pause a JVM") && with_delay.contains("configfailurepolicy"), "{with_delay}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn the_launcher_has_the_listeners_that_the_build_gives_testng() {
    const CONFIGURATION: &str =
        "<properties><property><name>listener</name><value>shop.Doorman</value></property></properties>";
    const LISTENER: &str = "static boolean hasOpened;
        @Override public void onTestStart(org.testng.ITestResult result) { hasOpened = true; }";
    let project = Project::new(TESTNG, "7.10.2", SUREFIRE, CONFIGURATION);
    project.add_class("Doorman implements org.testng.ITestListener", LISTENER);
    project.add_class("TillTest", "@Test public void opens() { assert Doorman.hasOpened; }");
    let answer = project.answer("rerun opens --runs 10");
    assert_eq!([&answer["passes"], &answer["launched"]], [10, 9], "{answer:#}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_second_execution_that_ends_its_jvm_has_failed() {
    const TEST: &str = "static int runs; @Test void opens() { if (++runs == 2) System.exit(0); }";
    let answer = junit_project("").add_class("TillTest", TEST).answer("provoke opens --twice process --runs 1");
    assert_eq!(answer["fails"], 1, "{answer:#}");
    assert!(answer["message"].as_str().unwrap().starts_with("died"), "{answer:#}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_pass_does_not_count_if_maven_ran_the_other_test_later() {
    let project = junit_project("<forkCount>0</forkCount><runOrder>alphabetical</runOrder>");
    project.add_class("TillTest", "@Test void opens() {}").add_class("VaultTest", "@Test void locks() {}");
    let answer = project.answer("provoke opens --after locks --runs 1");
    assert_eq!(answer["passes"], 0, "{answer:#}");
    assert!(answer["message"].as_str().unwrap().ends_with("locks did not run before it"), "{answer:#}");
    assert_note(&answer, "Surefire starts no JVM of its own");
}

/// Reruns one row of a test that always fails in it. Maven makes the first attempt, and the launcher the others.
#[track_caller]
fn assert_fails_alike(framework: Framework, version: &str, source: &str, row: &str) {
    let project = Project::new(framework, version, SUREFIRE, "");
    let check = r#"static void check(int size) { if (size == 2) throw new IllegalStateException("too\nbig"); }"#;
    let file = "src/test/java/shop/TillTest.java";
    project.repo.write(file, format!("package shop;\nimport {}.*;\n{source}\n{check}\n}}", framework.package)).commit();

    let answer = project.answer(&format!("rerun {file}::TillTest::holds{row} --runs 10"));
    assert_eq!([&answer["fails"], &answer["launched"]], [10, 9], "{answer:#}");
    let export = project.repo.run(&["export"]).stdout;
    let events = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let signatures: Vec<Value> =
        events.map(|event| event["flakelab"]["signature"].clone()).filter(Value::is_string).collect();
    assert_eq!(signatures, vec![answer["failure"]["signature"].clone(); 10], "{export}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_junit_5_row_has_surefires_id_and_signature() {
    const SOURCE: &str = "class TillTest {
        @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})
        void holds(int size) { check(size); }";
    assert_fails_alike(JUNIT, "5.14.2", SOURCE, "[2]");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_junit_4_row_has_surefires_id_and_signature() {
    const SOURCE: &str = "import org.junit.runners.Parameterized;
        @org.junit.runner.RunWith(Parameterized.class) public class TillTest {
        @Parameterized.Parameters public static Object[] sizes() { return new Object[] {1, 2}; }
        @Parameterized.Parameter public int size;
        @Test public void holds() { check(size); }";
    assert_fails_alike(JUNIT_4, "4.13.2", SOURCE, "[1]");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_testng_row_has_surefires_id_and_signature() {
    const SOURCE: &str = r#"public class TillTest {
        @DataProvider Object[][] sizes() { return new Object[][] {{1}, {2}}; }
        @Test(dataProvider = "sizes") public void holds(int size) { check(size); }"#;
    assert_fails_alike(TESTNG, "7.10.2", SOURCE, "[2]");
}
