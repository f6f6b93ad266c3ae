package flakelab;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.TestListenerAdapter;

/** Writes the events of TestNG to the journal, under the names that Surefire gives the tests. */
final class TestNgListener extends TestListenerAdapter {
  private final Journal journal;
  /** The name under which each execution has started. */
  private final Map<ITestResult, String> names = new IdentityHashMap<>();
  /** How many executions have had each name. */
  private final Map<String, Integer> namesakes = new HashMap<>();
  /** What set-up methods have thrown. TestNG gives that as its reason for skipping their tests. */
  private final Set<Throwable> setUpFailures = Collections.newSetFromMap(new IdentityHashMap<>());

  TestNgListener(Journal journal) {
    this.journal = journal;
  }

  @Override
  public synchronized void onTestStart(ITestResult result) {
    journal.started(classOf(result), nameOf(result));
  }

  @Override
  public synchronized void onTestSuccess(ITestResult result) {
    journal.passed(classOf(result), nameOf(result));
  }

  @Override
  public synchronized void onTestFailure(ITestResult result) {
    Throwable cause = result.getThrowable();
    journal.failed(classOf(result), nameOf(result), cause == null ? new AssertionError("marked as failed") : cause);
  }

  /** The test's {@code successPercentage} allows this failure, so the build takes it for a pass. */
  @Override
  public synchronized void onTestFailedButWithinSuccessPercentage(ITestResult result) {
    onTestSuccess(result);
  }

  @Override
  public synchronized void onTestSkipped(ITestResult result) {
    Throwable cause = result.getThrowable();
    if (isRetriedFailure(cause)) {
      onTestFailure(result);
    } else {
      journal.skipped(classOf(result), nameOf(result), cause == null ? null : cause.getMessage());
    }
  }

  @Override
  public synchronized void onConfigurationFailure(ITestResult result) {
    Throwable cause = result.getThrowable();
    setUpFailures.add(cause);
    journal.error(classOf(result), cause == null ? new AssertionError("marked as failed") : cause);
  }

  /** TestNG reports a failure that it will retry as a skip. */
  private boolean isRetriedFailure(Throwable cause) {
    if (cause == null || cause instanceof SkipException || setUpFailures.contains(cause)) {
      return false;
    }
    return !String.valueOf(cause.getMessage()).contains("depends on not successfully");
  }

  private static String classOf(ITestResult result) {
    return result.getTestClass().getName();
  }

  /** A row is named as {@code sends[gold](1)}, and a further execution of one name as {@code sends #2}. */
  private String nameOf(ITestResult result) {
    if (!names.containsKey(result)) {
      String name = result.getMethod().getMethodName();
      Object[] row = result.getParameters();
      if (row != null && row.length > 0) {
        name += Arrays.toString(row) + "(" + (result.getMethod().getCurrentInvocationCount() + 1) + ")";
      }
      int number = namesakes.merge(classOf(result) + "#" + name, 1, Integer::sum);
      names.put(result, number == 1 ? name : name + " #" + number);
    }
    return names.get(result);
  }
}
