package flakelab;

import java.util.List;

/** Applies a condition, by acting at the right moments of a run. Each call comes on the thread that runs the test. */
interface RunObserver {
  /** The framework is about to look at some tests. If they end with the judged one, nothing runs after them. */
  default void beforePlanning(List<TestMethod> tests, boolean endsWithJudged) {}

  /** The next test's class is set up, and the test itself is not yet. */
  default void beforeSetUp() {}

  default void started(TestMethod test) {}

  default void ended(TestMethod test) {}

  /** A test has been torn down. The call may be left out after the last test of a plan. */
  default void afterTearDown(TestMethod test) {}

  /** Passes each call on to all of the observers. */
  static RunObserver all(List<RunObserver> observers) {
    return new RunObserver() {
      @Override
      public void beforePlanning(List<TestMethod> tests, boolean endsWithJudged) {
        for (RunObserver observer : observers) {
          observer.beforePlanning(tests, endsWithJudged);
        }
      }

      @Override
      public void beforeSetUp() {
        for (RunObserver observer : observers) {
          observer.beforeSetUp();
        }
      }

      @Override
      public void started(TestMethod test) {
        for (RunObserver observer : observers) {
          observer.started(test);
        }
      }

      @Override
      public void ended(TestMethod test) {
        for (RunObserver observer : observers) {
          observer.ended(test);
        }
      }

      @Override
      public void afterTearDown(TestMethod test) {
        for (RunObserver observer : observers) {
          observer.afterTearDown(test);
        }
      }
    };
  }
}
