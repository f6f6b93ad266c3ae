package flakelab;

/** The little JSON that the launcher writes. */
final class Json {
  private Json() {}

  /** A further member of an object, with its comma. A null value gives nothing. */
  static String field(String key, String value) {
    return value == null ? "" : "," + quote(key) + ":" + quote(value);
  }

  static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char character : text.toCharArray()) {
      if (character == '"' || character == '\\' || character < ' ') {
        quoted.append(character < 0x10 ? "\\u000" : "\\u00").append(Integer.toHexString(character));
      } else {
        quoted.append(character);
      }
    }
    return quoted.append('"').toString();
  }
}
