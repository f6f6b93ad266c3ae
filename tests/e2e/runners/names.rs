//! Every command that takes a test takes the name that CI printed.

use crate::support::Repo;

const GO_TEST: &str = "package path\nimport \"testing\"\nfunc TestDrain(t *testing.T) {}\n";
const JAVA_TEST: &str = "package shop;\nclass TillTest {\n  @Test void opens() {}\n}\n";

/// Its tests are in five languages, and a command that always passes stands in for their runners.
fn shop() -> Repo {
    let repo = Repo::new();
    repo.write(".flakelab/config.yml", "runner:\n  command: ['true']\n");
    repo.write("till/src/test/java/shop/TillTest.java", JAVA_TEST);
    repo.write("api/tests/test_pay.py", "class TestPay:\n    def test_settles(self):\n        pass\n");
    repo.write("svc/go.mod", "module example.com/queue\n");
    repo.write("svc/pkg/path/q_test.go", GO_TEST).write("svc/pkg/other/q_test.go", GO_TEST);
    repo.write("web/cart.test.js", "describe('cart', () => {\n  it('adds a coupon', () => {});\n});\n");
    repo.write("site/spec/cart_spec.rb", "describe 'cart' do\n  it 'is empty' do\n  end\nend\n");
    repo.commit();
    repo
}

#[test]
fn rerun_and_history_take_what_a_log_shows() {
    let repo = shop();
    for (printed, id) in [
        ("shop.TillTest.opens", "till/src/test/java/shop/TillTest.java::TillTest::opens"),
        ("TillTest#opens", "till/src/test/java/shop/TillTest.java::TillTest::opens"),
        ("TillTest.java:3", "till/src/test/java/shop/TillTest.java::TillTest::opens"),
        ("tests.test_pay.TestPay.test_settles", "api/tests/test_pay.py::TestPay::test_settles"),
        ("pkg/path.TestDrain/full", "svc/pkg/path/q_test.go::TestDrain/full"),
        ("example.com/queue/pkg/other.TestDrain", "svc/pkg/other/q_test.go::TestDrain"),
        ("cart › adds a coupon", "web/cart.test.js::cart::adds a coupon"),
        ("./spec/cart_spec.rb:2", "site/spec/cart_spec.rb::cart::is empty"),
        ("rspec /build/site/spec/cart_spec.rb:2 # cart is empty", "site/spec/cart_spec.rb::cart::is empty"),
    ] {
        assert_eq!(repo.json(&["rerun", printed, "--runs=1"])["test"], id, "{printed}");
        assert_eq!(repo.json(&["history", printed])["tests"][0]["id"], id, "{printed}");
    }
}

#[test]
fn several_matches_are_listed_and_none_brings_the_nearest() {
    let repo = shop();
    let refusal = |typed: &str| repo.json(&["rerun", "--runs=1", typed])["error"].as_str().unwrap().to_owned();
    let several = refusal("FAIL: TestDrain (0.00s)");
    assert!(several.contains("pkg/path/q_test.go") && several.contains("pkg/other/q_test.go"), "{several}");
    for slip in ["shop.TillTest.opnes", "bank.TillTest.opens"] {
        assert!(refusal(slip).ends_with("Did you mean till/src/test/java/shop/TillTest.java::TillTest::opens?"));
    }
}
