package flakelab;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Reads enough of a class file to add calls to its code. See chapter 4 of the JVM's spec. */
final class ClassFile {
  private static final int POOL_COUNT_OFFSET = 8;
  private static final int LARGEST_COUNT = 0xFFFF;
  private static final int SYNTHETIC = 0x1000;

  // The tags of constants.
  private static final int UTF8 = 1;
  private static final int LONG = 5;
  private static final int DOUBLE = 6;
  private static final int CLASS = 7;
  private static final int STRING = 8;
  private static final int METHOD = 10;
  private static final int NAME_AND_TYPE = 12;
  /** The size of a constant after its tag, by that tag. A text has its own length after this. */
  private static final int[] CONSTANT_SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
  private static final int ADDED_CONSTANTS = 8;

  // Instructions.
  private static final byte NOP = 0x00;
  private static final byte LDC_W = 0x13;
  private static final byte GOTO = (byte) 0xA7;
  private static final byte RETURN = (byte) 0xB1;
  private static final byte INVOKESTATIC = (byte) 0xB8;
  private static final int ADDED_CODE_LENGTH = 7;

  // Where the parts of a Code attribute lie, from its start.
  private static final int ATTRIBUTE_LENGTH = 2;
  private static final int ATTRIBUTE_CONTENT = 6;
  private static final int MAX_STACK = 6;
  private static final int CODE_LENGTH = 10;
  private static final int CODE = 14;

  private final byte[] bytes;
  private final ByteBuffer input;
  private final int[] constantOffsets;
  private final int endOfConstants;
  private boolean hasStaticFields;
  /** The offset of the static initialiser's Code attribute, or 0. */
  private int initialiser;
  /** The offsets of the Code attributes of the other methods. */
  private final List<Integer> methods = new ArrayList<>();
  private final int sourceFile;

  ClassFile(byte[] bytes) {
    this.bytes = bytes;
    input = ByteBuffer.wrap(bytes);
    skip(POOL_COUNT_OFFSET);
    constantOffsets = new int[input.getChar()];
    readConstants();
    endOfConstants = input.position();
    // The flags, the class and its superclass, and then the interfaces.
    skip(6);
    skip(2 * input.getChar());
    readFields();
    readMethods();
    sourceFile = findAttribute("SourceFile");
  }

  /** The name of its source without any folder, or an empty text if it was compiled without. */
  String sourceName() {
    return sourceFile == 0 ? "" : text(input.getChar(sourceFile + ATTRIBUTE_CONTENT));
  }

  boolean hasStaticFields() {
    return hasStaticFields;
  }

  boolean hasInitialiser() {
    return initialiser != 0;
  }

  /**
   * The class with an initialiser that ends by passing the class's name to a static method, or null if that cannot be
   * added. The old code keeps its offsets, so its jumps and its tables stay valid.
   */
  byte[] withCallAfterInitialiser(Class<?> owner, String method) throws IOException {
    int codeLength = input.getInt(initialiser + CODE_LENGTH);
    int endOfCode = initialiser + CODE + codeLength;
    int constants = constantOffsets.length;
    boolean hasRoom = constants + ADDED_CONSTANTS <= LARGEST_COUNT && codeLength + ADDED_CODE_LENGTH <= LARGEST_COUNT;
    if (!hasRoom || !endsWithReturn(endOfCode)) {
      return null;
    }

    ByteBuffer old = ByteBuffer.wrap(bytes.clone());
    old.putChar(POOL_COUNT_OFFSET, (char) (constants + ADDED_CONSTANTS));
    old.putInt(initialiser + ATTRIBUTE_LENGTH, input.getInt(initialiser + ATTRIBUTE_LENGTH) + ADDED_CODE_LENGTH);
    old.putChar(initialiser + MAX_STACK, (char) (input.getChar(initialiser + MAX_STACK) + 1));
    old.putInt(initialiser + CODE_LENGTH, codeLength + ADDED_CODE_LENGTH);
    old.put(endOfCode - 1, NOP);

    ByteArrayOutputStream patched = new ByteArrayOutputStream();
    DataOutputStream output = new DataOutputStream(patched);
    output.write(old.array(), 0, endOfConstants);
    writeConstants(output, owner, method, "(Ljava/lang/String;)V");
    output.write(old.array(), endOfConstants, endOfCode - endOfConstants);
    writeTagged(output, LDC_W, constants + ADDED_CONSTANTS - 1);
    writeTagged(output, INVOKESTATIC, constants + ADDED_CONSTANTS - 2);
    output.write(RETURN);
    output.write(old.array(), endOfCode, bytes.length - endOfCode);
    return patched.toByteArray();
  }

