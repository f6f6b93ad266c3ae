package flakelab;

import org.testng.IInvokedMethod;
import org.testng.IInvokedMethodListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;

/** Tells the observer where one test ends and the next begins. TestNG's own events leave out set-up and teardown. */
final class TestNgInvocations implements IInvokedMethodListener {
  private final RunObserver observer;
  /** The test whose teardown this thread may still be in. */
  private final ThreadLocal<TestMethod> previous = new ThreadLocal<>();
  private final ThreadLocal<Boolean> isInSetUp = ThreadLocal.withInitial(() -> false);

  TestNgInvocations(RunObserver observer) {
    this.observer = observer;
  }

  @Override
  public void beforeInvocation(IInvokedMethod invoked, ITestResult result) {
    ITestNGMethod method = invoked.getTestMethod();
    boolean belongsToTest = invoked.isTestMethod() || method.isBeforeMethodConfiguration();
    if (belongsToTest && !isInSetUp.get()) {
      if (previous.get() != null) {
        observer.afterTearDown(previous.get());
      }
      observer.beforeSetUp();
      isInSetUp.set(true);
    }
    if (invoked.isTestMethod()) {
      isInSetUp.set(false);
      observer.started(TestNgFramework.methodOf(method));
    }
  }

  @Override
  public void afterInvocation(IInvokedMethod invoked, ITestResult result) {
    if (invoked.isTestMethod()) {
      previous.set(TestNgFramework.methodOf(invoked.getTestMethod()));
      observer.ended(previous.get());
    }
  }
}
