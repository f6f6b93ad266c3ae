package flakelab;

import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.junit.runner.Runner;
import org.junit.runners.ParentRunner;
import org.junit.runners.Suite;
import org.junit.runners.model.RunnerScheduler;

/** Runs JUnit 4's classes and methods at the same time, as far as Surefire's setting {@code parallel} does. */
final class JUnit4Threads {
  private static final String NOT_THREAD_SAFE = "net.jcip.annotations.NotThreadSafe";

  private final Parallelism parallelism;
  private final Executor classThreads;
  private final Executor methodThreads;

  JUnit4Threads(Parallelism parallelism) {
    this.parallelism = parallelism;
    classThreads = Executors.newFixedThreadPool(parallelism.threads);
    methodThreads = Executors.newFixedThreadPool(parallelism.threads);
  }

  void runAll(List<Runner> runners, Consumer<Runner> run) {
    Scheduler classes = new Scheduler(parallelism.ofClasses ? classThreads : Runnable::run);
    List<Runner> unsafeRunners = new ArrayList<>();
    for (Runner runner : runners) {
      if (isThreadSafe(runner)) {
        scheduleChildren(runner);
        classes.schedule(() -> run.accept(runner));
      } else {
        unsafeRunners.add(runner);
      }
    }
    classes.finished();
    unsafeRunners.forEach(run);
  }

  /** Surefire takes each row of a parameterised class for a class of its own. */
  private void scheduleChildren(Runner runner) {
    boolean areParallel = runner instanceof Suite ? parallelism.ofClasses : parallelism.ofMethods;
    if (areParallel && runner instanceof ParentRunner) {
      ((ParentRunner<?>) runner).setScheduler(new Scheduler(methodThreads));
    }
  }

  private static boolean isThreadSafe(Runner runner) {
    Class<?> type = runner.getDescription().getTestClass();
    Annotation[] marks = type == null ? new Annotation[0] : type.getAnnotations();
    return Arrays.stream(marks).noneMatch(mark -> mark.annotationType().getName().equals(NOT_THREAD_SAFE));
  }

  private static final class Scheduler implements RunnerScheduler {
    private final Executor threads;
    private final List<CompletableFuture<Void>> children = new ArrayList<>();

    Scheduler(Executor threads) {
      this.threads = threads;
    }

    @Override
    public void schedule(Runnable child) {
      children.add(CompletableFuture.runAsync(child, threads));
    }

    @Override
    public void finished() {
      children.forEach(CompletableFuture::join);
    }
  }
}
