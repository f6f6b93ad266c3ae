use super::assert_flags;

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
