package flakelab;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;

/** Runs the tests that a request lists, in exactly that order, and writes their results to the journal. */
public final class Launcher {
  /** How long shutdown hooks may take. Surefire allows them as much. */
  private static final long EXIT_TIMEOUT_MILLIS = 30_000;

  private final Framework framework;
  private final RunObserver observer;

  private Launcher(Framework framework, RunObserver observer) {
    this.framework = framework;
    this.observer = observer;
  }

  /** Takes the path of the request. The variable FLAKELAB_JOURNAL has that of the journal. */
  public static void main(String[] arguments) throws IOException {
    LaunchRequest request = LaunchRequest.read(Paths.get(arguments[0]));
    request.setSystemProperties();
    Journal journal = new Journal(System.getenv("FLAKELAB_JOURNAL"));
    int exitCode = 0;
    try {
      // An observer must be in place before any of the project's code runs, which opening the framework may do.
      RunObserver observer = request.newObserver();
      try (Framework framework = request.newFramework(journal)) {
        journal.begin();
        new Launcher(framework, observer).run(request);
      }
    } catch (Throwable error) {
      journal.error("the launcher", error instanceof InvocationTargetException ? error.getCause() : error);
      exitCode = 1;
    }
    journal.done();
    exit(exitCode);
  }

  private void run(LaunchRequest request) throws Exception {
    List<TestMethod> tests = request.tests();
    if (request.runsTogether()) {
      framework.plan(tests).run(observer);
    } else if (request.plansClassByClass()) {
      runInTurn(TestMethod.stretchesOfOneClass(tests), true);
    } else {
      runInOrder(tests, true);
    }
  }

  /**
   * Runs as many tests together as the framework keeps in order, since only tests that run together share the
   * set-up of their class.
   */
  private void runInOrder(List<TestMethod> tests, boolean endsWithJudged) throws Exception {
    observer.beforePlanning(tests, endsWithJudged);
    Framework.Plan plan = framework.plan(tests);
    List<List<TestMethod>> stretches = stretchesInOrder(tests, tests.size() == 1 ? tests : plan.order());
    if (stretches.size() == 1) {
      plan.run(observer);
    } else {
      runInTurn(stretches, endsWithJudged);
    }
  }

  private void runInTurn(List<List<TestMethod>> stretches, boolean endsWithJudged) throws Exception {
    for (int index = 0; index < stretches.size(); index++) {
      runInOrder(stretches.get(index), endsWithJudged && index == stretches.size() - 1);
    }
  }

  /** Cuts the wanted order wherever the planned one would start a test before the previous one has ended. */
  private static List<List<TestMethod>> stretchesInOrder(List<TestMethod> wanted, List<TestMethod> planned) {
    List<List<TestMethod>> stretches = new ArrayList<>();
    List<TestMethod> stretch = new ArrayList<>();
    int endOfPrevious = -1;
    for (TestMethod test : wanted) {
      int start = planned.indexOf(test);
      if (start >= 0) {
        if (start <= endOfPrevious) {
          stretches.add(stretch);
          stretch = new ArrayList<>();
        }
        endOfPrevious = planned.lastIndexOf(test);
      }
      stretch.add(test);
    }
    stretches.add(stretch);
    return stretches;
  }

  /** Ends the JVM although tests may have left threads running, as build tools do. */
  private static void exit(int code) {
    TimerTask halt = new TimerTask() {
      @Override
      public void run() {
        Runtime.getRuntime().halt(code);
      }
    };
    new Timer("flakelab-exit", true).schedule(halt, EXIT_TIMEOUT_MILLIS);
    System.exit(code);
  }
}
