package flakelab;

import static flakelab.Json.field;
import static flakelab.Json.quote;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** Writes one JSON record for each event as it happens, so that the journal survives a crash or a hang. */
final class Journal {
  private final String path;

  Journal(String path) {
    this.path = path;
  }

  void begin() {
    write("begin", "");
  }

  void done() {
    write("done", "");
  }

  /** Notes a failure outside any test, as in the set-up of a class. */
  void error(String subject, Throwable error) {
    error.printStackTrace();
    write("error", field("message", subject + ": " + error));
  }

  void started(String className, String name) {
    write("start", identity(className, name));
  }

  void passed(String className, String name) {
    write("end", identity(className, name) + field("outcome", "pass"));
  }

  void skipped(String className, String name, String reason) {
    write("end", identity(className, name) + field("outcome", "skip") + field("message", reason));
  }

  void failed(String className, String name, Throwable failure) {
    String trace = quote(traceOf(failure));
    String account = field("message", failure.getMessage()) + ",\"detail\":" + trace + ",\"traces\":[" + trace + "]";
    write("end", identity(className, name) + field("outcome", "fail") + account);
  }

  /** Leaves out the launcher's own frames, whose files could be taken for the project's. */
  private static String traceOf(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return trace.toString().replaceAll("(?m)^\\s+at (app//)?flakelab\\..*\\R", "");
  }

  private static String identity(String className, String name) {
    return field("file", className) + ",\"names\":[" + quote(name) + "]";
  }

  /** Uses a stream, because a channel would refuse to write for a test that has interrupted its own thread. */
  private synchronized void write(String event, String fields) {
    String record = "{\"event\":" + quote(event) + fields + "}\n";
    try (FileOutputStream file = new FileOutputStream(path, true)) {
      file.write(record.getBytes(StandardCharsets.UTF_8));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
