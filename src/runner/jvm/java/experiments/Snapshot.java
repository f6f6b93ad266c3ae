package flakelab;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** All the state of the JVM that is followed, as it was at one moment. */
final class Snapshot {
  private static final String FILE_PREFIX = "file:";

  private final Set<String> toRestore;
  private final List<SavedFile> files = new ArrayList<>();
  private final RuntimeState runtime;
  private final StaticState statics;

  /** Each entry of {@code toRestore} has the form {@code KIND:NAME}. */
  Snapshot(ClassWatcher watcher, Internals internals, Set<String> toRestore) throws Exception {
    this.toRestore = toRestore;
    for (String id : toRestore) {
      if (id.startsWith(FILE_PREFIX)) {
        files.add(new SavedFile(id.substring(FILE_PREFIX.length())));
      }
    }
    runtime = new RuntimeState(internals);
    statics = new StaticState(watcher, internals);
  }

  /** Gives all that has changed, and puts back what was asked for. */
  List<Leak> compareAndRestore() throws Exception {
    List<Slot> slots = new ArrayList<>(statics.slots());
    slots.addAll(runtime.settings());
    List<Leak> leaks = new ArrayList<>();
    List<Slot> slotsToRestore = new ArrayList<>();
    for (Slot slot : slots) {
      Leak leak = slot.leak();
      if (leak != null) {
        leaks.add(leak);
        if (toRestore.contains(leak.id())) {
          slotsToRestore.add(slot);
        }
      }
    }
    leaks.addAll(runtime.compareAndRestore(toRestore));
    for (Slot slot : slotsToRestore) {
      restore(slot);
    }
    for (SavedFile file : files) {
      file.restore();
    }
    return leaks;
  }

  /** A slot that refuses stays as it is. The test then still fails, so that slot is never named as the proven one. */
  private static void restore(Slot slot) {
    try {
      slot.restore();
    } catch (Exception refusal) {
      System.err.println("flakelab could not restore " + slot.path.name + ": " + refusal);
    }
  }
}
