package flakelab;

import org.junit.runner.Description;
import org.junit.runner.Result;
import org.junit.runner.Runner;
import org.junit.runner.notification.RunNotifier;

/** Runs a class and tells the observer. A listener could not, because JUnit lets only one thread into it at a time. */
final class JUnit4Notifier extends RunNotifier {
  private final RunObserver observer;

  JUnit4Notifier(Journal journal, RunObserver observer) {
    this.observer = observer;
    addListener(new JUnit4Listener(journal));
  }

  void run(Runner runner) {
    Result result = new Result();
    addListener(result.createListener());
    fireTestRunStarted(runner.getDescription());
    runner.run(this);
    fireTestRunFinished(result);
  }

  @Override
  public void fireTestStarted(Description test) {
    super.fireTestStarted(test);
    observer.beforeSetUp();
    observer.started(JUnit4Framework.methodOf(test));
  }

  @Override
  public void fireTestFinished(Description test) {
    observer.ended(JUnit4Framework.methodOf(test));
    super.fireTestFinished(test);
    observer.afterTearDown(JUnit4Framework.methodOf(test));
  }
}
