package godwit.bridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;

/** Feeds a reducer from the segments in the site's store. */
public final class Shuffle implements ShuffleConsumerPlugin<Object, Object> {
  private Context<Object, Object> context;
  private Replay replay;

  @Override
  public void init(Context<Object, Object> context) {
    this.context = context;
  }

  @Override
  public RawKeyValueIterator run() throws IOException {
    Order order = new Order(context.getJobConf());
    List<Records> segments = new ArrayList<>();
    long total = 0;
    for (String[] segment : Attempt.current.order.all("segment")) {
      long size = Long.parseLong(segment[2]);
      if (size > 0) segments.add(new Segment(order, new Path(segment[0]), Long.parseLong(segment[1]), size, segment[3]));
      context.getShuffledMapsCounter().increment(1);
      total += size;
    }
    context.getReduceShuffleBytes().increment(total);
    replay = new Replay(Merge.of(segments, order, order::byKey), total);
    context.getCopyPhase().complete();
    return replay;
  }

  @Override
  public void close() {
    replay.close();
  }
}
