package flakelab;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.runner.Description;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Writes the events of JUnit 4 to the journal. */
final class JUnit4Listener extends RunListener {
  private final Journal journal;
  /** JUnit also calls a test finished that it has called failed or skipped. */
  private final Set<Description> notPassed = ConcurrentHashMap.newKeySet();

  JUnit4Listener(Journal journal) {
    this.journal = journal;
  }

  @Override
  public void testStarted(Description test) {
    journal.started(test.getClassName(), nameOf(test));
  }

  @Override
  public void testFinished(Description test) {
    if (!notPassed.remove(test)) {
      journal.passed(test.getClassName(), nameOf(test));
    }
  }

  @Override
  public void testFailure(Failure failure) {
    Description node = failure.getDescription();
    notPassed.add(node);
    if (node.getMethodName() == null) {
      journal.error(node.getClassName(), failure.getException());
    } else {
      journal.failed(node.getClassName(), nameOf(node), failure.getException());
    }
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    notPassed.add(failure.getDescription());
    skip(failure.getDescription(), failure.getMessage());
  }

  @Override
  public void testIgnored(Description node) {
    skip(node, null);
  }

  private void skip(Description node, String reason) {
    if (node.isTest()) {
      journal.skipped(node.getClassName(), nameOf(node), reason);
    }
    for (Description child : node.getChildren()) {
      skip(child, reason);
    }
  }

  private static String nameOf(Description test) {
    return test.getMethodName() == null ? "" : test.getMethodName();
  }
}
