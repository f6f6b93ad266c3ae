use super::{assert_flags, scan};
use crate::detect::is_answered_by;

const RULE: &str = "leaked-global-state";
const PYTHON: &str = "import os\ndef test_sets():\n    os.environ['TIER'] = 'gold'\n";
const RUBY: &str = "describe 'shop' do\n  it('sets') { ENV['TIER'] = 'gold' }\nend\n";
const JAVASCRIPT: &str = "it('sets', () => { process.env.TIER = 'gold'; });\nit('reads', () => {});\n";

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
fn the_only_test_of_a_class_may_be_forked() {
    let source = r#"
class ATest {
    @Test void sets() { System.setProperty("a", "1"); }
}
"#;
    assert_flags(RULE, "ATest.java", source);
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

#[test]
fn only_known_fixtures_and_decorators_are_vouched_for() {
    let source = r#"
@pytest.mark.parametrize("name, size", [("tea", 1)])
def test_plain(tmp_path, name, size):
    os.environ["A"] = name  # flagged

def test_fixture(shop):
    os.environ["B"] = "1"

@pytest.mark.parametrize("shop", ["north"], indirect=True)
def test_fixture_with_data(shop):
    os.environ["C"] = "1"

@in_shop
def test_decorated():
    os.environ["D"] = "1"
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn a_block_or_a_callback_may_undo_what_is_in_it() {
    let source = r#"
def test_before_block(tmp_path):
    os.chdir(tmp_path)  # flagged
    with shop():
        pay()

def test_in_block(tmp_path):
    with shop():
        os.chdir(tmp_path)

def test_child():
    run(command, preexec_fn=lambda: os.putenv("D", "1"))
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn a_helper_with_the_handle_may_ask_for_a_cleanup() {
    let source = r#"
package shop
import "github.com/stretchr/testify/require"
func TestChecks(t *testing.T) {
    t.Parallel()
    require.NoError(t, os.Chdir("data")) // flagged
}
func TestHelper(t *testing.T) {
    openShop(t)
    os.Chdir("data")
}
func TestField(t *testing.T) {
    shop := Shop{tester: t}
    os.Chdir("data")
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_method_of_the_class_has_the_handle_too() {
    let source = r#"
class TestShop(unittest.TestCase):
    def test_checks(self):
        os.environ["A"] = "1"  # flagged
        self.assertTrue(is_open())

    def test_helper(self):
        self.open_shop()
        os.environ["B"] = "1"
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn only_known_deferred_calls_are_vouched_for() {
    let source = r#"
package shop
func TestFolder(t *testing.T) {
    defer os.RemoveAll("data")
    os.Chdir("data") // flagged
}
func TestShop(t *testing.T) {
    defer shop.Close()
    os.Chdir("data")
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_go_suite_may_have_hooks_in_any_file() {
    let source = r#"
package shop
func TestMain(m *testing.M) { m.Run() }
func TestPlain(t *testing.T) {
    os.Setenv("A", "1") // flagged
}
func (s *Suite) TestMethod() {
    os.Setenv("B", "1")
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_constant_may_be_the_key() {
    let source = r#"
package shop
const regionKey = "REGION"
func TestConstant(t *testing.T) {
    os.Setenv(regionKey, "north") // flagged
}
func TestPutsBack(t *testing.T) {
    os.Setenv(regionKey, "north")
    os.Unsetenv(regionKey)
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_change_that_is_never_reached_leaks_nothing() {
    let source = r#"
package shop
func TestSometimes(t *testing.T) {
    if isSlow { return }
    os.Setenv("A", "1") // flagged
}
func TestReturns(t *testing.T) {
    return
    os.Setenv("B", "1")
}
func TestSkips(t *testing.T) {
    t.Skip("broken")
    os.Setenv("C", "1")
}
func TestChildProcess(t *testing.T) {
    os.Setenv("D", "1")
    os.Exit(0)
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn an_old_or_a_blank_value_is_no_change() {
    let source = r#"
class ATest {
    @Test void fresh() { System.setProperty("a", folder.getPath()); } // flagged
    @Test void same() { System.setProperty("b", System.getProperty("b")); }
    @Test void kept() { System.setOut(firstOut); }
    @Test void blank() { System.setProperty("c", ""); }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_java_class_may_get_hooks_from_its_family() {
    let source = r#"
class ATest {
    @Test void sets() { System.setProperty("a", "1"); } // flagged
    @Test @Ignore void skipped() { System.setProperty("b", "1"); }
}
class BTest extends TestCase {
    @Test void sets() { System.setProperty("c", "1"); }
}
class CTest implements ShopTest {
    @Test void sets() { System.setProperty("d", "1"); }
}
abstract class DTest {
    @Test void sets() { System.setProperty("e", "1"); }
}
@ExtendWith(Shop.class) class ETest {
    @Test void sets() { System.setProperty("f", "1"); }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_hook_or_an_unknown_call_silences_its_group() {
    let source = r#"
describe("plain", () => {
  it("sets", () => {
    process.env.A = "1"; // flagged
  });
});
describe("hook", () => {
  afterEach(() => shop.close());
  it("sets", () => { process.env.B = "1"; });
});
describe("call", () => {
  useShop();
  it("sets", () => { process.env.C = "1"; });
});
"#;
    assert_flags(RULE, "a.test.js", source);
}

#[test]
fn a_php_test_is_judged_by_what_phpunit_restores() {
    let source = r#"<?php
use PHPUnit\Framework\TestCase;
class ATest extends TestCase {
    public function testSets() {
        putenv('A=1'); // flagged
        $this->assertTrue(isOpen());
    }
    public function testMoves() { chdir('data'); }
    public function testReplaces() { $_ENV['B'] = '1'; $_ENV = []; }
}
class BTest extends TestCase {
    use Shop;
    public function testSets() { putenv('C=1'); }
}
"#;
    assert_flags(RULE, "ATest.php", source);
}

#[test]
fn a_rust_guard_may_restore_when_it_is_dropped() {
    let source = r#"
#[test]
fn guarded() {
    let _shop = Shop::open();
    std::env::set_var("A", "1");
}
#[test]
#[in_shop]
fn wrapped() {
    std::env::set_var("B", "1");
}
"#;
    assert_flags(RULE, "tests/a.rs", source);
}

#[test]
fn a_file_may_bring_in_hooks_for_its_own_tests() {
    let is_flagged = |path, header: &str, test: &str| !scan(path, &format!("{header}\n{test}")).is_empty();
    assert!(is_flagged("test_a.py", "from shop import (\n    Till,\n)\nTILL = Till()", PYTHON));
    assert!(!is_flagged("test_a.py", "from fixtures import shop  # noqa", PYTHON));
    assert!(!is_flagged("test_a.py", "from fixtures import *", PYTHON));
    assert!(!is_flagged("test_a.py", "pytestmark = pytest.mark.shop", PYTHON));
    assert!(is_flagged("a_spec.rb", "require 'spec_helper'", RUBY));
    assert!(!is_flagged("a_spec.rb", "require 'ice_age'", RUBY));
    assert!(is_flagged("a.test.js", "import { pay } from '../src/shop';", JAVASCRIPT));
    assert!(!is_flagged("a.test.js", "import './shop';", JAVASCRIPT));
    assert!(!is_flagged("a.test.js", "import { it } from '../fixtures';", JAVASCRIPT));
    assert!(!is_flagged("a.test.js", "const shop = require('./shop');", JAVASCRIPT));
}

#[test]
fn a_set_up_file_answers_unless_it_plainly_adds_no_hook() {
    let answers = |path, test, setup| is_answered_by(&scan(path, test).remove(0), setup);
    assert!(!answers("test_a.py", PYTHON, "@pytest.fixture\ndef shop(): pass"));
    assert!(answers("test_a.py", PYTHON, "@pytest.fixture(autouse=True)\ndef shop(): pass"));
    assert!(answers("test_a.py", PYTHON, "pytest_plugins = ['shop']"));
    assert!(!answers("a_spec.rb", RUBY, "--require spec_helper"));
    assert!(answers("a_spec.rb", RUBY, "Dir['spec/support/*.rb'].each { |file| require file }"));
    assert!(!answers("a.test.js", JAVASCRIPT, r#"{"scripts": {"test": "jest"}}"#));
    assert!(answers("a.test.js", JAVASCRIPT, r#"{"jest": {"setupFilesAfterEnv": ["./shop.js"]}}"#));
}
