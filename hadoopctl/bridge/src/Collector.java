package godwit.bridge;

import java.io.File;
import java.io.IOException;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters.Counter;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.Task;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.StringUtils;

/** Turns a map's output into segments that depend neither on the buffer's size nor on the order of emission. */
public final class Collector implements MapOutputCollector<Object, Object> {
  private static final long LARGEST_TABLE = 1 << 30;

  private final Attempt attempt = Attempt.current;
  /** For each spill, the offset of each partition and then of the end. */
  private final List<long[]> spills = new ArrayList<>();
  private Context context;
  private Order order;
  private Encoder encoder;
  private RecordTable table;
  private Task.CombinerRunner<Object, Object> combiner;
  private Counter emitted;
  private int partitions;
  private long emittedBytes;

  @Override
  public void init(Context context) throws IOException, ClassNotFoundException {
    this.context = context;
    JobConf conf = context.getJobConf();
    partitions = conf.getNumReduceTasks();
    order = new Order(conf);
    encoder = new Encoder(conf);
    // Growing the table copies it, so it may take only a third of the heap.
    long room = Math.min(LARGEST_TABLE, Runtime.getRuntime().maxMemory() / 3);
    table = new RecordTable(order, partitions, (int) Math.min(room, Math.max(1, conf.getLong("mapreduce.task.io.sort.mb", 100)) << 20));
    emitted = counter(TaskCounter.MAP_OUTPUT_RECORDS);
    combiner = Task.CombinerRunner.create(conf, context.getMapTask().getTaskID(), counter(TaskCounter.COMBINE_INPUT_RECORDS),
        context.getReporter(), null);
  }

  private Counter counter(TaskCounter name) {
    return context.getReporter().getCounter(name);
  }

  /** Synchronized as Hadoop's is, because mappers with several threads rely on that. */
  @Override
  public synchronized void collect(Object key, Object value, int partition) throws IOException {
    if (partition < 0 || partition >= partitions) throw new IOException("Illegal partition for " + key + " (" + partition + ")");
    table.add(partition, encoder.encode(key, value));
    emitted.increment(1);
    emittedBytes += encoder.keyLength + encoder.valueLength;
    attempt.activity++;
    if (table.isFull()) spill();
  }

  private static File spillFile(int number) {
    return new File(Workspace.SCRATCH, "spill" + number);
  }

  private void spill() throws IOException {
    long[] offsets = new long[partitions + 1];
    Records[] sorted = table.sort();
    try (SegmentWriter writer = new SegmentWriter(Site.write(spillFile(spills.size()), false), order)) {
      for (int partition = 0; partition < partitions; partition++) {
        writer.writeAll(sorted[partition]);
        offsets[partition + 1] = writer.endSegment();
      }
    }
    spills.add(offsets);
    table.clear();
  }

  @Override
  public void flush() throws IOException, InterruptedException, ClassNotFoundException {
    // Hadoop flushes once more when a flush has failed.
    if (table == null) return;
    Records[] inMemory = table.sort();
    table = null;
    MessageDigest hash = Site.sha256();
    long offset = 0;
    Path file = new Path(attempt.order.get("segments"));
    try (SegmentWriter writer = new SegmentWriter(new DigestOutputStream(Site.create(file), hash), order)) {
      for (int partition = 0; partition < partitions; partition++) {
        Records merged = merge(partition, inMemory[partition]);
        if (combiner == null) writer.writeAll(merged);
        else combine(new Replay(merged, 0), writer);
        long end = writer.endSegment();
        attempt.result.add("segment", end - offset, StringUtils.byteToHexString(hash.digest()));
        offset = end;
      }
    }
    counter(TaskCounter.MAP_OUTPUT_BYTES).increment(emittedBytes);
    counter(TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES).increment(offset);
  }

  private Records merge(int partition, Records inMemory) throws IOException {
    List<Records> inputs = new ArrayList<>();
    for (long[] offsets : spills) {
      long start = offsets[partition];
      inputs.add(new Segment(order, Site.path(spillFile(inputs.size())), start, offsets[partition + 1] - start, null));
    }
    inputs.add(inMemory);
    return Merge.of(inputs, order, order::byRecord);
  }

  private void combine(Replay replay, SegmentWriter writer) throws IOException, InterruptedException, ClassNotFoundException {
    if (replay.isEmpty()) return;
    Counter combined = counter(TaskCounter.COMBINE_OUTPUT_RECORDS);
    combiner.combine(replay, (key, value) -> {
      synchronized (writer) {
        writer.write(encoder.encode(key, value));
        combined.increment(1);
      }
    });
    replay.close();
  }

  @Override
  public void close() {}
}
