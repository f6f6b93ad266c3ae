package flakelab;

import java.util.List;

/** A test framework, as the launcher drives it. */
interface Framework extends AutoCloseable {
  /** Prepares one run of the tests. Those that the framework does not know are left out. */
  Plan plan(List<TestMethod> tests) throws Exception;

  @Override
  default void close() throws Exception {}

  /** A run that has not started yet. */
  interface Plan {
    /** The methods in the order in which they would run. A method with rows may come once for each. */
    List<TestMethod> order();

    void run(RunObserver observer) throws Exception;
  }
}
