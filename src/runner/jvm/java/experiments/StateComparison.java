package flakelab;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reports and restores the state that other tests leave for the judged one. session/state.rs has the protocol.
 *
 * <p>The set-up of the judged test's class is its own, and must not be undone. So the state is compared once before
 * that set-up. If other tests share the set-up, a new snapshot follows it, and is compared after the last of them.
 */
final class StateComparison implements RunObserver {
  private static final int MOST_LEAKS = 200;

  private final File report = new File(System.getenv("FLAKELAB_STATE_REPORT"));
  private final Set<String> toRestore = new HashSet<>(Arrays.asList(System.getenv("FLAKELAB_RESTORE").split("\n")));
  private final Internals internals = new Internals();
  private final ClassWatcher watcher = ClassWatcher.start();
  private final Map<String, Leak> leaks = new LinkedHashMap<>();
  private Snapshot snapshot;
  /** The tests of the plan that ends with the judged test, once that is the plan in hand. */
  private List<TestMethod> lastPlan;
  private boolean hasOtherTestOfLastPlanStarted;
  private boolean hasFailed;

  /** Something that may go wrong, as anything may under a security manager that a test has left. */
  private interface Step {
    void run() throws Exception;
  }

  StateComparison(LaunchRequest request) throws ReflectiveOperationException {}

  @Override
  public void beforePlanning(List<TestMethod> tests, boolean endsWithJudged) {
    if (snapshot == null) {
      attempt(this::takeSnapshot);
    }
    if (endsWithJudged) {
      attempt(this::compare);
    }
    lastPlan = endsWithJudged ? tests : null;
  }

  @Override
  public void beforeSetUp() {
    if (lastPlan != null && lastPlan.size() > 1 && !hasOtherTestOfLastPlanStarted) {
      attempt(this::takeSnapshot);
    }
  }

  @Override
  public void started(TestMethod test) {
    if (lastPlan == null) {
      return;
    }
    // TestNG may first run tests that were not asked for, because others depend on them.
    hasOtherTestOfLastPlanStarted |= lastPlan.contains(test);
    if (test.equals(lastPlan.get(lastPlan.size() - 1))) {
      // The snapshot would keep objects from being collected, which a test may wait for.
      watcher.stopFollowing();
      snapshot = null;
      lastPlan = null;
    }
  }

  @Override
  public void afterTearDown(TestMethod test) {
    if (lastPlan != null && lastPlan.size() > 1 && test.equals(lastPlan.get(lastPlan.size() - 2))) {
      attempt(this::compare);
    }
  }

  private void takeSnapshot() throws Exception {
    snapshot = new Snapshot(watcher, internals, toRestore);
  }

  private void compare() throws Exception {
    for (Leak leak : snapshot.compareAndRestore()) {
      leaks.put(leak.id(), leak);
    }
    writeReport();
  }

  /** Uses a stream, because a channel would refuse to write on a thread that a test has interrupted. */
  private void writeReport() throws IOException {
    String lines = leaks.values().stream()
        .sorted(Comparator.comparing(leak -> leak.owner))
        .limit(MOST_LEAKS)
        .map(leak -> leak.toJson() + "\n")
        .collect(Collectors.joining());
    try (OutputStream output = new FileOutputStream(report)) {
      output.write(lines.getBytes(StandardCharsets.UTF_8));
    }
  }

  /** A failure of ours must not reach the test. Without a report, flakelab knows that nothing was compared. */
  private void attempt(Step step) {
    if (hasFailed) {
      return;
    }
    try {
      step.run();
    } catch (Exception | LinkageError error) {
      hasFailed = true;
      error.printStackTrace();
      report.delete();
    }
  }
}
