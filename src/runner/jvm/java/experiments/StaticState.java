package flakelab;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.security.CodeSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A snapshot of static fields and of the objects that they lead to. Classes join it from inside their initialisers,
 * on any thread, so it holds no lock while it reads them.
 */
final class StaticState {
  private static final int DEEPEST_PATH = 8;
  private static final int OBJECTS_PER_FIELD_OF_PROJECT = 3000;
  private static final int OBJECTS_PER_FIELD_OF_DEPENDENCY = 200;

  private final ClassWatcher watcher;
  private final Internals internals;
  private final Cells cells;
  private final Queue<Slot> slots = new ConcurrentLinkedQueue<>();
  private final Set<String> classes = ConcurrentHashMap.newKeySet();
  private final Set<Object> visited = Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
  private final Map<Class<?>, List<Field>> instanceFields = new ConcurrentHashMap<>();

  /** An object that has yet to be looked into. */
  private static final class Visit {
    final Object object;
    final StatePath path;

    Visit(Object object, StatePath path) {
      this.object = object;
      this.path = path;
    }
  }

  StaticState(ClassWatcher watcher, Internals internals) throws ReflectiveOperationException {
    this.watcher = watcher;
    this.internals = internals;
    cells = new Cells(internals);
    // These are compared one by one, as settings of the runtime.
    visited.add(System.getProperties());
    visited.add(System.getenv());
    watcher.followInitialised(name -> addClass(name, false));
    addClassesWithoutInitialiser(false);
  }

  Collection<Slot> slots() {
    addClassesWithoutInitialiser(true);
    return slots;
  }

  private void addClassesWithoutInitialiser(boolean wereUnused) {
    for (String name : watcher.classesWithoutInitialiser()) {
      try {
        if (internals.isInitialised(load(name))) {
          addClass(name, wereUnused);
        }
      } catch (ReflectiveOperationException | LinkageError unusable) {
        // No test can have used it either.
        continue;
      }
    }
  }

  private static Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name, false, ClassLoader.getSystemClassLoader());
  }

  /** A class that {@code wasUnused} at the snapshot had only zeros and nulls then. */
  private void addClass(String name, boolean wasUnused) {
    if (!classes.add(name)) {
      return;
    }
    try {
      Class<?> type = load(name);
      Slot.Owner owner = isOfProject(type) ? Slot.Owner.PROJECT : Slot.Owner.DEPENDENCY;
      for (Field field : type.getDeclaredFields()) {
        boolean isConstant = wasUnused && Modifier.isFinal(field.getModifiers());
        if (Modifier.isStatic(field.getModifiers()) && !field.isSynthetic() && !isConstant) {
          addStaticField(internals.open(field), new StatePath(name + "." + field.getName(), owner), wasUnused);
        }
      }
    } catch (Exception | LinkageError | StackOverflowError unreadable) {
      // A field's type may be an optional dependency that is missing. Throwing would fail the class's initialiser.
      return;
    }
  }

  private void addStaticField(Field field, StatePath path, boolean wasUnused) throws ReflectiveOperationException {
    Object zero = Array.get(Array.newInstance(field.getType(), 1), 0);
    Object before = wasUnused ? zero : field.get(null);
    // Tests also replace final fields, by reflection.
    slots.add(new Slot(path, () -> field.get(null), value -> internals.setStatic(field, value), before));

    Queue<Visit> visits = new ArrayDeque<>();
    enqueue(before, path, visits);
    int left = path.owner == Slot.Owner.PROJECT ? OBJECTS_PER_FIELD_OF_PROJECT : OBJECTS_PER_FIELD_OF_DEPENDENCY;
    for (; left > 0 && !visits.isEmpty(); left--) {
      Visit visit = visits.remove();
      try {
        if (visited.add(visit.object)) {
          addObject(visit.object, visit.path, visits);
        }
      } catch (Exception | LinkageError unreadable) {
        // Another thread may be changing it.
        continue;
      }
    }
  }

  private static void enqueue(Object object, StatePath path, Queue<Visit> visits) {
    boolean isMachinery = object instanceof Class || object instanceof ClassLoader || object instanceof Thread;
    if (object != null && !isMachinery && !Values.isPlain(object) && path.depth <= DEEPEST_PATH) {
      visits.add(new Visit(object, path));
    }
  }

  private void addObject(Object object, StatePath path, Queue<Visit> visits) throws Exception {
    Slot cell = cells.slotOf(object, path);
    if (cell != null) {
      slots.add(cell);
      enqueue(cell.before(), path, visits);
    }

    Values.Contents contents = Containers.contentsOf(object);
    if (contents != null) {
      if (Containers.canBeRefilled(object)) {
        Slot.Writer refill = value -> Containers.refill(object, (Values.Contents) value);
        slots.add(new Slot(path, () -> Containers.contentsOf(object), refill, contents));
      }
      StatePath ofElement = path.element();
      contents.items.forEach(item -> enqueue(item, ofElement, visits));
    }

    for (Field field : instanceFieldsOf(object.getClass())) {
      StatePath ofField = path.field(field.getName(), isOfProject(field.getDeclaringClass()));
      Object before = field.get(object);
      if (!Modifier.isFinal(field.getModifiers())) {
        slots.add(new Slot(ofField, () -> field.get(object), value -> field.set(object, value), before));
      }
      enqueue(before, ofField, visits);
    }
  }

  /** Leaves out the fields that the JDK or the test framework declares. */
  private List<Field> instanceFieldsOf(Class<?> type) throws ReflectiveOperationException {
    if (type.isArray() || Values.isOfJdk(type) || !ClassWatcher.isWatched(type.getName())) {
      return Collections.emptyList();
    }
    List<Field> fields = instanceFields.get(type);
    if (fields == null) {
      fields = new ArrayList<>(instanceFieldsOf(type.getSuperclass()));
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          fields.add(internals.open(field));
        }
      }
      instanceFields.put(type, fields);
    }
    return fields;
  }

  /** A build compiles the project's classes into folders, and has its dependencies as jars. */
  private static boolean isOfProject(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source != null && source.getLocation() != null && source.getLocation().getPath().endsWith("/");
  }
}
