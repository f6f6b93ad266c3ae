package flakelab;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Reaches private members, on every JVM from Java 8. A module is opened only to a class loader of ours, so a test is
 * refused whatever it would be refused in its build.
 */
final class Internals {
  private static final boolean HAS_MODULES = !System.getProperty("java.specification.version").startsWith("1.");

  private final Consumer<AccessibleObject> opener;
  private final Object unsafe;
  private final Method shouldBeInitialized;

  @SuppressWarnings("unchecked")
  Internals() throws ReflectiveOperationException {
    URL[] jar = {Internals.class.getProtectionDomain().getCodeSource().getLocation()};
    Class<?> separate = new URLClassLoader(jar, null).loadClass(Opener.class.getName());
    opener = (Consumer<AccessibleObject>) separate.getConstructor().newInstance();
    unsafe = field(Class.forName(HAS_MODULES ? "jdk.internal.misc.Unsafe" : "sun.misc.Unsafe"), "theUnsafe").get(null);
    shouldBeInitialized = method(unsafe.getClass(), "shouldBeInitialized", Class.class);
  }

  Field field(Class<?> type, String name) throws ReflectiveOperationException {
    return open(type.getDeclaredField(name));
  }

  Method method(Class<?> type, String name, Class<?>... parameters) throws ReflectiveOperationException {
    return open(type.getDeclaredMethod(name, parameters));
  }

  <T extends AccessibleObject & Member> T open(T member) throws ReflectiveOperationException {
    // Up to Java 15 the JDK's own packages are not refused, but the JVM would print a warning.
    if (HAS_MODULES && member.getDeclaringClass().getClassLoader() == null) {
      openPackageOf(member.getDeclaringClass());
    }
    try {
      opener.accept(member);
    } catch (RuntimeException closed) {
      openPackageOf(member.getDeclaringClass());
      opener.accept(member);
    }
    return member;
  }

  /** This code is compiled for Java 8, which has no modules. */
  private void openPackageOf(Class<?> type) throws ReflectiveOperationException {
    Method getModule = Class.class.getMethod("getModule");
    Class<?>[] parameters = {getModule.getReturnType(), Set.class, Map.class, Map.class, Set.class, Map.class};
    Set<Object> readers = Collections.singleton(getModule.invoke(opener.getClass()));
    Map<String, Set<Object>> opens = Collections.singletonMap(type.getPackage().getName(), readers);
    Object[] arguments = {
      getModule.invoke(type), Collections.emptySet(), Collections.emptyMap(), opens, Collections.emptySet(),
      Collections.emptyMap(),
    };
    Instrumentation.class.getMethod("redefineModule", parameters).invoke(Agent.instrumentation, arguments);
  }

  /** Reading a static field of any other class would run its initialiser. */
  boolean isInitialised(Class<?> type) throws ReflectiveOperationException {
    return !(Boolean) shouldBeInitialized.invoke(unsafe, type);
  }

  /** Sets a static field even if it is final. */
  void setStatic(Field field, Object value) throws ReflectiveOperationException {
    Object base = method(unsafe.getClass(), "staticFieldBase", Field.class).invoke(unsafe, field);
    Object offset = method(unsafe.getClass(), "staticFieldOffset", Field.class).invoke(unsafe, field);
    setterFor(field.getType()).invoke(unsafe, base, offset, value);
  }

  private Method setterFor(Class<?> type) throws ReflectiveOperationException {
    if (type.isPrimitive()) {
      String name = "put" + Character.toUpperCase(type.getName().charAt(0)) + type.getName().substring(1);
      return method(unsafe.getClass(), name, Object.class, long.class, type);
    }
    try {
      return method(unsafe.getClass(), "putReference", Object.class, long.class, Object.class);
    } catch (NoSuchMethodException beforeJava12) {
      return method(unsafe.getClass(), "putObject", Object.class, long.class, Object.class);
    }
  }
}