  /**
   * The class with a call to a static method at the start of each line whose argument is not negative, or null if there
   * is no such line.
   */
  byte[] withCallsAtLines(Class<?> owner, String method, IntUnaryOperator argumentOfLine) throws IOException {
    int constants = constantOffsets.length + ADDED_CONSTANTS;
    if (constants > LARGEST_COUNT) {
      return null;
    }
    ByteArrayOutputStream patched = new ByteArrayOutputStream();
    DataOutputStream output = new DataOutputStream(patched);
    output.write(bytes, 0, POOL_COUNT_OFFSET);
    output.writeShort(constants);
    output.write(bytes, POOL_COUNT_OFFSET + 2, endOfConstants - POOL_COUNT_OFFSET - 2);
    writeConstants(output, owner, method, "(I)V");
    int copied = endOfConstants;
    for (int code : methods) {
      LineCalls calls = new LineCalls(this, bytes, code + ATTRIBUTE_CONTENT, argumentOfLine);
      if (calls.canAddAny()) {
        byte[] content = calls.write(constants - 2);
        output.write(bytes, copied, code + ATTRIBUTE_LENGTH - copied);
        output.writeInt(content.length);
        output.write(content);
        copied = code + ATTRIBUTE_CONTENT + input.getInt(code + ATTRIBUTE_LENGTH);
      }
    }
    output.write(bytes, copied, bytes.length - copied);
    return copied == endOfConstants ? null : patched.toByteArray();
  }

  /** The last byte may also be the end of a jump backwards, whose offset has two bytes or four. */
  private boolean endsWithReturn(int endOfCode) {
    boolean mayBeJump = bytes[endOfCode - 3] == GOTO || input.getShort(endOfCode - 4) == -1;
    return bytes[endOfCode - 1] == RETURN && !mayBeJump;
  }

  /** The last two are the method to call, and the name of this class. */
  private void writeConstants(DataOutputStream output, Class<?> owner, String method, String type) throws IOException {
    int first = constantOffsets.length;
    String[] texts = {owner.getName().replace('.', '/'), method, type, ownName()};
    for (String text : texts) {
      output.write(UTF8);
      output.writeUTF(text);
    }
    writeTagged(output, CLASS, first);
    writeTagged(output, NAME_AND_TYPE, first + 1, first + 2);
    writeTagged(output, METHOD, first + 4, first + 5);
    writeTagged(output, STRING, first + 3);
  }

  private static void writeTagged(DataOutputStream output, int tag, int... constants) throws IOException {
    output.write(tag);
    for (int constant : constants) {
      output.writeShort(constant);
    }
  }

  private String ownName() {
    int ownClass = input.getChar(endOfConstants + 2);
    return text(input.getChar(constantOffsets[ownClass])).replace('/', '.');
  }

  private void readConstants() {
    int index = 1;
    while (index < constantOffsets.length) {
      int tag = input.get();
      constantOffsets[index] = input.position();
      skip(CONSTANT_SIZES[tag] + (tag == UTF8 ? input.getChar(input.position()) : 0));
      index += tag == LONG || tag == DOUBLE ? 2 : 1;
    }
  }

  private void readFields() {
    for (int left = input.getChar(); left > 0; left--) {
      int flags = input.getChar();
      // The name and the type.
      skip(4);
      boolean isConstant = findAttribute("ConstantValue") != 0 && Modifier.isFinal(flags);
      hasStaticFields |= Modifier.isStatic(flags) && (flags & SYNTHETIC) == 0 && !isConstant;
    }
  }

  private void readMethods() {
    for (int left = input.getChar(); left > 0; left--) {
      skip(2);
      String name = text(input.getChar());
      skip(2);
      int code = findAttribute("Code");
      if (name.equals("<clinit>")) {
        initialiser = code;
      } else if (code != 0) {
        methods.add(code);
      }
    }
  }

  /** Reads a member's attributes, and gives the offset of the one with this name, or 0. */
  private int findAttribute(String name) {
    int found = 0;
    for (int left = input.getChar(); left > 0; left--) {
      int start = input.position();
      if (text(input.getChar()).equals(name)) {
        found = start;
      }
      skip(input.getInt());
    }
    return found;
  }

  String text(int constant) {
    int offset = constantOffsets[constant];
    return new String(bytes, offset + 2, input.getChar(offset), StandardCharsets.UTF_8);
  }

  private void skip(int length) {
    input.position(input.position() + length);
  }
}
