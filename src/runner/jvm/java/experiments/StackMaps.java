package flakelab;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Moves the frames of a StackMapTable along with the code. See section 4.7.4 of the JVM's spec. */
final class StackMaps {
  // The kinds of frame. Those below RESERVED hold their distance from the previous frame in their kind.
  private static final int ONE_ON_STACK = 64;
  private static final int RESERVED = 128;
  private static final int ONE_ON_STACK_EXTENDED = 247;
  private static final int SAME_EXTENDED = 251;
  private static final int FULL = 255;

  // The kinds of type that have two more bytes.
  private static final int OBJECT = 7;
  private static final int UNINITIALISED = 8;

  private final ByteBuffer input;
  private final LineCalls calls;
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final DataOutputStream output = new DataOutputStream(written);

  StackMaps(ByteBuffer input, LineCalls calls) {
    this.input = input;
    this.calls = calls;
  }

  byte[] write() throws IOException {
    int oldOffset = -1;
    int newOffset = -1;
    for (int left = copyShort(); left > 0; left--) {
      int kind = input.get() & 0xFF;
      oldOffset += 1 + (kind < RESERVED ? kind % ONE_ON_STACK : input.getChar());
      // The distance may have outgrown the short forms.
      if (kind < RESERVED) {
        kind = kind < ONE_ON_STACK ? SAME_EXTENDED : ONE_ON_STACK_EXTENDED;
      }
      output.write(kind);
      output.writeShort(calls.moved(oldOffset) - newOffset - 1);
      newOffset = calls.moved(oldOffset);
      copyTypesOfFrame(kind);
    }
    return written.toByteArray();
  }

  private void copyTypesOfFrame(int kind) throws IOException {
    if (kind == FULL) {
      // The local variables, and then the stack.
      copyTypes(copyShort());
      copyTypes(copyShort());
    } else if (kind == ONE_ON_STACK_EXTENDED) {
      copyTypes(1);
    } else if (kind > SAME_EXTENDED) {
      copyTypes(kind - SAME_EXTENDED);
    }
  }

  private void copyTypes(int count) throws IOException {
    for (int left = count; left > 0; left--) {
      int type = input.get();
      output.write(type);
      if (type == OBJECT) {
        copyShort();
      } else if (type == UNINITIALISED) {
        // This names the instruction that made the object.
        output.writeShort(calls.movedInstruction(input.getChar()));
      }
    }
  }

  private int copyShort() throws IOException {
    int value = input.getChar();
    output.writeShort(value);
    return value;
  }
}
