package godwit.bridge;

import java.io.OutputStream;
import java.util.Arrays;

/** A growing array that, unlike ByteArrayOutputStream, is open to view and takes no lock. */
final class Bytes extends OutputStream {
  byte[] data = new byte[256];
  int length;

  void reserve(int more) {
    if (more > data.length - length) data = Arrays.copyOf(data, Math.max(Math.addExact(length, more), 2 * data.length));
  }

  @Override
  public void write(int b) {
    reserve(1);
    data[length++] = (byte) b;
  }

  @Override
  public void write(byte[] from, int start, int size) {
    reserve(size);
    System.arraycopy(from, start, data, length, size);
    length += size;
  }
}
