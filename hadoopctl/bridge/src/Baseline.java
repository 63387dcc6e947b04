package godwit.bridge;

import java.io.File;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import org.apache.hadoop.fs.FileUtil;

/** The state in which every task must find the worker. */
final class Baseline {
  private final Properties properties = (Properties) System.getProperties().clone();
  private final TimeZone zone = TimeZone.getDefault();
  private final Locale locale = Locale.getDefault();
  private final PrintStream log = System.err;
  private final Set<Thread> threads = Thread.getAllStackTraces().keySet();
  private final Map<File, String> shipped = survey(Workspace.WORK, new HashMap<>());

  /** Undoes what a task left behind, and reports whether all of it could be undone. */
  boolean restore() {
    System.setProperties((Properties) properties.clone());
    TimeZone.setDefault(zone);
    Locale.setDefault(locale);
    System.setOut(log);
    System.setErr(log);
    Thread.interrupted();

    Map<File, String> found = survey(Workspace.WORK, new HashMap<>());
    boolean clean = found.entrySet().containsAll(shipped.entrySet());
    for (File file : found.keySet()) {
      if (!shipped.containsKey(file)) clean &= FileUtil.fullyDelete(file);
    }
    for (File folder : new File[] {Workspace.SCRATCH, Workspace.TMP, Overlay.WRITTEN}) {
      clean &= FileUtil.fullyDeleteContents(folder);
    }
    // Daemon threads are let be: Hadoop's own clients start them.
    return clean && Thread.getAllStackTraces().keySet().stream().allMatch(thread -> thread.isDaemon() || threads.contains(thread));
  }

  private static Map<File, String> survey(File folder, Map<File, String> into) {
    File[] files = folder.listFiles();
    for (File file : files == null ? new File[0] : files) {
      boolean descend = file.isDirectory() && !Files.isSymbolicLink(file.toPath());
      into.put(file, descend ? "folder" : file.length() + " " + file.lastModified());
      if (descend) survey(file, into);
    }
    return into;
  }
}
