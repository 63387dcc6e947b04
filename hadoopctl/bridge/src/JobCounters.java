package godwit.bridge;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter;

/** Rebuilds a finished job's counters, so that a driver finds Hadoop's own under their enums. */
final class JobCounters {
  private JobCounters() {}

  static Counters from(Message answer) {
    Counters counters = new Counters();
    for (String[] row : answer.all("counter")) counters.findCounter(row[0], row[1]).increment(Long.parseLong(row[2]));
    List<Enum<?>> builtIn = new ArrayList<>(Arrays.asList(TaskCounter.values()));
    builtIn.addAll(Arrays.asList(JobCounter.values()));
    builtIn.addAll(Arrays.asList(FileInputFormatCounter.values()));
    builtIn.addAll(Arrays.asList(FileOutputFormatCounter.values()));
    for (String[] row : answer.all("stat")) byDisplayName(counters, builtIn, row[0], row[1]).increment(Long.parseLong(row[2]));
    return counters;
  }

  private static Counter byDisplayName(Counters counters, List<Enum<?>> builtIn, String group, String name) {
    // Looking a counter up creates it, so the search uses another set.
    Counters probe = new Counters();
    for (Enum<?> key : builtIn) {
      CounterGroup candidate = probe.getGroup(key.getDeclaringClass().getName());
      if (candidate.getDisplayName().equals(group) && probe.findCounter(key).getDisplayName().equals(name)) return counters.findCounter(key);
    }
    int colon = name.indexOf(':');
    for (FileSystemCounter key : colon > 0 ? FileSystemCounter.values() : new FileSystemCounter[0]) {
      String scheme = name.substring(0, colon);
      if (probe.findCounter(scheme, key).getDisplayName().equals(name)) return counters.findCounter(scheme, key);
    }
    return counters.findCounter(group, name);
  }
}
