package flakelab;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * Knows the classes with static fields, and says when each has been initialised. The JVM initialises a class on first
 * use, which is often inside the test that then changes it. Only at that moment can its fresh state be seen.
 */
public final class ClassWatcher implements ClassFileTransformer {
  /** Our own state, the test framework's and that of the JDK's proxies and tools are no test's doing. */
  private static final String[] UNWATCHED_PACKAGES = {
      "flakelab.", "org.junit.", "junit.", "org.testng.", "org.opentest4j.", "org.jacoco.", "jdk.", "com.sun.proxy.",
  };
  private static final ClassWatcher INSTANCE = new ClassWatcher();

  private final Set<String> patched = ConcurrentHashMap.newKeySet();
  private final Queue<String> initialised = new ConcurrentLinkedQueue<>();
  private final Queue<String> withoutInitialiser = new ConcurrentLinkedQueue<>();
  /** The classes that were initialised inside an initialiser which is still running. */
  private final ThreadLocal<List<String>> waiting = ThreadLocal.withInitial(ArrayList::new);
  private volatile Consumer<String> listener = name -> { };

  private ClassWatcher() {}

  static ClassWatcher start() {
    Agent.instrumentation.addTransformer(INSTANCE);
    return INSTANCE;
  }

  static boolean isWatched(String className) {
    for (String unwatched : UNWATCHED_PACKAGES) {
      if (className.startsWith(unwatched)) {
        return false;
      }
    }
    return true;
  }

  /** Calls the listener for each class whose initialiser has run, now and from now on. It replaces any other. */
  void followInitialised(Consumer<String> newListener) {
    listener = newListener;
    initialised.forEach(newListener);
  }

  void stopFollowing() {
    listener = name -> { };
  }

  /** The static fields of these classes begin as zero or null. Adding an initialiser would change a serial version. */
  Iterable<String> classesWithoutInitialiser() {
    return withoutInitialiser;
  }

  @Override
  public byte[] transform(ClassLoader loader, String path, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader != ClassLoader.getSystemClassLoader() || path == null || redefined != null) {
      return null;
    }
    String name = path.replace('/', '.');
    if (!isWatched(name)) {
      return null;
    }
    try {
      return watch(name, new ClassFile(bytes));
    } catch (IOException | RuntimeException unknownFormat) {
      return null;
    }
  }

  private byte[] watch(String name, ClassFile file) throws IOException {
    if (file.hasInitialiser()) {
      byte[] bytes = file.withCallAfterInitialiser(ClassWatcher.class, "afterInitialiser");
      if (bytes != null) {
        patched.add(name);
      }
      return bytes;
    }
    if (file.hasStaticFields()) {
      withoutInitialiser.add(name);
    }
    return null;
  }

  /** The last thing that each watched initialiser does. */
  public static void afterInitialiser(String className) {
    INSTANCE.announce(className);
  }

  /** An initialiser runs only once, so what it does to the classes that it initialises is part of their fresh state. */
  private void announce(String className) {
    waiting.get().add(className);
    if (Arrays.stream(new Throwable().getStackTrace()).filter(this::isWatchedInitialiser).count() > 1) {
      return;
    }
    List<String> ready = waiting.get();
    waiting.remove();
    initialised.addAll(ready);
    ready.forEach(listener);
  }

  private boolean isWatchedInitialiser(StackTraceElement frame) {
    return frame.getMethodName().equals("<clinit>") && patched.contains(frame.getClassName());
  }
}
