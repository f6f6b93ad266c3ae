hard-sleep.title: Fixed wait
hard-sleep.suggestion: A fixed wait races the work. Wait for the condition itself, with a generous deadline.
unseeded-random.title: Unseeded randomness
unseeded-random.suggestion: Each run gets other values, and a failure cannot be replayed. Use a fixed seed or fixed values.
brittle-selector.title: Element found by position
brittle-selector.suggestion: A position shifts when the page renders in another order. Select by role, label or test ID.
over-mock.title: Many mocks in one test
over-mock.suggestion: This many doubles tie the test to the order and shape of calls. Test a smaller unit, or use one fake.
time-dependency.title: Assertion on the real clock
time-dependency.suggestion: A slow machine or a turning clock changes the result. Inject or freeze the clock.

verdict.flaky: flaky
verdict.real_failure: real failure
verdict.transient: not reproduced
verdict.inconclusive: inconclusive
summary.early_exit: flaky, early exit after {runs} of {planned}
summary.flaky: flaky, failed {fails} of {observed}
summary.real_failure: real failure, failed {fails} of {observed}
summary.transient: not reproduced in {observed} runs
summary.transient_once: not reproduced in 1 run
summary.inconclusive: inconclusive, no attempt gave a result
rate.between: fails {estimate} of the time ({low}–{high})
rate.below: fails less than {high} of the time
rate.above: fails more than {low} of the time
rate.forked.one: "{rate}, going by {starts} process start"
rate.forked.many: "{rate}, going by {starts} process starts"
percent: "{number}%"

stop.cancelled: Cancelled; this is the result so far.
stop.out_of_time: Stopped at the 60 s budget. More runs would prove more.
stop.inputs_changed: "Stopped: {reason}."
note.errors: "{errors} of {runs} attempts gave no result: {reason}"
note.exit_code: Judged by exit code, so a skip or a filter that matched nothing looks like a pass. Add {{.Report}} to runner.command.
note.passed_with_others: It always fails alone, but has passed with its {group} on the same inputs, so it relies on another test.
note.forked: "Only {fresh} fresh processes stood behind the attempts. The attempts in one warm process share what is fixed at its start, such as a hash seed, so the bound above counts each process once. If nothing of that kind matters to the test, it {rate}. --fresh starts a process for each attempt."
note.left_behind: "Left behind: {files}"

hard-sleep.finds: Finds a real wait of fixed length. Latency simulated inside a stub or a worker is ranked low.
hard-sleep.spares: Spares the interval of a loop that ends on a condition, zero delays, timeout arms, patched sleeps and virtual time.
unseeded-random.finds: Finds a draw from a global generator, and a generator made with no seed or with the time.
unseeded-random.spares: Spares constant seeds, draws after seeding, stubbed generators, cryptographic randomness and UUIDs.
brittle-selector.finds: Finds nth-child and its kin, .eq(n) and .nth(n) on elements, and XPath from the root or with an index, in JavaScript and TypeScript.
brittle-selector.spares: Spares selectors by test ID, role, label or text, .first() and .last(), and Chai's to.eq.
over-mock.finds: Finds 8 or more doubles and stubbed behaviours in one test; scan.mock_threshold changes the number.
over-mock.spares: Spares verifications, and set-ups in helpers or in other tests and subtests.
time-dependency.finds: Finds an assertion that equals a reading of the real clock, or puts an upper bound on the present or on elapsed time.
time-dependency.spares: Spares start times, lower bounds, polling deadlines, frozen and injected clocks, and a reading that is only handed to other code.
verdict-overwrite.title: Cleanup replaces the verdict
verdict-overwrite.suggestion: This sets the exit status after the tests have run, so it can hide a failure or invent one. Log the cleanup's trouble and pass the runner's result on.
verdict-overwrite.finds: Finds a Go TestMain that exits after m.Run() with something other than its result, and a teardown hook that exits with a constant.
verdict-overwrite.spares: Spares an exit when set-up fails, passing the result on, and a TestMain that simply returns. It also spares an exit that depends on the result, such as a check for leaks after a pass.
leaked-global-state.title: Global state is not restored
leaked-global-state.suggestion: Later tests in this process see the value, so results depend on their order. Use the runner's scoped setter, or restore it.
leaked-global-state.finds: Finds an environment variable, a system property or a setting such as the working folder, which a test changes and nothing puts back.
leaked-global-state.spares: Spares scoped setters, and every test that has something around it which might put the state back. That is any hook, any fixture, decorator, context manager or base class that the rule does not know, a helper that is given the test itself, and a set-up file or a config that may add hooks. In Go, Java, JavaScript, Kotlin and Rust it also spares the only test of a file, which may have a process to itself. In Python, an import that may bring a fixture spares the whole file.
one-shot-ui-assert.title: The page is checked only once
one-shot-ui-assert.suggestion: The page may not have caught up yet. Use an assertion that retries, such as await expect(locator).toHaveText().
one-shot-ui-assert.finds: Finds expect(await locator.count()) and similar reads, and waits for networkidle.
one-shot-ui-assert.spares: Spares reads inside expect.poll, toPass or a polling loop, and reads of anything that is not a page or a locator.
rerun-marker.title: Marked as flaky
rerun-marker.suggestion: Its author knew that it flakes, and the retries hide how often. Measure it, mend it and drop the marker.
rerun-marker.finds: Finds flaky and retry annotations on a test, jest.retryTimes, this.retries, and a test's retry option.
rerun-marker.spares: Spares a count of zero, and retries in the code under test.
fixed-port.title: Fixed port
fixed-port.suggestion: Another test or process may hold this port. Listen on port 0, and ask the socket which port it got.
fixed-port.finds: Finds a socket or a server that listens on a port above 1024 whose number is in the source.
fixed-port.spares: Spares port 0, the size of a backlog, clients, mocked sockets, and a bind that is expected to fail.
tight-timeout.title: Tight timeout
tight-timeout.suggestion: A busy machine misses this limit. Allow seconds, which costs nothing when the wait ends early.
tight-timeout.finds: Finds a limit of 250 ms or less, on a wait or on a whole test, that fails the test when it runs out.
tight-timeout.spares: Spares a wait that is expected to run out, polling loops and virtual time. It also spares a wait that may be over before it begins, because the test has given the signal or has started no work that could give it later.
unordered-assert.title: Assertion on an order that is not promised
unordered-assert.suggestion: These elements may come in another order. Sort them, or compare without regard to order.
unordered-assert.finds: Finds a check of the order of elements from a hash set or map, a folder's listing, or a query with no ORDER BY.
unordered-assert.spares: Spares sorted results, comparisons of sets and maps as such, ordered collections, and lists of one element.
unawaited.title: Work that is not awaited
unawaited.suggestion: The test goes on before this has finished, and may never see it fail. Await it, return it or join it.
unawaited.finds: Finds an asynchronous assertion or a coroutine that is dropped, a callback with assertions that the test outruns, and a thread or task whose result is checked at once.
unawaited.spares: Spares what is awaited, returned, kept or joined, and tests that end by a callback or by a count of assertions.
shared-temp-path.title: Fixed path in the temp folder
shared-temp-path.suggestion: Other tests and other runs use the same file. Give the test a temp folder of its own.
shared-temp-path.finds: Finds a file of a fixed name that is made, opened or removed in /tmp or in the system's temp folder.
shared-temp-path.spares: Spares unique names, a test's own temp folder, paths that are only text, and fake file systems.
real-network.title: Real network
real-network.suggestion: The test fails whenever this host or the way to it does. Use a local server or a mocked client.
real-network.finds: Finds a request, a connection or a lookup that a well-known client makes to a public host.
real-network.spares: Spares local and reserved hosts, mocked clients, proxies, URLs that are only text, and requests that are expected to fail.

