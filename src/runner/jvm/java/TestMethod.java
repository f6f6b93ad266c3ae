package flakelab;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/** A test method by its name. It stands for all its overloads and rows. */
final class TestMethod {
  /** The binary name of the class that runs it, such as {@code shop.CartTest$Empty}. */
  final String className;

  final String name;

  TestMethod(String className, String name) {
    this.className = className;
    this.name = name;
  }

  /** Cuts a list of tests wherever the class changes. */
  static List<List<TestMethod>> stretchesOfOneClass(List<TestMethod> tests) {
    List<List<TestMethod>> stretches = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= tests.size(); end++) {
      if (end == tests.size() || !tests.get(end).className.equals(tests.get(start).className)) {
        stretches.add(tests.subList(start, end));
        start = end;
      }
    }
    return stretches;
  }

  /** Loads the class without initialising it. Gives null if the build has not compiled such a class. */
  Class<?> loadClass() {
    try {
      return Class.forName(className, false, ClassLoader.getSystemClassLoader());
    } catch (ClassNotFoundException missing) {
      return null;
    }
  }

  /** The methods of this name in the class and in all that it inherits from, nearest first. */
  List<Method> overloads() {
    List<Method> found = new ArrayList<>();
    addOverloads(loadClass(), found);
    return found;
  }

  private void addOverloads(Class<?> type, List<Method> found) {
    if (type == null || type == Object.class) {
      return;
    }
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals(name) && !method.isSynthetic()) {
        found.add(method);
      }
    }
    addOverloads(type.getSuperclass(), found);
    for (Class<?> implemented : type.getInterfaces()) {
      addOverloads(implemented, found);
    }
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof TestMethod)) {
      return false;
    }
    TestMethod method = (TestMethod) other;
    return name.equals(method.name) && className.equals(method.className);
  }

  @Override
  public int hashCode() {
    return 31 * className.hashCode() + name.hashCode();
  }
}
