package flakelab;

import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Reads and refills arrays, and the JDK's collections and maps. Other collections are objects like any other. */
final class Containers {
  /** A larger one is most likely a table of constants. */
  private static final int MOST_ITEMS = 5000;

  private Containers() {}

  /** Gives null for anything else, and for a container that is too large. */
  static Values.Contents contentsOf(Object value) {
    if (value != null && value.getClass().isArray()) {
      return Array.getLength(value) > MOST_ITEMS ? null : Values.Contents.ofArray(value);
    }
    if (value instanceof Map && isImplementedByJdk(value, "entrySet") && ((Map<?, ?>) value).size() <= MOST_ITEMS) {
      Values.Contents contents = new Values.Contents(true);
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        Collections.addAll(contents.items, entry.getKey(), entry.getValue());
      }
      return contents;
    }
    boolean isCollection = value instanceof Collection && isImplementedByJdk(value, "iterator");
    if (isCollection && ((Collection<?>) value).size() <= MOST_ITEMS) {
      return Values.Contents.ofArray(((Collection<?>) value).toArray());
    }
    return null;
  }

  /** A subclass counts too, unless it is a mock or has a way of its own to list its contents. */
  private static boolean isImplementedByJdk(Object container, String method) {
    if (Values.isOfJdk(container.getClass())) {
      return true;
    }
    try {
      Class<?> implementer = container.getClass().getMethod(method).getDeclaringClass();
      return Values.isOfJdk(implementer) && !Modifier.isAbstract(implementer.getModifiers());
    } catch (NoSuchMethodException impossible) {
      return false;
    }
  }

  /** The JDK's nested classes are mostly views, such as a map's keys, which could be emptied and not filled again. */
  static boolean canBeRefilled(Object container) {
    if (container instanceof ConcurrentHashMap.KeySetView) {
      return ((ConcurrentHashMap.KeySetView<?, ?>) container).getMappedValue() != null;
    }
    String type = container.getClass().getName();
    boolean isNestedInJdk = type.startsWith("java.") && type.contains("$");
    return !isNestedInJdk || type.matches(".*\\$(Synchronized\\w+|SetFromMap|ArrayList)");
  }

  /** Works in place, since other objects may hold the container. */
  @SuppressWarnings("unchecked")
  static void refill(Object container, Values.Contents contents) {
    List<Object> items = contents.items;
    if (container.getClass().isArray()) {
      for (int index = 0; index < items.size(); index++) {
        Array.set(container, index, items.get(index));
      }
    } else if (contents.isMap) {
      Map<Object, Object> map = (Map<Object, Object>) container;
      map.clear();
      for (int index = 0; index < items.size(); index += 2) {
        map.put(items.get(index), items.get(index + 1));
      }
    } else if (container instanceof List && ((List<?>) container).size() == items.size()) {
      // A list from Arrays.asList cannot be cleared.
      Collections.copy((List<Object>) container, items);
    } else {
      ((Collection<Object>) container).clear();
      ((Collection<Object>) container).addAll(items);
    }
  }
}
