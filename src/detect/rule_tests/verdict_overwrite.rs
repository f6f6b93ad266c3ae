use super::assert_flags;

const RULE: &str = "verdict-overwrite";

#[test]
fn an_exit_skips_what_is_deferred() {
    let source = "
package shop
func TestMain(m *testing.M) {
    defer func() { log.Fatal(stop()) }() // flagged
    m.Run()
}
func TestMain(m *testing.M) {
    defer func() { log.Fatal(stop()) }()
    code := m.Run()
    os.Exit(code)
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_panic_has_no_result_to_lose() {
    let source = "
package shop
func TestMain(m *testing.M) {
    defer func() {
        if recover() != nil {
            os.Exit(1)
        }
    }()
    m.Run()
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn an_exit_must_be_reached_from_the_run() {
    let source = "
package shop
func TestMain(m *testing.M) {
    if isReady() {
        m.Run()
    }
    os.Exit(0) // flagged
}
func TestMain(m *testing.M) {
    if isReady() {
        m.Run()
        return
    }
    os.Exit(0)
}
func TestMain(m *testing.M) {
    if isReady() {
        m.Run()
    } else {
        os.Exit(0)
    }
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_run_in_a_closure_may_come_after_the_code_below_it() {
    let source = "
package shop
func TestMain(m *testing.M) {
    run := func() int { return m.Run() }
    if err := start(); err != nil {
        log.Fatal(err)
    }
    os.Exit(run())
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn code_after_a_guard_on_the_result_knows_the_result() {
    let source = "
package shop
func TestMain(m *testing.M) {
    code := m.Run()
    if code != 0 {
        os.Exit(code)
    }
    if hasLeaks() {
        os.Exit(1)
    }
}
func TestMain(m *testing.M) {
    code := m.Run()
    if code != 0 {
        printLogs()
    }
    os.Exit(0) // flagged
}
";
    assert_flags(RULE, "a_test.go", source);
}
