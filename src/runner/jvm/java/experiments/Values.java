package flakelab;

import java.io.File;
import java.lang.reflect.Array;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.TimeZone;

/** Compares and describes values without running any of the project's code. */
final class Values {
  private static final int LONGEST_DESCRIPTION = 80;
  /** A shorter value of a variable turns up in other values by chance. */
  private static final int SHORTEST_SECRET = 8;
  private static final Class<?>[] PLAIN_TYPES = {
      String.class, Boolean.class, Character.class, Locale.class, File.class, Path.class, Charset.class,
      java.net.URI.class, java.util.UUID.class,
  };

  /** What a collection, a map or an array holds at one moment. A map has its keys and values in turn. */
  static final class Contents {
    final List<Object> items = new ArrayList<>();
    final boolean isMap;

    Contents(boolean isMap) {
      this.isMap = isMap;
    }

    static Contents ofArray(Object array) {
      Contents contents = new Contents(false);
      for (int index = 0; index < Array.getLength(array); index++) {
        contents.items.add(Array.get(array, index));
      }
      return contents;
    }
  }

  private Values() {}

  static boolean isOfJdk(Class<?> type) {
    return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getSystemClassLoader().getParent();
  }

  /** Whether it is one of the JDK's values that never change. */
  static boolean isPlain(Object value) {
    if (value == null || !isOfJdk(value.getClass())) {
      return false;
    }
    String type = value.getClass().getName();
    if (value instanceof Number) {
      return !type.startsWith("java.util.concurrent.");
    }
    for (Class<?> plain : PLAIN_TYPES) {
      if (plain.isInstance(value)) {
        return true;
      }
    }
    return type.startsWith("java.time.") && !type.startsWith("java.time.format.");
  }

  static boolean areSame(Object one, Object other) {
    if (one instanceof Contents && other instanceof Contents) {
      return areAllSame(((Contents) one).items, ((Contents) other).items);
    }
    if (isJdkZone(one) && isJdkZone(other)) {
      return ((TimeZone) one).getID().equals(((TimeZone) other).getID());
    }
    return one == other || (isPlain(one) && isPlain(other) && one.equals(other));
  }

  private static boolean areAllSame(List<Object> some, List<Object> others) {
    if (some.size() != others.size()) {
      return false;
    }
    for (int index = 0; index < some.size(); index++) {
      if (!areSame(some.get(index), others.get(index))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isJdkZone(Object value) {
    return value instanceof TimeZone && isOfJdk(value.getClass());
  }

  /** Gives null for a text that holds the value of an environment variable, which is never shown. */
  static String describe(Object value) {
    Contents contents = value instanceof Contents ? (Contents) value : Containers.contentsOf(value);
    String text = contents == null ? describeBriefly(value) : describeAll(contents);
    for (String secret : System.getenv().values()) {
      if (secret.length() >= SHORTEST_SECRET && text.contains(secret)) {
        return null;
      }
    }
    if (text.codePointCount(0, text.length()) <= LONGEST_DESCRIPTION) {
      return text;
    }
    return text.substring(0, text.offsetByCodePoints(0, LONGEST_DESCRIPTION - 1)) + "\u2026";
  }

  private static String describeAll(Contents contents) {
    StringJoiner text = contents.isMap ? new StringJoiner(", ", "{", "}") : new StringJoiner(", ", "[", "]");
    List<Object> items = contents.items;
    int step = contents.isMap ? 2 : 1;
    for (int index = 0; index < items.size() && text.length() <= LONGEST_DESCRIPTION; index += step) {
      String item = describeBriefly(items.get(index));
      text.add(contents.isMap ? item + "=" + describeBriefly(items.get(index + 1)) : item);
    }
    return text.toString();
  }

  private static String describeBriefly(Object value) {
    if (value instanceof String) {
      return "\"" + value + "\"";
    }
    if (value == null || isPlain(value)) {
      return String.valueOf(value);
    }
    if (value instanceof Enum) {
      return ((Enum<?>) value).name();
    }
    if (value instanceof Class) {
      return shortName((Class<?>) value) + ".class";
    }
    return isJdkZone(value) ? ((TimeZone) value).getID() : "<" + shortName(value.getClass()) + ">";
  }

  /** Leaves out the package, and the random end of a generated class's name. */
  private static String shortName(Class<?> type) {
    String name = type.getTypeName().replaceFirst("(\\$\\$Lambda|\\$MockitoMock|\\$\\$Enhancer).*", "$1");
    return name.substring(name.lastIndexOf('.') + 1);
  }
}
