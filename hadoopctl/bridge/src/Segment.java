package godwit.bridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.security.MessageDigest;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.util.StringUtils;

/** Reads one segment. It holds no file or buffer before its first record or after its last. */
final class Segment extends Records {
  /** A digest is checked at the end, which a damaged count could put off for years. So a larger one is checked at once. */
  private static final long TRUSTED_COUNT = 1 << 22;

  private final Order order;
  private final Path file;
  private final long offset, size;
  private final String digest;
  private MessageDigest hash;
  private FSDataInputStream in;
  private Bytes record;
  private DataOutputStream recordOut;
  private byte[] buffer;
  private int at, end;
  private long unread;
  private boolean checked;

  /** The digest is null for a file that never left this worker. */
  Segment(Order order, Path file, long offset, long size, String digest) {
    this.order = order;
    this.file = file;
    this.offset = offset;
    this.size = unread = size;
    this.digest = digest;
  }

  @Override
  boolean next() {
    try {
      if (at == end && unread == 0) return finish();
      if (in == null) open();
      long keySize = uvarint(), valueSize = uvarint();
      count = uvarint();
      if (count < 1) throw new IOException("a record has no count");
      if (count > TRUSTED_COUNT && digest != null && !checked) checkAhead();
      record.length = 0;
      take(keySize, order.textKeys);
      keyLength = record.length;
      take(valueSize, order.textValues);
      valueLength = record.length - keyLength;
      data = record.data;
      prefix = order.prefix(data, 0, keyLength);
      return true;
    } catch (IOException | RuntimeException e) {
      throw Worker.abstain(new IOException("reading a segment of " + file + ": " + e));
    }
  }

  private void open() throws IOException {
    in = Site.open(file);
    in.seek(offset);
    buffer = new byte[(int) Math.min(unread, Site.BUFFER)];
    record = new Bytes();
    recordOut = new DataOutputStream(record);
    if (digest != null) hash = Site.sha256();
  }

  private void checkAhead() throws IOException {
    Segment again = new Segment(order, file, offset, size, digest);
    for (again.open(); again.unread > 0; ) again.fill();
    again.finish();
    checked = true;
  }

  private boolean finish() throws IOException {
    if (in == null) return false;
    in.close();
    if (hash != null && !digest.equals(StringUtils.byteToHexString(hash.digest()))) throw new IOException("it does not match its digest");
    in = null;
    data = buffer = null;
    record = null;
    recordOut = null;
    return false;
  }

  private long uvarint() throws IOException {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      if (at == end) fill();
      byte next = buffer[at++];
      number |= (next & 0x7fL) << shift;
      if (next >= 0) return number;
    }
  }

  private void take(long bytes, boolean text) throws IOException {
    if (bytes < 0 || bytes > unread + end - at) throw new IOException("a record runs past the end");
    int left = Math.toIntExact(bytes);
    if (text) WritableUtils.writeVInt(recordOut, left);
    while (left > 0) {
      if (at == end) fill();
      int step = Math.min(left, end - at);
      record.write(buffer, at, step);
      at += step;
      left -= step;
    }
  }

  private void fill() throws IOException {
    if (unread == 0) throw new IOException("a record runs past the end");
    at = 0;
    end = (int) Math.min(unread, buffer.length);
    in.readFully(buffer, 0, end);
    unread -= end;
    if (hash != null) hash.update(buffer, 0, end);
    Attempt.current.activity++;
  }
}