findings.one: 1 finding
findings.many: "{count} findings"
files.one: 1 file
files.many: "{count} files"
total: "{findings} in {files} ({scope})."
total.off: The detector is switched off in config.
total.hidden: "Hidden: {baseline} by the baseline, {suppressed} by comments (--show-hidden lists them)."
hidden.baseline: Hidden by the baseline.
hidden.suppressed: "Suppressed: {reason}"
rerun.flaky: "Confirmed: {verdict}."
rerun.real_failure: "This test is plainly red, and must not be quarantined: {verdict}."
rerun.transient: "Lowered to info: {verdict}."
rerun.inconclusive: "Not confirmed, because the rerun was inconclusive: {reason}"
rerun.no_test: Not rerun, because it is not inside a test.
advisory: "Advisory: this check is newer than the code, so it does not fail the scan."
total.advisory: "Advisory: {count}. `flakelab baseline findings` accepts them, and makes the newer checks count everywhere."
rules.proof.causes: "To prove a finding, `flakelab diagnose` looks for these causes first: {causes}."
rules.proof.as_polluter: "To prove a finding, `flakelab hunt --test TEST` runs the test before the others, and names those that it makes fail."
rules.proof.private_network: "`flakelab diagnose` starts by running the test on a private network, and says if it needs the host's."
rules.heading: Rules
rules.purpose: "`flakelab scan` looks for test code that often turns out flaky, without running anything. Each rule below says what it finds, what it spares, and what to write instead. `flakelab rules ID` prints one of them."
rules.off: "off"
rules.bad: "Bad:"
rules.better: "Better:"
rules.hint: "`flakelab rules ID` explains one."
decimal_mark: "."

signal.strong_flake: strong flake
signal.strong_flake.why: it has failed and passed on the same inputs
signal.environment: environment
signal.environment.why: its failures follow remote execution, a platform or a job
signal.infrastructure: infrastructure
signal.infrastructure.why: it has timed out or lost its machine, but never failed an assertion
signal.outage.why: it has failed together with many tests that had the same error, which looks like an outage
signal.broken: broken
signal.broken.why: it has failed ever since its run at {commit}
signal.inputs_changed: inputs changed
signal.inputs_changed.why: outcomes differ only across different inputs, so confidence is low
signal.scattered: scattered
signal.scattered.why: "{count} lone failures in {runs} runs suggest a flake ({sure})"

scattered.sure: "{percent} sure"
scattered.unrelated: "{count} of the {all} came or went with no change that can reach the test."
scattered.ordinary: "{count} of the {all} came with changes that may reach the test, but do not look like a break and its fix."
scattered.unknown: "Git lacks the commits for {count} of the {all}, so they could be breaks that were mended at once."
scattered.open: "To settle it: {command}"
scattered.confirmed: A campaign has confirmed what its lone failures suggested.
scattered.not_reproduced: It did not fail in {passes} attempts since. It has been fixed, or needs what CI has; a diagnosis tries that.
scattered.hint: "`flakelab history TEST` gives the rerun that would settle a scattered test."
