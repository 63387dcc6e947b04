package godwit.bridge;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;

/**
 * Under Kerberos, YARN withholds an unmanaged master's token: it compares the caller's principal with the owner's short name.
 * So the application gets this container as its master, which hands its token over in a file and lives as long as that does.
 */
public final class Anchor {
  static final String FILE_VARIABLE = "GODWIT_ANCHOR_FILE";

  private static final long POLL_MILLIS = 1000;

  private Anchor() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path file = new Path(System.getenv(FILE_VARIABLE)), partial = file.suffix(".partial");
    FileSystem fs = file.getFileSystem(new Configuration());
    try (FSDataOutputStream out = FileSystem.create(fs, partial, new FsPermission((short) 0600))) {
      for (Token<?> token : UserGroupInformation.getCurrentUser().getTokens()) {
        if (token.getKind().equals(AMRMTokenIdentifier.KIND_NAME)) token.write(out);
      }
    }
    if (!fs.rename(partial, file)) throw new IOException("cannot create " + file);
    while (fs.exists(file)) Thread.sleep(POLL_MILLIS);
  }

  /** Returns null until the anchor has written the file. */
  static Token<?> readToken(Path file, Configuration conf) throws IOException {
    FileSystem fs = file.getFileSystem(conf);
    if (!fs.exists(file)) return null;
    Token<?> token = new Token<>();
    try (FSDataInputStream in = fs.open(file)) {
      token.readFields(in);
    }
    return token;
  }
}
