package flakelab;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.junit.experimental.categories.Category;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.manipulation.Sorter;

/** Runs tests with JUnit 4 itself, for a project that does not use the JUnit Platform. */
final class JUnit4Framework implements Framework {
  private final List<String> includedCategories;
  private final List<String> excludedCategories;
  private final Parallelism parallelism;
  private final Journal journal;

  JUnit4Framework(LaunchRequest request, Journal journal) {
    includedCategories = request.includedGroups();
    excludedCategories = request.excludedGroups();
    parallelism = request.parallelism();
    this.journal = journal;
  }

  @Override
  public Plan plan(List<TestMethod> tests) {
    List<Runner> runners = new ArrayList<>();
    for (List<TestMethod> ofOneClass : TestMethod.stretchesOfOneClass(tests)) {
      addRunner(ofOneClass, runners);
    }
    return new Plan() {
      @Override
      public List<TestMethod> order() {
        List<TestMethod> order = new ArrayList<>();
        for (Runner runner : runners) {
          addMethods(runner.getDescription(), order);
        }
        return order;
      }

      @Override
      public void run(RunObserver observer) {
        if (parallelism != null) {
          new JUnit4Threads(parallelism).runAll(runners, runner -> new JUnit4Notifier(journal, observer).run(runner));
          return;
        }
        for (Runner runner : runners) {
          new JUnit4Notifier(journal, observer).run(runner);
        }
      }
    };
  }

  /** Adds the runner for some tests of one class, unless it has none of them. */
  private void addRunner(List<TestMethod> tests, List<Runner> runners) {
    Class<?> type = tests.get(0).loadClass();
    if (type == null || Modifier.isAbstract(type.getModifiers())) {
      return;
    }
    Runner runner = Request.aClass(type).getRunner();
    try {
      new Selection(tests).apply(runner);
    } catch (NoTestsRemainException none) {
      return;
    }
    if (tests.size() > 1) {
      new Sorter(Comparator.comparingInt(node -> tests.indexOf(methodOf(node)))).apply(runner);
    }
    runners.add(runner);
  }

  private static void addMethods(Description node, List<TestMethod> methods) {
    methods.add(methodOf(node));
    for (Description child : node.getChildren()) {
      addMethods(child, methods);
    }
  }

  /** Runners name a row after its method, as in {@code rounds[0]} and {@code rounds(1, 2) [0]}. */
  static TestMethod methodOf(Description node) {
    String name = node.getMethodName() == null ? "" : node.getMethodName();
    return new TestMethod(node.getClassName(), name.split("[\\[(]", -1)[0].trim());
  }

  /** Keeps the wanted tests, if the build's categories allow them. */
  private final class Selection extends Filter {
    private final List<TestMethod> tests;

    Selection(List<TestMethod> tests) {
      this.tests = tests;
    }

    @Override
    public boolean shouldRun(Description node) {
      if (tests.contains(methodOf(node))) {
        boolean isIncluded = includedCategories.isEmpty() || isInAny(node, includedCategories);
        return isIncluded && !isInAny(node, excludedCategories);
      }
      for (Description child : node.getChildren()) {
        if (shouldRun(child)) {
          return true;
        }
      }
      return false;
    }

    private boolean isInAny(Description test, List<String> categories) {
      if (categories.isEmpty()) {
        return false;
      }
      Category ofClass = tests.get(0).loadClass().getAnnotation(Category.class);
      for (Category annotation : Arrays.asList(test.getAnnotation(Category.class), ofClass)) {
        if (annotation != null && Arrays.stream(annotation.value()).anyMatch(type -> isAny(type, categories))) {
          return true;
        }
      }
      return false;
    }

    /** A category also belongs to those that it extends. */
    private boolean isAny(Class<?> category, List<String> categories) {
      if (category == null) {
        return false;
      }
      return categories.contains(category.getName())
          || isAny(category.getSuperclass(), categories)
          || Arrays.stream(category.getInterfaces()).anyMatch(parent -> isAny(parent, categories));
    }

    @Override
    public String describe() {
      return "the tests that flakelab asked for";
    }
  }
}
