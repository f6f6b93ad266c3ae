package flakelab;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An agent that writes down how Surefire has started a JVM. It is loaded into every JVM of one build, and does nothing
 * in the others. A record holds a kind, a key and a value for each fact, each ended by a NUL.
 */
public final class SurefireRecorder {
  private static final String BOOTER = ".*?(?:surefirebooter[^/ ]*\\.jar|\\.ForkedBooter) ";
  /** Surefire names a file of settings, and one of system properties. From version 2.20 their folder comes first. */
  private static final String FILES =
      "(?:(?<folder>.+) \\S+-jvmRun\\d+ )?(?<settings>.*?surefire[-\\d_]+tmp)(?: (?<properties>.*tmp))?";

  private final StringBuilder record = new StringBuilder();

  private SurefireRecorder() {}

  /** Takes the folder for the records. */
  public static void premain(String folder) {
    Matcher command = Pattern.compile(BOOTER + FILES).matcher(System.getProperty("sun.java.command", ""));
    if (!command.matches()) {
      return;
    }
    try {
      byte[] record = new SurefireRecorder().describe(command).getBytes(StandardCharsets.UTF_8);
      Files.write(Files.createTempFile(Paths.get(folder), "jvm", ""), record);
    } catch (IOException | RuntimeException error) {
      // An agent that throws would fail the build. Without a record, attempts go through Maven.
      error.printStackTrace();
    }
  }

  private String describe(Matcher command) throws IOException {
    for (String name : new String[] {"java.home", "java.class.path", "user.dir"}) {
      add("jvm", name, System.getProperty(name));
    }
    for (String argument : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      add("argument", "", argument);
    }
    addAll("variable", System.getenv());
    Path folder = Paths.get(command.group("folder") == null ? "" : command.group("folder"));
    addAll("setting", load(folder.resolve(command.group("settings"))));
    if (command.group("properties") != null) {
      addAll("property", load(folder.resolve(command.group("properties"))));
    }
    return record.toString();
  }

  private static Properties load(Path file) throws IOException {
    Properties properties = new Properties();
    try (InputStream input = Files.newInputStream(file)) {
      properties.load(input);
    }
    return properties;
  }

  private void addAll(String kind, Map<?, ?> values) {
    for (Map.Entry<?, ?> entry : values.entrySet()) {
      add(kind, entry.getKey(), entry.getValue());
    }
  }

  private void add(String kind, Object key, Object value) {
    record.append(kind).append('\0').append(key).append('\0').append(value).append('\0');
  }
}
