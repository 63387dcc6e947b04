package godwit.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows of strings, each led by its name. The first row's name is the verb. wire.go is the other end. */
final class Message {
  private final List<String[]> rows = new ArrayList<>();

  private Message() {}

  static Message of(Object... head) {
    return new Message().add(head);
  }

  Message add(Object... row) {
    rows.add(Arrays.stream(row).map(String::valueOf).toArray(String[]::new));
    return this;
  }

  String verb() {
    return rows.get(0)[0];
  }

  /** The fields of every row with this name, without the name. */
  List<String[]> all(String name) {
    List<String[]> found = new ArrayList<>();
    for (String[] row : rows) {
      if (row[0].equals(name)) found.add(Arrays.copyOfRange(row, 1, row.length));
    }
    return found;
  }

  /** The fields of the first row with this name, or none. */
  String[] row(String name) {
    List<String[]> found = all(name);
    return found.isEmpty() ? new String[0] : found.get(0);
  }

  /** The first field of the first row with this name, or "". */
  String get(String name) {
    String[] row = row(name);
    return row.length == 0 ? "" : row[0];
  }

  boolean has(String name) {
    return !all(name).isEmpty();
  }

  void write(DataOutputStream out) throws IOException {
    out.writeInt(rows.size());
    for (String[] row : rows) {
      out.writeInt(row.length);
      for (String field : row) {
        byte[] bytes = field.getBytes(UTF_8);
        out.writeInt(bytes.length);
        out.write(bytes);
      }
    }
    out.flush();
  }

  static Message read(DataInputStream in) throws IOException {
    Message message = new Message();
    for (int rows = in.readInt(); rows > 0; rows--) {
      String[] row = new String[in.readInt()];
      for (int i = 0; i < row.length; i++) {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        row[i] = new String(bytes, UTF_8);
      }
      message.rows.add(row);
    }
    return message;
  }
}
