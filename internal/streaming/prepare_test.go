package streaming_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"godwit/internal/job"
	"godwit/internal/store"
	"godwit/internal/streaming"
)

func TestPropertiesAreStreamJobs(t *testing.T) {
	dir := files{"in": "a\n", "c.xml": `<configuration><property><name>mapreduce.job.name</name><value>weak</value></property></configuration>`}.write(t)
	draft, err := prepare(dir, "-conf", filepath.Join(dir, "c.xml"), "-D", "mapred.job.name=strong", "-Dmapred.reduce.tasks=5",
		"--mapper", `"ls ~ *.é"`, "-reducer", "Aggregate", "-numReduceTasks", "3", "-cmdenv", "A=1")
	require.NoError(t, err)
	require.Subset(t, draft.Properties, map[string]string{
		"stream.map.streamprocessor":                  "ls+%7E+*.%C3%A9",
		"mapred.mapper.class":                         "org.apache.hadoop.streaming.PipeMapper",
		"mapred.combiner.class":                       library + "aggregate.ValueAggregatorCombiner",
		"mapreduce.map.output.key.class":              "org.apache.hadoop.io.Text",
		"stream.addenvironment":                       "HADOOP_ROOT_LOGGER= A=1",
		"mapreduce.job.reduces":                       "3",
		"mapreduce.output.fileoutputformat.outputdir": "file:" + dir + "/out",
	})
	require.NotContains(t, draft.Properties, "mapred.reduce.tasks")
	require.Equal(t, []any{"strong", 3, dir + "/out", job.Streaming}, []any{draft.Name, draft.Reduces, draft.Output, draft.Runtime})
}

func TestRefusals(t *testing.T) {
	dir := files{"in": strings.Repeat("a\n", job.MaxMaps), "tree/sub/x": "", "other/x": "", "_hidden": "", "odd/\xff": ""}.write(t)
	for message, args := range map[string][]string{
		"move it before":         {"-mapper", "cat", "-Da=b"},
		"put quotes round":       {"-mapper", "grep", "a"},
		"no option -maper":       {"-maper", "cat"},
		"-mapper needs a value":  {"-mapper"},
		"from 0 to 20000":        {"-numReduceTasks", "20001"},
		"over 200000 maps":       {"-Dmapreduce.job.maps=1000000"},
		"give a whole number":    {"-Dio.sort.mb=lots"},
		"look for a loop":        {"-Da=${b}", "-Db=${a}"},
		"counting from 1":        {"-Dmapred.text.key.comparator.options=-kx", "-Dmapred.output.key.comparator.class=" + library + "KeyFieldBasedComparator"},
		"give its full name":     {"-partitioner", "KeyFieldBasedPartitioner"},
		"does not exist":         {"-input", "absent"},
		"is hidden":              {"-input", "_hidden"},
		"dir.recursive=true":     {"-input", "tree"},
		"open brace":             {"-input", "{a"},
		"would both be shipped":  {"-files", "tree/sub/x,other/x"},
		"give a plain file name": {"-files", "in#../x"},
		`\xff" is not valid`:     {"-input", "odd"},
		"value of a":             {"-Da=\xff"},
	} {
		_, err := prepare(dir, args...)
		require.ErrorContains(t, err, message)
	}
	_, err := streaming.ParseArgs([]string{"-info"})
	require.ErrorIs(t, err, streaming.ErrHelp)
}

func TestJobsThatNeedJava(t *testing.T) {
	dir := files{"in": "a\n", "lib.jar": "", "x.snappy": ""}.write(t)
	for _, args := range [][]string{
		{"-mapper", "com.example.Mapper"}, {"-libjars", "lib.jar"}, {"-partitioner", "no.such.Class", "-reducer", "NONE"}, {"-io", "typedbytes", "-mapper", "cat"},
		{"-inputformat", "SequenceFileAsTextInputFormat"}, {"-input", "x.snappy"},
	} {
		draft, err := prepare(dir, args...)
		require.ErrorAs(t, err, new(*streaming.NeedsJava), args)
		require.Equal(t, job.Java, draft.Runtime)
		require.NotEmpty(t, draft.Layout.Splits)
	}
	_, err := prepare(dir, "-mapper", "map.R")
	require.NoError(t, err)
}

// remote serves a local folder as hdfs://host:1, with blocks of four bytes.
type remote struct {
	store.Local
	dir string
}

func (r remote) path(uri string) string { return strings.Replace(uri, "hdfs://host:1", r.dir, 1) }

func (r remote) ReadDir(uri string) ([]store.Entry, error) { return r.Local.ReadDir(r.path(uri)) }

func (r remote) Stat(uri string) (store.Entry, error) {
	entry, err := r.Local.Stat(r.path(uri))
	entry.BlockSize = 4
	return entry, err
}

func TestRemoteFileNamedTwice(t *testing.T) {
	source := remote{dir: files{"d1/a": "123456\n"}.write(t)}
	draft, err := streaming.Prepare(streaming.Options{
		Inputs: []string{"hdfs://host:1/d1/a", "hdfs://host:1/{d,e}?/a"}, Output: "hdfs://host:1/out/",
	}, source)
	require.NoError(t, err)
	require.Equal(t, "hdfs://host:1/out", draft.Output)
	require.Len(t, draft.Layout.Inputs, 1)
	require.Equal(t, "hdfs://host:1/d1/a", draft.Layout.Inputs[0].Path)
	head, tail := job.Split{Ranges: []job.Range{{Length: 4}}}, job.Split{Ranges: []job.Range{{Start: 4, Length: 3}}}
	require.Equal(t, []job.Split{head, head, tail, tail}, draft.Layout.Splits)
}
