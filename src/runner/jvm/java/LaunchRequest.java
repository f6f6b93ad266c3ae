package flakelab;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What flakelab asks of the launcher. The file holds keys and values in turn, each ended by a NUL. */
final class LaunchRequest {
  private final String[] fields;

  private LaunchRequest(String[] fields) {
    this.fields = fields;
  }

  static LaunchRequest read(Path file) throws IOException {
    return new LaunchRequest(new String(Files.readAllBytes(file), StandardCharsets.UTF_8).split("\0", -1));
  }

  /** Only the framework that the project uses has been compiled, so its class is found by name. */
  Framework newFramework(Journal journal) throws ReflectiveOperationException {
    Class<? extends Framework> type = Class.forName(value("framework")).asSubclass(Framework.class);
    return type.getDeclaredConstructor(LaunchRequest.class, Journal.class).newInstance(this, journal);
  }

  /** The observers are compiled only for experiments, so their classes are found by name too. */
  RunObserver newObserver() throws ReflectiveOperationException {
    List<RunObserver> observers = new ArrayList<>();
    for (String name : values("observer")) {
      Class<? extends RunObserver> type = Class.forName(name).asSubclass(RunObserver.class);
      observers.add(type.getDeclaredConstructor(LaunchRequest.class).newInstance(this));
    }
    return RunObserver.all(observers);
  }

  /** The judged test is the last of tests that run in order, and the first of tests that run together. */
  List<TestMethod> tests() {
    List<String> classes = values("class");
    List<String> methods = values("method");
    List<TestMethod> tests = new ArrayList<>();
    for (int index = 0; index < classes.size(); index++) {
      tests.add(new TestMethod(classes.get(index), methods.get(index)));
    }
    return tests;
  }

  /** Whether the tests are to run at the same time, and not in order. */
  boolean runsTogether() {
    return has("together");
  }

  /** Whether a class must have ended before the framework looks at the next. */
  boolean plansClassByClass() {
    return has("class-by-class");
  }

  /** Gives null if no two tests may run at the same time. */
  Parallelism parallelism() {
    if (!has("threads")) {
      return null;
    }
    return new Parallelism(has("parallel-classes"), has("parallel-methods"), Integer.parseInt(value("threads")));
  }

  void setSystemProperties() {
    List<String> names = values("property-name");
    List<String> values = values("property-value");
    for (int index = 0; index < names.size(); index++) {
      System.setProperty(names.get(index), values.get(index));
    }
  }

  List<String> includedGroups() {
    return values("included-group");
  }

  List<String> excludedGroups() {
    return values("excluded-group");
  }

  /** The names of the classes that the build adds to TestNG as listeners. */
  List<String> listeners() {
    return values("listener");
  }

  /** The JUnit Platform's configuration parameters, in the form of a properties file. */
  String platformParameters() {
    return value("platform-parameters");
  }

  boolean has(String key) {
    return !values(key).isEmpty();
  }

  String value(String key) {
    List<String> values = values(key);
    return values.isEmpty() ? "" : values.get(0);
  }

  private List<String> values(String key) {
    List<String> values = new ArrayList<>();
    for (int index = 0; index + 1 < fields.length; index += 2) {
      if (fields[index].equals(key)) {
        values.add(fields[index + 1]);
      }
    }
    return values;
  }
}
