//! The conditions of the JVM's launcher.

use crate::jvm::{JUNIT, JUNIT_4, Project, TESTNG};
use serde_json::Value;

const SUREFIRE: &str = "3.5.4";

#[track_caller]
fn assert_passes(answer: &Value) {
    assert_eq!([&answer["passes"], &answer["fails"]], [1, 0], "{answer:#}");
}

const PRICES: &str = r#"
    public static final Prices INSTANCE = new Prices();
    public static final ThreadLocal<String> CLERK = new ThreadLocal<>();
    public final java.util.Map<String, Integer> rates = new java.util.HashMap<>();
    Prices() { rates.put("tea", 3); }"#;

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_later_polluter_is_named_with_the_field_that_it_leaves_changed() {
    // The class of the singleton is first initialised by the polluter, and the set-up must survive the restoring.
    const TILL: &str = r#"
        static String drawer;
        @BeforeClass public static void open() { drawer = "open"; }
        @Test public void a() { Assert.assertEquals("open 3", drawer + " " + Prices.INSTANCE.rates.get("tea")); }
        @Test public void b() { Prices.INSTANCE.rates.put("tea", 4); System.setProperty("shop.harmless", "1"); }"#;
    let project = Project::new(JUNIT_4, "4.13.2", SUREFIRE, "<failIfNoTests>true</failIfNoTests>");
    project.add_class("Prices", PRICES).add_class("TillTest", TILL);
    let answer = project.answer("diagnose TillTest::a --only polluted --budget 900");
    assert!(answer["culprit"].as_str().is_some_and(|culprit| culprit.ends_with("TillTest::b")), "{answer:#}");
    let leaked = answer["leaked"][0].as_str().unwrap_or_default();
    assert!(leaked.contains("shop.Prices.INSTANCE.rates") && leaked.contains(r#"{"tea"=4}"#), "{answer:#}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn each_kind_of_state_is_restored_before_the_class_is_set_up() {
    const VAULT: &str = r#"
        @Test public void locks() throws Exception {
            Counter.locks++;
            Prices.CLERK.set("night");
            System.setProperty("shop.region", "eu");
            java.util.Locale.setDefault(new java.util.Locale("tr"));
            java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone("Pacific/Apia"));
            new java.io.File("locked").createNewFile();
        }"#;
    const TILL: &str = r#"
        static String seen;
        @BeforeAll static void look() {
            seen = Counter.locks + " " + Prices.CLERK.get() + " " + System.getProperty("shop.region")
                + " " + java.util.Locale.getDefault().getLanguage().equals("tr")
                + " " + java.util.TimeZone.getDefault().getID().equals("Pacific/Apia")
                + " " + new java.io.File("locked").exists();
        }
        @Test public void opens() { Assertions.assertEquals("0 null null false false false", seen); }"#;
    let project = Project::new(JUNIT, "5.14.2", SUREFIRE, "");
    project.add_class("Prices", PRICES).add_class("Counter", "static int locks;");
    project.add_class("VaultTest", VAULT).add_class("TillTest", TILL);
    let restored = [
        "global:shop.Counter.locks",
        "global:shop.Prices.CLERK",
        r#"global:System.getProperty("shop.region")"#,
        "global:Locale.getDefault()",
        "global:TimeZone.getDefault()",
        "file:locked",
    ];
    let options = restored.map(|state| format!("--restore {state}")).join(" ");
    assert_passes(&project.answer(&format!("provoke opens --after locks {options} --runs 1")));
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_seed_gives_the_same_orders_and_numbers_in_every_jvm() {
    // The test passes by itself, so that the launcher is trusted, and tells what it drew in its failure.
    const TILL: &str = r#"
        @Test public void draws() throws Exception {
            if (!"Asia/Tokyo".equals(System.getenv("TZ"))) return;
            Object[] letters = "a b c d e f g h".split(" ");
            Object set = java.util.Set.class.getMethod("of", Object[].class).invoke(null, (Object) letters);
            throw new AssertionError(new Object().hashCode() + " " + Math.random() + " " + set);
        }"#;
    let project = Project::new(JUNIT_4, "4.13.2", SUREFIRE, "");
    project.add_class("TillTest", TILL);
    let drawn = |seed: u32| {
        let options = format!("--zone Asia/Tokyo --hash-seed {seed} --random-seed {seed} --runs 1");
        let answer = project.answer(&format!("provoke draws {options}"));
        assert_eq!(answer["fails"], 1, "{answer:#}");
        let (identity, rest) = answer["message"].as_str().unwrap().split_once(' ').unwrap();
        (identity.to_owned(), rest.to_owned())
    };
    let (first, second) = (drawn(1), drawn(2));
    assert_eq!(first.1, "0.9245020710322728 [h, g, f, e, d, c, b, a]");
    assert_eq!(second.1, "0.3737811851863232 [g, f, e, d, c, b, a, h]");
    // Which identity hash code a seed gives depends on the JVM.
    assert_ne!(first.0, second.0);
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn testng_runs_a_neighbour_beside_the_test() {
    // Each waits for the other, so only an overlap lets both end.
    const TILL: &str = r#"
        static final java.util.concurrent.Exchanger<String> DOOR = new java.util.concurrent.Exchanger<>();
        @Test public void opens() throws Exception {
            if ("Asia/Tokyo".equals(System.getenv("TZ"))) throw new AssertionError("met " + DOOR.exchange("opens"));
        }
        @Test public void locks() throws Exception { DOOR.exchange("locks"); }"#;
    let project = Project::new(TESTNG, "7.10.2", SUREFIRE, "<parallel>methods</parallel><threadCount>2</threadCount>");
    let answer = project.add_class("TillTest", TILL).answer("provoke opens --beside locks --zone Asia/Tokyo --runs 1");
    assert_eq!(answer["message"], "met locks", "{answer:#}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn tests_that_share_a_lock_give_no_result_beside_each_other() {
    const CONFIGURATION: &str = "<properties><configurationParameters>
        junit.jupiter.execution.parallel.enabled = true
        junit.jupiter.execution.parallel.mode.default = concurrent
        </configurationParameters></properties>";
    const TILL: &str = r#"
        @org.junit.jupiter.api.parallel.ResourceLock("door") @Test void opens() {}
        @org.junit.jupiter.api.parallel.ResourceLock("door") @Test void locks() {}"#;
    let project = Project::new(JUNIT, "5.14.2", SUREFIRE, CONFIGURATION);
    let answer = project.add_class("TillTest", TILL).answer("provoke opens --beside locks --runs 1");
    assert_eq!([&answer["passes"], &answer["fails"]], [0, 0], "{answer:#}");
    assert!(answer["message"].as_str().unwrap().contains("did not let another test run"), "{answer:#}");
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn a_polluter_is_found_although_its_own_class_cleans_up_after_it() {
    const VAULT: &str = r#"
        static boolean isLocked;
        @Before public void unlock() { isLocked = false; }
        @Test public void audits() {}
        @Test public void locks() { isLocked = true; }
        @Test public void weighs() {}"#;
    let project = Project::new(JUNIT_4, "4.13.2", SUREFIRE, "");
    project.add_class("VaultTest", VAULT);
    project.add_class("TillTest", "@Test public void opens() { Assert.assertFalse(VaultTest.isLocked); }");
    let answer = project.answer("diagnose opens --only polluted --budget 900");
    assert!(answer["culprit"].as_str().is_some_and(|culprit| culprit.ends_with("VaultTest::locks")), "{answer:#}");
    assert!(answer["experiments"].to_string().contains("in turn, in one process"), "{answer:#}");
}
