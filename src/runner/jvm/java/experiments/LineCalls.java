package flakelab;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;

/**
 * Writes a method's Code attribute anew, with a call where each of some lines begins. All that refers to a place in the
 * code moves with it. See section 4.7.3 and chapter 6 of the JVM's spec.
 */
final class LineCalls {
  /** A multiple of four, so that the padding of a switch stays right. */
  private static final int CALL_LENGTH = 8;
  /** Any jump in a method of this length fits into two bytes. */
  private static final int LONGEST_CODE = Short.MAX_VALUE;
  // The lengths of an entry in the tables of handlers, lines and local variables.
  private static final int HANDLER_LENGTH = 8;
  private static final int LINE_LENGTH = 4;
  private static final int VARIABLE_LENGTH = 10;

  private static final int SIPUSH = 0x11;
  private static final int IINC = 0x84;
  private static final int FIRST_JUMP = 0x99;
  private static final int LAST_JUMP = 0xA8;
  private static final int TABLESWITCH = 0xAA;
  private static final int LOOKUPSWITCH = 0xAB;
  private static final int INVOKESTATIC = 0xB8;
  private static final int WIDE = 0xC4;
  private static final int IFNULL = 0xC6;
  private static final int IFNONNULL = 0xC7;
  private static final int GOTO_W = 0xC8;
  private static final int JSR_W = 0xC9;
  /** The length of each instruction by its opcode, sixteen to a row. It is 0 where it varies. */
  private static final String LENGTHS =
      "1111111111111111"
      + "2323322222111111"
      + "1111111111111111"
      + "1111112222211111"
      + "1111111111111111"
      + "1111111111111111"
      + "1111111111111111"
      + "1111111111111111"
      + "1111311111111111"
      + "1111111113333333"
      + "3333333332001111"
      + "1133333335532311"
      + "3311043355";

  private final ClassFile file;
  private final ByteBuffer input;
  private final int start;
  private final int codeLength;
  /** The argument of each call, by the old offset before which it goes. */
  private final TreeMap<Integer, Integer> calls = new TreeMap<>();
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final DataOutputStream output = new DataOutputStream(written);

  /** The attribute's content begins at start. A line gets a call if its argument is not negative. */
  LineCalls(ClassFile file, byte[] bytes, int start, IntUnaryOperator argumentOfLine) {
    this.file = file;
    this.start = start;
    input = ByteBuffer.wrap(bytes);
    // The sizes of the stack and of the local variables come first.
    input.position(start + 4);
    codeLength = input.getInt();
    skip(codeLength);
    skip(HANDLER_LENGTH * input.getChar());
    for (int left = input.getChar(); left > 0; left--) {
      boolean hasLines = file.text(input.getChar()).equals("LineNumberTable");
      int end = input.getInt() + input.position();
      for (int lines = hasLines ? input.getChar() : 0; lines > 0; lines--) {
        calls.put((int) input.getChar(), argumentOfLine.applyAsInt(input.getChar()));
      }
      input.position(end);
    }
    calls.values().removeIf(argument -> argument < 0);
  }

  boolean canAddAny() {
    return !calls.isEmpty() && moved(codeLength) <= LONGEST_CODE;
  }

  /** The attribute's new content. The method that is called is the constant with this number. */
  byte[] write(int method) throws IOException {
    input.position(start);
    // The argument needs one more place on the stack.
    output.writeShort(input.getChar() + 1);
    copyShort();
    output.writeInt(moved(input.getInt()));
    writeCode(method);
    for (int left = copyShort(); left > 0; left--) {
      // Where it begins and ends, where its handler is, and what it catches.
      moveShort();
      moveShort();
      moveShort();
      copyShort();
    }
    writeAttributes();
    return written.toByteArray();
  }

  /** Where a jump to an old offset must now go, which is to the call if there is one. */
  int moved(int offset) {
    return offset + CALL_LENGTH * calls.headMap(offset).size();
  }

