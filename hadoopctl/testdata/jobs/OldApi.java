import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Partitioner;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.lib.LongSumReducer;
import org.apache.hadoop.mapred.lib.MultithreadedMapRunner;
import org.apache.hadoop.mapred.lib.TokenCountMapper;

/** Counts words by their length, longest first, with the old API and mapper threads. It names no jar, and insists on local mode. */
public class OldApi {
  public static class ByLength extends WritableComparator {
    public ByLength() {
      super(Text.class, true);
    }

    @Override
    public int compare(WritableComparable a, WritableComparable b) {
      return ((Text) b).getLength() - ((Text) a).getLength();
    }
  }

  public static class ByLengthThenText extends ByLength {
    @Override
    public int compare(WritableComparable a, WritableComparable b) {
      int order = super.compare(a, b);
      return order != 0 ? order : ((Text) b).compareTo((Text) a);
    }
  }

  public static class OddOrEven extends MapReduceBase implements Partitioner<Text, LongWritable> {
    @Override
    public int getPartition(Text key, LongWritable value, int partitions) {
      return key.getLength() % partitions;
    }
  }

  public static class Total extends MapReduceBase implements Reducer<Text, LongWritable, Text, LongWritable> {
    @Override
    public void reduce(Text key, Iterator<LongWritable> values, OutputCollector<Text, LongWritable> out, Reporter reporter)
        throws IOException {
      long total = 0;
      while (values.hasNext()) total += values.next().get();
      reporter.incrCounter("lengths", "seen", 1);
      out.collect(key, new LongWritable(total));
    }
  }

  public static void main(String[] args) throws IOException {
    JobConf job = new JobConf();
    job.set("mapreduce.framework.name", "local");
    job.setMapperClass(TokenCountMapper.class);
    job.setMapRunnerClass(MultithreadedMapRunner.class);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(Total.class);
    job.setPartitionerClass(OddOrEven.class);
    job.setOutputKeyComparatorClass(ByLengthThenText.class);
    job.setOutputValueGroupingComparator(ByLength.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    job.setNumReduceTasks(2);
    FileInputFormat.setInputPaths(job, "text");
    FileOutputFormat.setOutputPath(job, new Path("out"));
    System.out.println(JobClient.runJob(job).getCounters().findCounter("lengths", "seen").getValue());
  }
}
