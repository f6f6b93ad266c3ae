use super::assert_flags;

const RULE: &str = "tight-timeout";

#[test]
fn a_select_needs_a_goroutine_at_the_other_end() {
    let source = r#"
package shop
func TestFed(t *testing.T) {
    go pay(done)
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond): // flagged
        t.Fatal("late")
    }
}
func TestInTurn(t *testing.T) {
    pay(done)
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond):
        t.Fatal("late")
    }
}
func TestOtherChannel(t *testing.T) {
    go pay(other)
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond):
        t.Fatal("late")
    }
}
func TestContext(t *testing.T) {
    go func() { <-ctx.Done() }()
    cancel()
    select {
    case <-ctx.Done():
    case <-time.After(50 * time.Millisecond):
        t.Fatal("late")
    }
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_goroutine_that_has_ended_leaves_nothing_to_wait_for() {
    let source = r#"
package shop
func TestDeferred(t *testing.T) {
    go pay(done)
    defer group.Wait()
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond): // flagged
        t.Fatal("late")
    }
}
func TestJoined(t *testing.T) {
    go pay(done)
    group.Wait()
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond):
        t.Fatal("late")
    }
}
func TestClosed(t *testing.T) {
    go pay(done)
    close(done)
    select {
    case <-done:
    case <-time.After(50 * time.Millisecond):
        t.Fatal("late")
    }
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_timer_in_a_variable_is_followed_to_its_select() {
    let source = r#"
package shop
func TestTimer(t *testing.T) {
    timer := time.NewTimer(50 * time.Millisecond) // flagged
    go pay(done)
    select {
    case <-done:
    case <-timer.C:
        t.Fatal("late")
    }
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_context_may_be_ignored_by_what_gets_it() {
    let source = "
package shop
func TestShutdown(t *testing.T) {
    ctx, cancel := context.WithTimeout(parent, time.Millisecond)
    defer cancel()
    require.NoError(t, server.Shutdown(ctx))
    require.Eventually(t, isDown, 50*time.Millisecond, time.Millisecond) // flagged
}
";
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_latch_needs_work_that_is_still_running() {
    let source = "
class ATest {
    @Test void started() {
        thread.start();
        assertTrue(latch.await(50, MILLISECONDS)); // flagged
    }
    @Test void submitted() {
        executor.submit(work).get(50, MILLISECONDS); // flagged
    }
    @Test void inTurn() {
        shop.close(latch::countDown);
        assertTrue(latch.await(50, MILLISECONDS));
    }
    @Test void joined() {
        thread.start();
        thread.join();
        assertTrue(latch.await(50, MILLISECONDS));
    }
}
";
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn polling_takes_time_with_nothing_started() {
    let source = "
class ATest {
    @Test void polls() {
        await().atMost(Duration.ofMillis(200)).until(cart::isPaid); // flagged
        Awaitility.await().atMost(Duration.ofMillis(200)).until(cart::isPaid); // flagged
        price.await().atMost(Duration.ofMillis(200));
    }
}
";
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_signal_that_was_given_or_seen_ends_the_wait() {
    let source = "
import asyncio

async def test_pending(done):
    asyncio.create_task(pay(done))
    await asyncio.wait_for(done.wait(), 0.1)  # flagged

async def test_given(done):
    asyncio.create_task(pay(done))
    done.set()
    await asyncio.wait_for(done.wait(), 0.1)

def test_seen(worker, done):
    worker.start()
    assert done.wait(5)
    assert done.wait(0.1)

async def test_awaited_start(shop):
    await shop.start()
    await asyncio.wait_for(shop.is_open(), 0.1)
";
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn only_the_known_methods_of_a_page_fail_on_their_limit() {
    let source = r#"
test("opens", async () => {
  await page.goto(url, { timeout: 100 }); // flagged
  await page.collectEvents({ timeout: 100 });
});
"#;
    assert_flags(RULE, "a.test.js", source);
}

#[test]
fn a_task_must_run_beside_the_wait() {
    let source = "
class ATests {
    [Fact] public void Beside() {
        Task.Run(() => shop.Pay(done));
        Assert.True(done.WaitOne(50)); // flagged
    }
    [Fact] public void Inside() {
        Task.Run(() => { Assert.True(done.WaitOne(50)); });
    }
    [Fact] public void Chained() {
        Assert.True(shop.PayAsync().Wait(50));
    }
}
";
    assert_flags(RULE, "ATests.cs", source);
}

#[test]
fn a_sockets_limit_needs_a_later_read() {
    let source = "
def test_reads(client):
    client.settimeout(0.1)  # flagged
    assert client.recv(1)

def test_keeps_its_limit(client):
    assert client.recv(1)
    client.settimeout(0.1)
    assert client.gettimeout() == 0.1
";
    assert_flags(RULE, "test_a.py", source);
}
