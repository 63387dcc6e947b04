import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.MultipleInputs;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Three chained jobs that use most of the new API. Their output and counters do not depend on the order of values. */
public class Features extends Configured implements Tool {
  enum Seen { WORDS, SKIPPED }

  public static class Words extends Mapper<Object, Text, Text, LongWritable> {
    private UnaryOperator<String> shout;
    private String skipped, suffix;
    private MultipleOutputs<Text, LongWritable> outputs;

    @Override
    @SuppressWarnings("unchecked")
    protected void setup(Context context) throws IOException {
      try {
        shout = (UnaryOperator<String>) context.getConfiguration().getClassByName("Shout").newInstance();
      } catch (ReflectiveOperationException e) {
        throw new IOException(e);
      }
      Path cached = new Path(context.getCacheFiles()[0].getPath());
      skipped = new BufferedReader(new InputStreamReader(cached.getFileSystem(new Configuration()).open(cached))).readLine();
      suffix = Files.readAllLines(Paths.get("unpacked/inner/suffix")).get(0) + Files.readAllLines(Paths.get("link")).get(0)
          + new String(context.getCredentials().getSecretKey(new Text("key")));
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void map(Object key, Text line, Context context) throws IOException, InterruptedException {
      for (String word : line.toString().split(" ")) {
        context.getCounter(word.equals(skipped) ? Seen.SKIPPED : Seen.WORDS).increment(1);
        if (word.equals(skipped)) outputs.write("skipped", new Text(word), new LongWritable(1));
        else context.write(new Text(shout.apply(word) + suffix), new LongWritable(1));
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }

  public static class Pairs extends Mapper<Text, Text, Text, LongWritable> {
    @Override
    protected void map(Text key, Text value, Context context) throws IOException, InterruptedException {
      context.getCounter("pairs, in all", "sum").increment(Long.parseLong(value.toString()));
      context.write(key, new LongWritable(Long.parseLong(value.toString())));
    }
  }

  public static class ByInitial extends Reducer<Text, LongWritable, Text, LongWritable> {
    private MultipleOutputs<Text, LongWritable> outputs;

    @Override
    protected void setup(Context context) {
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void reduce(Text key, Iterable<LongWritable> values, Context context) throws IOException, InterruptedException {
      for (LongWritable value : values) outputs.write(key, value, "initial/" + key.toString().charAt(0));
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }

  private Job newJob(String output) throws IOException {
    Job job = Job.getInstance(getConf());
    job.setJarByClass(Features.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileOutputFormat.setOutputPath(job, new Path(output));
    return job;
  }

  @Override
  public int run(String[] args) throws Exception {
    Job count = newJob("out/counts");
    count.getCredentials().addSecretKey(new Text("key"), "!".getBytes());
    MultipleInputs.addInputPath(count, new Path("text"), TextInputFormat.class, Words.class);
    MultipleInputs.addInputPath(count, new Path("pairs"), KeyValueTextInputFormat.class, Pairs.class);
    MultipleOutputs.addNamedOutput(count, "skipped", TextOutputFormat.class, Text.class, LongWritable.class);
    count.setCombinerClass(LongSumReducer.class);
    count.setReducerClass(LongSumReducer.class);
    count.setOutputFormatClass(SequenceFileOutputFormat.class);
    FileOutputFormat.setCompressOutput(count, true);
    SequenceFileOutputFormat.setOutputCompressionType(count, SequenceFile.CompressionType.BLOCK);
    if (!count.waitForCompletion(true)) return 1;
    System.out.println("words " + count.getCounters().findCounter(Seen.WORDS).getValue());
    System.out.println("sum " + count.getCounters().findCounter("pairs, in all", "sum").getValue());
    for (TaskCounter counter : new TaskCounter[] {TaskCounter.MAP_INPUT_RECORDS, TaskCounter.MAP_OUTPUT_RECORDS,
        TaskCounter.MAP_OUTPUT_BYTES, TaskCounter.REDUCE_INPUT_GROUPS, TaskCounter.REDUCE_OUTPUT_RECORDS}) {
      System.out.println(counter + " " + count.getCounters().findCounter(counter).getValue());
    }

    Job mapOnly = newJob("out/packed"), routed = newJob("out/routed");
    mapOnly.setNumReduceTasks(0);
    FileOutputFormat.setOutputCompressorClass(mapOnly, BZip2Codec.class);
    routed.setReducerClass(ByInitial.class);
    for (Job job : new Job[] {mapOnly, routed}) {
      job.setInputFormatClass(SequenceFileInputFormat.class);
      SequenceFileInputFormat.setInputPaths(job, "out/counts/part-*");
      job.submit();
      // Local mode cannot run two jobs with one cache at once.
      if (args.length == 0 && !job.waitForCompletion(false)) return 1;
    }
    return mapOnly.waitForCompletion(false) && routed.waitForCompletion(false) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Features(), args));
  }
}
