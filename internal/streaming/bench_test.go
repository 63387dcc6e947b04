package streaming_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"godwit/internal/codec"
)

// corpus makes text whose words follow Zipf's law.
type corpus struct {
	*rand.Rand
	zipf  *rand.Zipf
	words []string
}

func newCorpus() *corpus {
	c := &corpus{Rand: rand.New(rand.NewPCG(1, 2)), words: make([]string, 200_000)}
	c.zipf = rand.NewZipf(c.Rand, 1.1, 3, uint64(len(c.words)-1))
	for i := range c.words {
		word := make([]byte, 1+len(fmt.Sprint(i))+c.IntN(3))
		for j := range word {
			word[j] = "eeettaaooiinnsshrdlcumwfgypbvk"[c.IntN(30)]
		}
		c.words[i] = string(word)
	}
	return c
}

func (c *corpus) word() string { return c.words[c.zipf.Uint64()] }

func (c *corpus) sentence() string {
	words := make([]string, 5+c.IntN(11))
	for i := range words {
		words[i] = c.word()
	}
	return strings.Join(words, " ")
}

const (
	splitWords = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	sumCounts  = `awk -F '\t' '$1 != k { if (NR > 1) print k "\t" n; k = $1; n = 0 } { n += $2 } END { if (NR) print k "\t" n }'`
	library    = "org.apache.hadoop.mapred.lib."
)

// BenchmarkJob runs jobs of 200 MB. Its cpu-s/op is the engine's own time, without the user's programs.
func BenchmarkJob(b *testing.B) {
	sort := []string{"-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "2"}
	count := []string{"-mapper", splitWords, "-reducer", sumCounts, "-numReduceTasks", "2"}
	with := func(args []string, first ...string) []string { return append(first, args...) }
	for _, shape := range []struct {
		name, extension string
		files           int
		line            func(*corpus) string
		args            []string
	}{
		{name: "sort", line: (*corpus).sentence, args: sort},
		{name: "word-count", line: (*corpus).sentence, args: count},
		{name: "combiner", line: (*corpus).sentence, args: with(count, "-combiner", sumCounts)},
		{name: "map-only", line: (*corpus).sentence, args: with(sort, "-numReduceTasks", "0")},
		{name: "crlf", line: func(c *corpus) string { return c.sentence() + "\r" }, args: sort},
		{name: "spills", line: (*corpus).sentence, args: with(sort, "-Dmapreduce.task.io.sort.mb=4")},
		{name: "skewed", line: func(c *corpus) string { return c.words[c.IntN(40)/38] + "\t" + c.sentence() }, args: sort},
		{name: "long-values", line: func(c *corpus) string { return c.word() + "\t" + strings.Repeat(c.sentence(), 200) }, args: sort},
		{name: "long-prefixes", line: func(c *corpus) string { return strings.Repeat("/common/path", 8) + c.sentence() }, args: sort},
		{name: "gzip", extension: ".gz", line: (*corpus).sentence, args: with(sort, "-Dmapred.output.compress=true")},
		{name: "many-partitions", line: (*corpus).sentence, args: with(sort, "-numReduceTasks", "500")},
		{name: "small-files", files: 2000, line: (*corpus).sentence, args: sort},
		{
			name: "aggregate", line: func(c *corpus) string { return fmt.Sprintf("LongValueSum:%s\t%d", c.word(), c.IntN(1000)) },
			args: with(sort, "-reducer", "aggregate"),
		},
		{
			name: "key-fields", line: func(c *corpus) string { return fmt.Sprintf("%s\t%d\t%s", c.word(), c.IntN(1e6), c.sentence()) },
			args: with(sort, "-Dstream.num.map.output.key.fields=2", "-Dmapred.text.key.partitioner.options=-k1,1",
				"-Dmapred.output.key.comparator.class="+library+"KeyFieldBasedComparator", "-Dmapred.text.key.comparator.options=-k1,1 -k2,2nr",
				"-partitioner", library+"KeyFieldBasedPartitioner"),
		},
	} {
		b.Run(shape.name, func(b *testing.B) {
			dir, c, files := b.TempDir(), newCorpus(), max(shape.files, 8)
			for i := range files {
				var text bytes.Buffer
				for text.Len() < 200e6/files {
					text.WriteString(shape.line(c) + "\n")
				}
				writeInput(b, filepath.Join(dir, "in", fmt.Sprint(i, shape.extension)), text.Bytes())
			}
			measure(b, dir, shape.args)
		})
	}
}

func BenchmarkTinyJob(b *testing.B) {
	dir := b.TempDir()
	writeInput(b, filepath.Join(dir, "in"), bytes.Repeat([]byte("a line of text\n"), 200))
	measure(b, dir, []string{"-Dmapreduce.job.maps=1", "-mapper", "cat", "-reducer", "cat"})
}

func measure(b *testing.B, dir string, args []string) {
	site := newSite(b, dir, args...)
	start := cpuTime(b)
	for b.Loop() {
		_, err := site.RunJob(b.Context())
		require.NoError(b, err)
		require.NoError(b, site.Store.Remove("runs"))
	}
	b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// writeInput compresses as the file's name says.
func writeInput(t testing.TB, path string, data []byte) {
	if c := codec.ForFile(path); c != nil && c.NewWriter != nil {
		var packed bytes.Buffer
		w, err := c.NewWriter(&packed)
		require.NoError(t, err)
		_, err = io.Copy(w, bytes.NewReader(data))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		data = packed.Bytes()
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
}
