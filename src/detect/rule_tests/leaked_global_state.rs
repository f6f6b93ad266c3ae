use super::{assert_flags, scan};
use crate::detect::is_answered_by;

const RULE: &str = "leaked-global-state";

#[test]
fn a_helper_that_names_no_key_may_restore_any() {
    let source = r#"
package shop
func TestOtherKey(t *testing.T) {
    defer os.Unsetenv("OTHER")
    os.Setenv("A", "1") // flagged
}
func TestHelper(t *testing.T) {
    defer resetEnv()
    os.Setenv("B", "1")
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_removal_is_not_taken_for_a_read() {
    let source = r#"
package shop
func TestRead(t *testing.T) {
    os.Setenv("A", "1") // flagged
    assert.Equal(t, "1", os.Getenv("A"))
}
func TestChecked(t *testing.T) {
    os.Setenv("B", "1")
    assert.Nil(t, os.Unsetenv("B"))
}
func TestKeyWithGet(t *testing.T) {
    os.Setenv("TARGET", "1")
    drop("TARGET")
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_fixture_or_a_process_isolates_a_test() {
    let source = r#"
import os

@pytest.mark.parametrize("name", ["cwd"])
def test_plain(tmp_path, name):
    os.environ["A"] = "1"  # flagged

def test_fixture(clean_env):
    os.environ["B"] = "1"

@pytest.mark.forked
def test_forked():
    os.environ["C"] = "1"

def test_child():
    run(command, preexec_fn=lambda: os.putenv("D", "1"))
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn a_table_that_is_replaced_loses_its_entries() {
    let source = "<?php
class ATest extends TestCase {
    public function testSets() {
        $_ENV['A'] = '1';
        $_ENV = [];
    }
}
";
    assert_flags(RULE, "ATest.php", source);
}

#[test]
fn the_only_test_of_a_program_disturbs_no_other() {
    let source = r#"
#[test]
fn sets() {
    std::env::set_var("A", "1");
}
"#;
    assert_flags(RULE, "tests/a.rs", source);
}

#[test]
fn two_tests_of_a_program_share_its_environment() {
    let source = r#"
#[test]
fn sets() {
    std::env::set_var("A", "1"); // flagged
}
#[test]
fn reads() {}
"#;
    assert_flags(RULE, "tests/a.rs", source);
}

#[test]
fn a_class_may_bring_its_own_teardown() {
    let source = r#"
import os

class TestPlain(unittest.TestCase):
    def test_sets(self):
        os.environ["A"] = "1"  # flagged

class TestHeir(ShopTestCase):
    def test_sets(self):
        os.environ["B"] = "1"

@pytest.mark.usefixtures("save_env")
class TestMarked:
    def test_sets(self):
        os.environ["C"] = "1"
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn a_java_class_may_inherit_its_teardown() {
    let source = r#"
class ATest {
    @Test void sets() { System.setProperty("a", "1"); } // flagged
}
class BTest extends ShopTest {
    @Test void sets() { System.setProperty("b", "1"); }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_deferred_write_restores_a_member() {
    let source = "
package shop
var settings = Settings{}
func TestRestores(t *testing.T) {
    before := settings.Daily
    defer func() { settings.Daily = before }()
    settings.Daily = 9
}
func TestLeaks(t *testing.T) {
    settings.Weekly = 9 // flagged
}
func TestReads(t *testing.T) {
    check(settings.Daily, settings.Weekly)
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn an_automatic_fixture_counts_if_it_is_named_for_isolation() {
    let source = "import os\ndef test_sets():\n    os.environ['TIER'] = 'gold'\n";
    let finding = scan("test_a.py", source).remove(0);
    let conftest = |name: &str| format!("@pytest.fixture(autouse=True)\ndef {name}():\n    yield\n");
    assert!(is_answered_by(&finding, &conftest("isolate_environ")));
    assert!(!is_answered_by(&finding, &conftest("fresh_database")));
}

#[test]
fn a_variable_is_not_the_table_that_it_is_named_like() {
    let source = r#"
from os import environ

def test_global():
    environ["A"] = "1"  # flagged

def test_request():
    environ, expected = build_request()
    environ["B"] = "1"
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn an_object_is_not_the_class_that_it_is_named_like() {
    let source = r#"
class ATests {
    [Fact] public void Real() { Environment.SetEnvironmentVariable("A", "1"); } // flagged
    [Fact] public void Wrapped() { testEnvironment.SetEnvironmentVariable("B", "1"); }
    [Fact] public void Moves() { files.Directory.SetCurrentDirectory("data"); }
}
"#;
    assert_flags(RULE, "ATests.cs", source);
}

#[test]
fn a_fake_file_system_has_its_own_working_folder() {
    let source = r#"
require "fakefs"
describe "folders" do
  it("moves") { Dir.chdir("data") }
end
"#;
    assert_flags(RULE, "a_spec.rb", source);
}

#[test]
fn a_write_that_is_refused_changes_nothing() {
    let source = r#"
LIMITS = frozen({"daily": 1})

def test_refuses():
    with pytest.raises(TypeError):
        LIMITS["daily"] = 9

def test_reads():
    assert LIMITS["daily"] == 1
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn another_write_is_no_read() {
    let source = "
package shop
var settings = Settings{}
func TestOne(t *testing.T) {
    settings.Daily = 1
}
func TestTwo(t *testing.T) {
    settings.Daily = 2
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_junit_rule_may_look_after_the_properties() {
    let source = r#"
class ATest {
    @Rule public TemporaryFolder folder = new TemporaryFolder();
    @Test void sets() { System.setProperty("a", "1"); } // flagged
    @Test @Ignore void skipped() { System.setProperty("c", "1"); }
}
class BTest {
    @Rule public TemporarySystemProperty kept = new TemporarySystemProperty();
    @Test void sets() { System.setProperty("b", "1"); }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_skipped_test_changes_nothing() {
    let source = r#"
test("sets", () => {
  process.env.A = "1"; // flagged
});
test.skip("would set", () => {
  process.env.B = "1";
});
"#;
    assert_flags(RULE, "a.test.js", source);
}
