package godwit.bridge;

import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.util.Progress;

/** Gives records to a combiner or reducer, each as many times as its count says. */
final class Replay implements RawKeyValueIterator {
  private final Records records;
  private final DataInputBuffer key = new DataInputBuffer(), value = new DataInputBuffer();
  private final Progress progress = new Progress();
  private final Attempt attempt = Attempt.current;
  private final float totalBytes;
  private long left, bytes;

  /** The size need only be rough: it scales the progress. */
  Replay(Records records, long size) {
    this.records = records;
    totalBytes = Math.max(1, size);
    advance();
  }

  boolean isEmpty() {
    return left == 0;
  }

  private boolean advance() {
    if (!records.next()) return false;
    left = records.count;
    key.reset(records.data, records.start, records.keyLength);
    value.reset(records.data, records.start + records.keyLength, records.valueLength);
    bytes += records.keyLength + records.valueLength;
    return true;
  }

  @Override
  public boolean next() {
    attempt.activity++;
    if (left == 0 && !advance()) return false;
    left--;
    return true;
  }

  @Override
  public DataInputBuffer getKey() {
    return key;
  }

  @Override
  public DataInputBuffer getValue() {
    return value;
  }

  @Override
  public Progress getProgress() {
    progress.set(Math.min(1, bytes / totalBytes));
    return progress;
  }

  /** Reads to the end even if the job's code stopped early, since that is where digests are checked. */
  @Override
  public void close() {
    while (records.next()) attempt.activity++;
  }
}
