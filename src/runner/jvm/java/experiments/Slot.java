package flakelab;

import java.util.concurrent.Callable;

/** One place that holds state, such as a field or the contents of a list, with what it held at the snapshot. */
final class Slot {
  /** Whose state it is, in the order in which that is worth reading. */
  enum Owner { PROJECT, RUNTIME, DEPENDENCY }

  /** Puts back what a slot's reader once gave. */
  interface Writer {
    void write(Object value) throws Exception;
  }

  final StatePath path;
  private final Callable<Object> reader;
  private final Writer writer;
  private final Object before;

  Slot(StatePath path, Callable<Object> reader, Writer writer, Object before) {
    this.path = path;
    this.reader = reader;
    this.writer = writer;
    this.before = before;
  }

  static Slot asItIs(StatePath path, Callable<Object> reader, Writer writer) throws Exception {
    return new Slot(path, reader, writer, reader.call());
  }

  Object before() {
    return before;
  }

  /** Gives null if the slot holds what it held, or cannot be read, as when another thread is changing it. */
  Leak leak() {
    try {
      Object now = reader.call();
      if (Values.areSame(before, now)) {
        return null;
      }
      return new Leak("global", path.name, path.owner, path.isExact ? Values.describe(now) : null, false);
    } catch (Exception | LinkageError unreadable) {
      return null;
    }
  }

  void restore() throws Exception {
    writer.write(before);
  }
}
