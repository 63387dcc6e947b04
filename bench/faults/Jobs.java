import java.io.File;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.WordCount;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.TaskInputOutputContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.GenericOptionsParser;

/** Usage: Jobs words|hashes IN OUT. Task 0 of the phase fault.phase goes wrong in cloud b: always, or until fault.once exists. */
public class Jobs {
  private static final IntWritable ONE = new IntWritable(1);

  static void misbehave(TaskInputOutputContext<?, ?, Text, IntWritable> context, String phase) throws IOException, InterruptedException {
    Configuration conf = context.getConfiguration();
    if (phase.equals(conf.get("fault.phase")) && "b".equals(System.getenv("GODWIT_CLOUD")) && context.getTaskAttemptID().getTaskID().getId() == 0
        && (conf.get("fault.once") == null || new File(conf.get("fault.once")).createNewFile())) {
      context.write(new Text("forged"), ONE);
    }
  }

  /** Communication-bound: Apache's word count. */
  public static class Words extends WordCount.TokenizerMapper {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      misbehave(context, "map");
    }
  }

  /** Compute-bound: hashes each line many times over, and counts the last digests' first bytes. */
  public static class Hashes extends Mapper<Object, Text, Text, IntWritable> {
    private static final int ROUNDS = 32;
    private final Text bucket = new Text();
    private MessageDigest md5;

    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      misbehave(context, "map");
      try {
        md5 = MessageDigest.getInstance("MD5");
      } catch (NoSuchAlgorithmException e) {
        throw new IOException(e);
      }
    }

    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      byte[] digest = Arrays.copyOf(line.getBytes(), line.getLength());
      for (int i = 0; i < ROUNDS; i++) digest = md5.digest(digest);
      bucket.set(Integer.toHexString(digest[0] & 0xff));
      context.write(bucket, ONE);
    }
  }

  public static class Sums extends WordCount.IntSumReducer {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      misbehave(context, "reduce");
    }
  }

  public static void main(String[] all) throws Exception {
    GenericOptionsParser options = new GenericOptionsParser(all);
    String[] args = options.getRemainingArgs();
    Job job = Job.getInstance(options.getConfiguration(), args[0]);
    job.setJarByClass(Jobs.class);
    job.setMapperClass(args[0].equals("words") ? Words.class : Hashes.class);
    job.setCombinerClass(WordCount.IntSumReducer.class);
    job.setReducerClass(Sums.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
