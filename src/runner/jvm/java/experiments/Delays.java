package flakelab;

import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Pauses threads at lines of the project's classes. runner/delays.rs describes the plan and the report. */
public final class Delays implements RunObserver, ClassFileTransformer {
  /** A call passes the place of its line in two bytes. */
  private static final int MOST_LINES = 1 << 16;
  private static final Line[] LINES = new Line[MOST_LINES];
  private static FileOutputStream report;
  private static boolean isTracing;

  private final Path root;
  private final int[] noPauses;
  private final List<Line> planned = new ArrayList<>();
  /** The place of each line in LINES, by its file and number. Several classes can have code on one line. */
  private final Map<String, Integer> places = new HashMap<>();
  private final Set<String> ownClasses = ConcurrentHashMap.newKeySet();

  private static final class Line {
    final String file;
    final int number;
    /** How many milliseconds each of its first hits is held. */
    final int[] pauses;
    final AtomicInteger hits = new AtomicInteger();

    Line(String file, int number, int[] pauses) {
      this.file = file;
      this.number = number;
      this.pauses = pauses;
    }
  }

  Delays(LaunchRequest request) throws IOException {
    List<String> plan = Files.readAllLines(Paths.get(request.value("delay-plan")));
    report = new FileOutputStream(plan.get(0), true);
    root = Paths.get(plan.get(1)).toRealPath();
    noPauses = new int[Integer.parseInt(plan.get(2))];
    isTracing = noPauses.length > 0;
    for (String entry : plan.subList(3, plan.size())) {
      String[] fields = entry.split("\t", 3);
      String[] lengths = fields[0].split(",");
      int[] pauses = new int[lengths.length];
      Arrays.setAll(pauses, hit -> Integer.parseInt(lengths[hit]));
      planned.add(new Line(fields[2], Integer.parseInt(fields[1]), pauses));
    }
    Agent.instrumentation.addTransformer(this);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> writeStacks(Paths.get(plan.get(0) + ".stacks")), "flakelab"));
  }

  /** Only the threads that are in the project's code, since the JVM has many of its own. */
  private void writeStacks(Path file) {
    List<String> lines = new ArrayList<>();
    for (Map.Entry<Thread, StackTraceElement[]> thread : Thread.getAllStackTraces().entrySet()) {
      StackTraceElement[] stack = thread.getValue();
      int depth = stack.length;
      while (depth > 0 && !ownClasses.contains(stack[depth - 1].getClassName())) {
        depth--;
      }
      if (depth > 0) {
        lines.add("thread " + thread.getKey().getName());
      }
      for (int frame = 0; frame < depth; frame++) {
        lines.add("  at " + stack[frame]);
      }
    }
    try {
      Files.write(file, lines);
    } catch (IOException error) {
      System.err.println("flakelab cannot write the stacks: " + error);
    }
  }

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    try {
      // The classes of another loader may be unable to see this one.
      if (name == null || redefined != null || loader != Delays.class.getClassLoader() || !isOfProject(domain)) {
        return null;
      }
      ownClasses.add(name.replace('/', '.'));
      ClassFile file = new ClassFile(bytes);
      String source = "/" + name.substring(0, name.lastIndexOf('/') + 1) + file.sourceName();
      return file.withCallsAtLines(Delays.class, "reach", line -> placeOf(source, line));
    } catch (IOException | URISyntaxException | RuntimeException unknownFormat) {
      return null;
    }
  }

  private boolean isOfProject(ProtectionDomain domain) throws URISyntaxException {
    return Paths.get(domain.getCodeSource().getLocation().toURI()).startsWith(root);
  }

  /** Gives -1 for a line that needs no call. The source is the package's folders and the file's name. */
  private synchronized int placeOf(String source, int number) {
    Line line = isTracing ? new Line("*" + source, number, noPauses) : null;
    for (Line candidate : planned) {
      if (candidate.number == number && isSameFile(candidate.file, source)) {
        line = candidate;
      }
    }
    if (line == null) {
      return -1;
    }
    String key = source + ":" + number;
    if (!places.containsKey(key) && places.size() < MOST_LINES) {
      LINES[places.size()] = line;
      places.put(key, places.size());
    }
    return places.getOrDefault(key, -1);
  }

  /** Kotlin's folders need not follow its packages. */
  private static boolean isSameFile(String file, String source) {
    String ending = source.endsWith(".kt") ? source.substring(source.lastIndexOf('/')) : source;
    return ("/" + file).endsWith(ending);
  }

  /** The first thing that each watched line does. */
  public static void reach(int place) {
    Line line = LINES[(char) place];
    if (line.hits.get() >= line.pauses.length) {
      return;
    }
    int hit = line.hits.getAndIncrement();
    if (hit < line.pauses.length && (isTracing || line.pauses[hit] > 0)) {
      record(line, line.pauses[hit]);
      stall(line.pauses[hit]);
    }
  }

  private static void record(Line line, int pause) {
    String thread = Thread.currentThread().getName();
    // A virtual thread has no name.
    String name = thread.isEmpty() ? Thread.currentThread().toString() : thread;
    String record = System.nanoTime() / 1000 + "\tstall\t" + pause + "\t\t" + line.number + "\t" + line.file;
    try {
      report.write((record + "\tthread " + name + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException error) {
      System.err.println("flakelab cannot record a line: " + error);
    }
  }

  /** A scheduler's pause cannot be interrupted, so an interrupt is kept for the project's code. */
  private static void stall(int milliseconds) {
    long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(milliseconds);
    boolean wasInterrupted = false;
    for (long left = end - System.nanoTime(); left > 0; left = end - System.nanoTime()) {
      try {
        TimeUnit.NANOSECONDS.sleep(left);
      } catch (InterruptedException interruption) {
        wasInterrupted = true;
      }
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
