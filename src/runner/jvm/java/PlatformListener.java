package flakelab;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Writes the events of the JUnit Platform to the journal, under the names that Surefire gives the tests. */
final class PlatformListener implements TestExecutionListener {
  private final Journal journal;
  private final RunObserver observer;
  private TestPlan plan;

  PlatformListener(Journal journal, RunObserver observer) {
    this.journal = journal;
    this.observer = observer;
  }

  /** Gives null for a node that is no method, such as a class. */
  static TestMethod methodOf(TestIdentifier node) {
    TestSource source = node.getSource().orElse(null);
    if (!(source instanceof MethodSource)) {
      return null;
    }
    MethodSource method = (MethodSource) source;
    return new TestMethod(method.getClassName(), method.getMethodName());
  }

  @Override
  public void testPlanExecutionStarted(TestPlan started) {
    plan = started;
  }

  @Override
  public void executionStarted(TestIdentifier node) {
    if (node.isTest()) {
      journal.started(classOf(node), node.getLegacyReportingName());
    }
    if (isExecutionOfMethod(node)) {
      observer.beforeSetUp();
      observer.started(methodOf(node));
    }
  }

  /** A method with rows is set up for each row, and a factory once for all its dynamic tests. */
  private static boolean isExecutionOfMethod(TestIdentifier node) {
    String id = node.getUniqueId();
    return methodOf(node) != null && !id.contains("/[dynamic-") && (node.isTest() || id.contains("/[test-factory:"));
  }

  @Override
  public void executionSkipped(TestIdentifier node, String reason) {
    if (node.isTest() || methodOf(node) != null) {
      journal.skipped(classOf(node), node.getLegacyReportingName(), reason);
      return;
    }
    for (TestIdentifier child : plan.getChildren(node)) {
      executionSkipped(child, reason);
    }
  }

  @Override
  public void executionFinished(TestIdentifier node, TestExecutionResult result) {
    writeResult(node, result);
    if (isExecutionOfMethod(node)) {
      observer.ended(methodOf(node));
      observer.afterTearDown(methodOf(node));
    }
  }

  private void writeResult(TestIdentifier node, TestExecutionResult result) {
    String name = node.getLegacyReportingName();
    if (result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
      if (node.isTest()) {
        journal.passed(classOf(node), name);
      }
      return;
    }
    Throwable cause = result.getThrowable().orElse(new AssertionError("the engine gave no reason"));
    if (result.getStatus() == TestExecutionResult.Status.ABORTED && !isRetriedByTestNg(node, cause)) {
      executionSkipped(node, cause.getMessage());
    } else if (node.isTest() || methodOf(node) != null) {
      journal.failed(classOf(node), name, cause);
    } else {
      journal.error(classOf(node), cause);
    }
  }

  /** TestNG's engine reports a failure that it will retry as aborted. */
  private static boolean isRetriedByTestNg(TestIdentifier node, Throwable cause) {
    if (!node.getUniqueId().startsWith("[engine:testng]") || !node.isTest()) {
      return false;
    }
    for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals("org.testng.SkipException")) {
        return false;
      }
    }
    return !String.valueOf(cause.getMessage()).contains("depends on not successfully");
  }

  /** A dynamic test may have any source, and then belongs to the class of the node above it. */
  private String classOf(TestIdentifier node) {
    TestSource source = node.getSource().orElse(null);
    if (source instanceof MethodSource) {
      return ((MethodSource) source).getClassName();
    }
    if (source instanceof ClassSource) {
      return ((ClassSource) source).getClassName();
    }
    TestIdentifier parent = plan.getParent(node).orElse(null);
    return parent == null ? node.getDisplayName() : classOf(parent);
  }
}
