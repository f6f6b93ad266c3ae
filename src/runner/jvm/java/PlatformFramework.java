package flakelab;

import java.io.IOException;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs tests on the JUnit Platform, with whichever engines the project has. */
final class PlatformFramework implements Framework {
  private final LaunchRequest request;
  private final Journal journal;
  private final Properties parameters = new Properties();
  private final org.junit.platform.launcher.Launcher launcher;
  private AutoCloseable session;

  PlatformFramework(LaunchRequest request, Journal journal) throws IOException, ReflectiveOperationException {
    this.request = request;
    this.journal = journal;
    parameters.load(new StringReader(request.platformParameters()));
    if (request.runsTogether()) {
      setThreads(request.parallelism().threads);
    } else if (request.tests().size() > 1) {
      // Tests that overlap have no order.
      parameters.setProperty("junit.jupiter.execution.parallel.enabled", "false");
    }
    launcher = openLauncher();
  }

  /** Jupiter still decides which tests may overlap, by their modes of execution and their locks. */
  private void setThreads(int threads) {
    parameters.setProperty("junit.jupiter.execution.parallel.config.strategy", "fixed");
    parameters.setProperty("junit.jupiter.execution.parallel.config.fixed.parallelism", String.valueOf(threads));
  }

  /** All runs share one session, as in a build. Sessions came with version 1.8 of the Platform. */
  private org.junit.platform.launcher.Launcher openLauncher() throws ReflectiveOperationException {
    Method openSession;
    try {
      openSession = LauncherFactory.class.getMethod("openSession");
    } catch (NoSuchMethodException tooOld) {
      return LauncherFactory.create();
    }
    session = (AutoCloseable) openSession.invoke(null);
    Method getLauncher = openSession.getReturnType().getMethod("getLauncher");
    return (org.junit.platform.launcher.Launcher) getLauncher.invoke(session);
  }

  @Override
  public Plan plan(List<TestMethod> tests) {
    LauncherDiscoveryRequest discovery = discoveryOf(tests);
    return new Plan() {
      @Override
      public List<TestMethod> order() {
        TestPlan plan = launcher.discover(discovery);
        List<TestMethod> order = new ArrayList<>();
        addMethods(plan, plan.getRoots(), order);
        return order;
      }

      @Override
      public void run(RunObserver observer) {
        // Surefire 2.22 supplies version 1.3 of the Platform, which cannot execute a plan that it has discovered.
        launcher.execute(discovery, new PlatformListener(journal, observer));
      }
    };
  }

  private LauncherDiscoveryRequest discoveryOf(List<TestMethod> tests) {
    LauncherDiscoveryRequestBuilder discovery = LauncherDiscoveryRequestBuilder.request();
    for (TestMethod test : tests) {
      for (Method method : test.overloads()) {
        discovery.selectors(DiscoverySelectors.selectMethod(test.loadClass(), method));
      }
    }
    for (String name : parameters.stringPropertyNames()) {
      discovery.configurationParameter(name, parameters.getProperty(name));
    }
    if (!request.includedGroups().isEmpty()) {
      discovery.filters(TagFilter.includeTags(request.includedGroups()));
    }
    if (!request.excludedGroups().isEmpty()) {
      discovery.filters(TagFilter.excludeTags(request.excludedGroups()));
    }
    return discovery.build();
  }

  private static void addMethods(TestPlan plan, Collection<TestIdentifier> nodes, List<TestMethod> methods) {
    for (TestIdentifier node : nodes) {
      TestMethod method = PlatformListener.methodOf(node);
      if (method != null) {
        methods.add(method);
      }
      addMethods(plan, plan.getChildren(node), methods);
    }
  }

  @Override
  public void close() throws Exception {
    if (session != null) {
      session.close();
    }
  }
}
