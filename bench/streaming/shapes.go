package main

import (
	"fmt"
	"math/rand/v2"

	"godwit/bench/rig"
)

const (
	splitWords = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	sumCounts  = `awk -F '\t' '$1 "" != w { if (NR > 1) print w "\t" n; w = $1 ""; n = 0 } { n += $2 } END { if (NR) print w "\t" n }'`
	keyFields  = "org.apache.hadoop.mapred.lib.KeyFieldBased"
)

// shape is a job and its input.
type shape struct {
	name            string
	mapper, reducer string
	// generic and more go before and after the other arguments.
	generic, more []string
	files         int
	// size is the input's bytes. It is -size if left out.
	size   int64
	suffix string
	line   func() string
	// headline shapes also run on YARN and in the shell.
	headline bool
}

func shapes(text *rig.Text) []shape {
	zipf := rand.NewZipf(text.Rand, 1.5, 1, 1e6)
	return []shape{
		{name: "word count", mapper: splitWords, reducer: sumCounts, files: 8, line: text.Line, headline: true},
		{name: "sort", mapper: "cat", reducer: "cat", files: 8, line: text.Line, headline: true},
		{name: "word count of 200 lines", mapper: splitWords, reducer: sumCounts, files: 1, size: 200 * 63, line: text.Line, headline: true},
		{name: "word count with a combiner", mapper: splitWords, reducer: sumCounts, more: []string{"-combiner", sumCounts}, files: 8, line: text.Line},
		{name: "sort, skewed keys", mapper: "cat", reducer: "cat", files: 8, line: func() string {
			return fmt.Sprintf("user%07d\t%s", zipf.Uint64(), text.Line())
		}},
		{name: "sort, 10 kB values", mapper: "cat", reducer: "cat", files: 8, line: func() string {
			return text.Phrase(3) + "\t" + text.Phrase(1800)
		}},
		{
			name: "secondary sort by key fields", mapper: "cat", reducer: "cat", files: 8,
			generic: []string{
				"-D", "stream.num.map.output.key.fields=2", "-D", "mapreduce.partition.keypartitioner.options=-k1,1",
				"-D", "mapreduce.job.output.key.comparator.class=" + keyFields + "Comparator",
				"-D", "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
			},
			more: []string{"-partitioner", keyFields + "Partitioner"},
			line: func() string { return fmt.Sprintf("%s\t%d\t%s", text.Phrase(1), text.IntN(1e6), text.Line()) },
		},
		{
			name: "sort, gzip in and out", mapper: "cat", reducer: "cat", files: 8, suffix: ".gz", line: text.Line,
			generic: []string{
				"-D", "mapreduce.output.fileoutputformat.compress=true",
				"-D", "mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec",
			},
		},
		{name: "word count of 2,000 files of 5 kB", mapper: splitWords, reducer: sumCounts, files: 2000, size: 10e6, line: text.Line},
	}
}

func (s shape) args(properties ...string) []string {
	var args []string
	for _, property := range properties {
		args = append(args, "-D", property)
	}
	args = append(append(args, s.generic...), "-input", "in", "-output", "out", "-mapper", s.mapper, "-reducer", s.reducer, "-numReduceTasks", "2")
	return append(args, s.more...)
}
