package flakelab;

import java.lang.reflect.Method;
import java.util.Date;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/** The JDK's objects that hold one changing value. */
final class Cells {
  private final Thread testThread = Thread.currentThread();
  private final Method getMap;
  private final Method getEntry;

  Cells(Internals internals) throws ReflectiveOperationException {
    getMap = internals.method(ThreadLocal.class, "getMap", Thread.class);
    getEntry = internals.method(getMap.getReturnType(), "getEntry", ThreadLocal.class);
  }

  /** Gives null for any other object. */
  @SuppressWarnings("unchecked")
  Slot slotOf(Object cell, StatePath path) throws Exception {
    if (cell instanceof ThreadLocal) {
      return ofThreadLocal((ThreadLocal<Object>) cell, path);
    }
    if (!Values.isOfJdk(cell.getClass())) {
      return null;
    }
    if (cell instanceof AtomicReference) {
      AtomicReference<Object> reference = (AtomicReference<Object>) cell;
      return Slot.asItIs(path, reference::get, reference::set);
    }
    if (cell instanceof AtomicBoolean) {
      AtomicBoolean flag = (AtomicBoolean) cell;
      return Slot.asItIs(path, flag::get, value -> flag.set((Boolean) value));
    }
    if (cell instanceof AtomicInteger) {
      AtomicInteger number = (AtomicInteger) cell;
      return Slot.asItIs(path, number::get, value -> number.set((Integer) value));
    }
    if (cell instanceof AtomicLong) {
      AtomicLong number = (AtomicLong) cell;
      return Slot.asItIs(path, number::get, value -> number.set((Long) value));
    }
    if (cell instanceof LongAdder) {
      LongAdder adder = (LongAdder) cell;
      return Slot.asItIs(path, adder::sum, value -> adder.add((Long) value - adder.sum()));
    }
    if (cell instanceof StringBuilder) {
      StringBuilder text = (StringBuilder) cell;
      return Slot.asItIs(path, text::toString, value -> text.replace(0, text.length(), (String) value));
    }
    if (cell instanceof StringBuffer) {
      StringBuffer text = (StringBuffer) cell;
      return Slot.asItIs(path, text::toString, value -> text.replace(0, text.length(), (String) value));
    }
    if (cell instanceof Date) {
      Date date = (Date) cell;
      return Slot.asItIs(path, date::getTime, value -> date.setTime((Long) value));
    }
    return null;
  }

  /** Only the value of the thread that runs the tests is followed. */
  private Slot ofThreadLocal(ThreadLocal<Object> local, StatePath path) throws ReflectiveOperationException {
    Object before = Thread.currentThread() == testThread ? peek(local) : null;
    return new Slot(path, () -> peek(local), value -> put(local, value), before);
  }

  /** Asking for a value that has not been set would compute the initial one. */
  private Object peek(ThreadLocal<Object> local) throws ReflectiveOperationException {
    Object map = getMap.invoke(local, Thread.currentThread());
    return map == null || getEntry.invoke(map, local) == null ? null : local.get();
  }

  private static void put(ThreadLocal<Object> local, Object value) {
    if (value == null) {
      local.remove();
    } else {
      local.set(value);
    }
  }
}