  /** Where the instruction at an old offset now is. */
  int movedInstruction(int offset) {
    return moved(offset) + (calls.containsKey(offset) ? CALL_LENGTH : 0);
  }

  private void writeCode(int method) throws IOException {
    int begin = input.position();
    while (input.position() < begin + codeLength) {
      int offset = input.position() - begin;
      if (calls.containsKey(offset)) {
        output.write(SIPUSH);
        output.writeShort(calls.get(offset));
        output.write(INVOKESTATIC);
        output.writeShort(method);
        // Two instructions that do nothing.
        output.writeShort(0);
      }
      writeInstruction(offset);
    }
  }

  private void writeInstruction(int offset) throws IOException {
    int opcode = input.get() & 0xFF;
    output.write(opcode);
    if (opcode >= FIRST_JUMP && opcode <= LAST_JUMP || opcode == IFNULL || opcode == IFNONNULL) {
      output.writeShort(jump(offset, input.getShort()));
    } else if (opcode == GOTO_W || opcode == JSR_W) {
      output.writeInt(jump(offset, input.getInt()));
    } else if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
      writeSwitch(offset, opcode == TABLESWITCH);
    } else if (opcode == WIDE) {
      output.write(next((input.get(input.position()) & 0xFF) == IINC ? 5 : 3));
    } else {
      output.write(next(LENGTHS.charAt(opcode) - '1'));
    }
  }

  private void writeSwitch(int offset, boolean isTable) throws IOException {
    output.write(next(3 - offset % 4));
    output.writeInt(jump(offset, input.getInt()));
    // A table has its lowest and highest key, and a lookup has its number of keys.
    int first = copyInt();
    int cases = isTable ? copyInt() - first + 1 : first;
    for (int left = cases; left > 0; left--) {
      output.write(next(isTable ? 0 : 4));
      output.writeInt(jump(offset, input.getInt()));
    }
  }

  private int jump(int from, int distance) {
    return moved(from + distance) - movedInstruction(from);
  }

  private void writeAttributes() throws IOException {
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    DataOutputStream attributes = new DataOutputStream(kept);
    int count = 0;
    for (int left = input.getChar(); left > 0; left--) {
      int name = input.getChar();
      byte[] content = movedAttribute(file.text(name), ByteBuffer.wrap(next(input.getInt())));
      if (content != null) {
        count++;
        attributes.writeShort(name);
        attributes.writeInt(content.length);
        attributes.write(content);
      }
    }
    output.writeShort(count);
    kept.writeTo(output);
  }

  /** Gives null for the attributes about types, which the JVM does without. */
  private byte[] movedAttribute(String name, ByteBuffer content) throws IOException {
    if (name.equals("StackMapTable")) {
      return new StackMaps(content, this).write();
    }
    boolean hasLines = name.equals("LineNumberTable");
    // The message of a NullPointerException has the names of local variables.
    if (!hasLines && !name.equals("LocalVariableTable")) {
      return null;
    }
    for (int entry = 2; entry < content.limit(); entry += hasLines ? LINE_LENGTH : VARIABLE_LENGTH) {
      int from = content.getChar(entry);
      content.putChar(entry, (char) moved(from));
      if (!hasLines) {
        content.putChar(entry + 2, (char) (moved(from + content.getChar(entry + 2)) - moved(from)));
      }
    }
    return content.array();
  }

  private void moveShort() throws IOException {
    output.writeShort(moved(input.getChar()));
  }

  private int copyShort() throws IOException {
    int value = input.getChar();
    output.writeShort(value);
    return value;
  }

  private int copyInt() throws IOException {
    int value = input.getInt();
    output.writeInt(value);
    return value;
  }

  private byte[] next(int length) {
    byte[] bytes = new byte[length];
    input.get(bytes);
    return bytes;
  }

  private void skip(int length) {
    input.position(input.position() + length);
  }
}
