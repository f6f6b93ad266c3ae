package flakelab;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.TestNG;
import org.testng.annotations.Test;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlInclude;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/** Runs tests with TestNG itself, for a project that does not use the JUnit Platform. */
final class TestNgFramework implements Framework {
  private final LaunchRequest request;
  private final Journal journal;

  TestNgFramework(LaunchRequest request, Journal journal) {
    this.request = request;
    this.journal = journal;
  }

  @Override
  public Plan plan(List<TestMethod> tests) {
    return new Plan() {
      @Override
      public List<TestMethod> order() {
        // TestNG runs each method once, and ends one class before it begins the next.
        List<String> classes = tests.stream().map(test -> test.className).distinct().collect(Collectors.toList());
        Comparator<TestMethod> byClass = Comparator.comparingInt(test -> classes.indexOf(test.className));
        return tests.stream().distinct().sorted(byClass).collect(Collectors.toList());
      }

      @Override
      public void run(RunObserver observer) throws ReflectiveOperationException {
        TestNG testNg = new TestNG(false);
        testNg.setVerbose(0);
        testNg.setXmlSuites(Collections.singletonList(suiteOf(tests)));
        ITestNGListener listener = new TestNgListener(journal);
        testNg.addListener(listener);
        ITestNGListener invocations = new TestNgInvocations(observer);
        testNg.addListener(invocations);
        if (tests.size() > 1) {
          testNg.setMethodInterceptor(new Order(tests));
        }
        testNg.run();
      }
    };
  }

  private XmlSuite suiteOf(List<TestMethod> tests) throws ReflectiveOperationException {
    XmlSuite suite = new XmlSuite();
    suite.setName("flakelab");
    request.listeners().forEach(suite::addListener);
    if (request.parallelism() != null) {
      setParallelism(suite, request.parallelism());
    }
    XmlTest group = new XmlTest(suite);
    group.setName("flakelab");
    group.setIncludedGroups(request.includedGroups());
    group.setExcludedGroups(request.excludedGroups());

    Set<TestMethod> needed = new LinkedHashSet<>();
    for (TestMethod test : tests) {
      addWithPrerequisites(test, needed);
    }
    Map<String, XmlClass> classes = new LinkedHashMap<>();
    for (TestMethod test : needed) {
      classes.computeIfAbsent(test.className, XmlClass::new).getIncludedMethods().add(new XmlInclude(test.name));
    }
    group.setXmlClasses(new ArrayList<>(classes.values()));
    return suite;
  }

  /** The mode is a string in old versions of TestNG, and an enum in newer ones. */
  private static void setParallelism(XmlSuite suite, Parallelism parallelism) throws ReflectiveOperationException {
    String name = parallelism.ofMethods ? "methods" : "classes";
    Class<?> type = XmlSuite.class.getMethod("getParallel").getReturnType();
    Object mode = type.isEnum() ? type.getField(name.toUpperCase(Locale.ROOT)).get(null) : name;
    XmlSuite.class.getMethod("setParallel", type).invoke(suite, mode);
    suite.setThreadCount(parallelism.threads);
  }

  static TestMethod methodOf(ITestNGMethod method) {
    return new TestMethod(method.getTestClass().getName(), method.getMethodName());
  }

  /** TestNG refuses to run a test unless the methods that it depends on are selected too. */
  private static void addWithPrerequisites(TestMethod test, Set<TestMethod> needed) {
    List<Method> overloads = test.overloads();
    if (overloads.isEmpty() || Modifier.isAbstract(test.loadClass().getModifiers()) || !needed.add(test)) {
      return;
    }
    for (Method method : overloads) {
      Test annotation = method.getAnnotation(Test.class);
      for (String name : annotation == null ? new String[0] : annotation.dependsOnMethods()) {
        int dot = name.lastIndexOf('.');
        String className = dot < 0 ? test.className : name.substring(0, dot);
        addWithPrerequisites(new TestMethod(className, name.substring(dot + 1)), needed);
      }
    }
  }

  /** Puts the tests in the wanted order, after any that only run because others depend on them. */
  private static final class Order implements IMethodInterceptor {
    private final List<TestMethod> tests;

    Order(List<TestMethod> tests) {
      this.tests = tests;
    }

    @Override
    public List<IMethodInstance> intercept(List<IMethodInstance> methods, ITestContext context) {
      List<IMethodInstance> sorted = new ArrayList<>(methods);
      sorted.sort(Comparator.comparingInt(this::positionOf));
      return sorted;
    }

    private int positionOf(IMethodInstance instance) {
      return tests.indexOf(methodOf(instance.getMethod()));
    }
  }
}
