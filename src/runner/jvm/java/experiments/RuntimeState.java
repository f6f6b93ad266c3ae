package flakelab;

import java.io.InputStream;
import java.io.PrintStream;
import java.net.CookieHandler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.concurrent.Callable;

/** A snapshot of what the JDK keeps for the whole process: its settings, properties, variables and threads. */
final class RuntimeState {
  /** The JDK sets this when it first needs the default zone. */
  private static final String ZONE_PROPERTY = "user.timezone";

  private final Internals internals;
  private final List<Slot> settings = new ArrayList<>();
  private final Map<String, String> properties = systemProperties();
  private final Map<String, String> variables = new HashMap<>(System.getenv());
  private final Set<Thread> threads = Thread.getAllStackTraces().keySet();

  RuntimeState(Internals internals) throws Exception {
    this.internals = internals;
    add("System.out", () -> System.out, value -> System.setOut((PrintStream) value));
    add("System.err", () -> System.err, value -> System.setErr((PrintStream) value));
    add("System.in", () -> System.in, value -> System.setIn((InputStream) value));
    add("TimeZone.getDefault()", this::peekAtZone, value -> TimeZone.setDefault((TimeZone) value));
    add("CookieHandler.getDefault()", CookieHandler::getDefault,
        value -> CookieHandler.setDefault((CookieHandler) value));
    addLocales();

    Thread thread = Thread.currentThread();
    add("Thread.getDefaultUncaughtExceptionHandler()", Thread::getDefaultUncaughtExceptionHandler,
        value -> Thread.setDefaultUncaughtExceptionHandler((Thread.UncaughtExceptionHandler) value));
    add("Thread.currentThread().getContextClassLoader()", thread::getContextClassLoader,
        value -> thread.setContextClassLoader((ClassLoader) value));
    add("Thread.currentThread().isInterrupted()", thread::isInterrupted, value -> Thread.interrupted());
  }

  private void add(String name, Callable<Object> reader, Slot.Writer writer) throws Exception {
    settings.add(Slot.asItIs(new StatePath(name, Slot.Owner.RUNTIME), reader, writer));
  }

  /** Setting the default locale also sets that of each category, so a category counts only where it differs. */
  private void addLocales() throws Exception {
    add("Locale.getDefault()", Locale::getDefault, value -> Locale.setDefault((Locale) value));
    for (Locale.Category category : Locale.Category.values()) {
      add("Locale.getDefault(" + category + ")",
          () -> Locale.getDefault(category).equals(Locale.getDefault()) ? null : Locale.getDefault(category),
          value -> Locale.setDefault(category, value == null ? Locale.getDefault() : (Locale) value));
    }
  }

  /** The JDK settles its zone on first use, and until then a test can still choose it by the property. */
  private TimeZone peekAtZone() throws ReflectiveOperationException {
    boolean isSettled = internals.field(TimeZone.class, "defaultTimeZone").get(null) != null;
    String property = System.getProperty(ZONE_PROPERTY);
    TimeZone zone = TimeZone.getDefault();
    if (!isSettled) {
      TimeZone.setDefault(null);
      setProperty(ZONE_PROPERTY, property);
    }
    return zone;
  }

  List<Slot> settings() {
    return settings;
  }

  /** Gives the changes to properties and variables and the new threads, and restores those that are named. */
  List<Leak> compareAndRestore(Set<String> toRestore) throws ReflectiveOperationException {
    List<Leak> leaks = new ArrayList<>();
    Map<String, String> propertiesNow = systemProperties();
    for (String key : changedKeys(properties, propertiesNow)) {
      String value = propertiesNow.get(key);
      String name = "System.getProperty(" + Json.quote(key) + ")";
      String shown = value == null ? null : Values.describe(value);
      Leak leak = new Leak("global", name, Slot.Owner.RUNTIME, shown, value == null);
      leaks.add(leak);
      if (toRestore.contains(leak.id())) {
        setProperty(key, properties.get(key));
      }
    }
    for (String name : changedKeys(variables, System.getenv())) {
      Leak leak = new Leak("variable", name, Slot.Owner.RUNTIME, null, System.getenv(name) == null);
      leaks.add(leak);
      if (toRestore.contains(leak.id())) {
        restoreVariable(name);
      }
    }
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!threads.contains(thread) && !isTheJvmsOwn(thread)) {
        leaks.add(new Leak("thread", thread.getName().replaceAll("\\d+", "N"), Slot.Owner.RUNTIME, null, false));
      }
    }
    return leaks;
  }

  private static Map<String, String> systemProperties() {
    Map<String, String> properties = new HashMap<>();
    for (String key : System.getProperties().stringPropertyNames()) {
      properties.put(key, System.getProperties().getProperty(key));
    }
    properties.remove(ZONE_PROPERTY);
    return properties;
  }

  private static Set<String> changedKeys(Map<String, String> before, Map<String, String> now) {
    Set<String> keys = new TreeSet<>(before.keySet());
    keys.addAll(now.keySet());
    keys.removeIf(key -> Objects.equals(before.get(key), now.get(key)));
    return keys;
  }

  private static void setProperty(String key, String value) {
    if (value == null) {
      System.getProperties().remove(key);
    } else {
      System.getProperties().setProperty(key, value);
    }
  }

  /** Java has no way to set a variable, so tests change the map behind System.getenv, and so does this. */
  @SuppressWarnings("unchecked")
  private void restoreVariable(String name) throws ReflectiveOperationException {
    Map<String, String> view = System.getenv();
    Map<String, String> environment = (Map<String, String>) internals.field(view.getClass(), "m").get(view);
    if (variables.containsKey(name)) {
      environment.put(name, variables.get(name));
    } else {
      environment.remove(name);
    }
  }

  private static boolean isTheJvmsOwn(Thread thread) {
    ThreadGroup group = thread.getThreadGroup();
    boolean isOfSystem = group == null || group.getParent() == null || group.getName().startsWith("Innocuous");
    return isOfSystem || thread.getName().startsWith("ForkJoinPool.commonPool");
  }
}
