package hadoopctl_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func examplesJar(t testing.TB) string {
	for _, folder := range []string{"share/hadoop/mapreduce", "lib"} {
		if found, _ := filepath.Glob(filepath.Join(install(t).Home, folder, "hadoop-mapreduce-examples-*.jar")); len(found) > 0 {
			return found[0]
		}
	}
	t.Skip("this Hadoop has no examples jar")
	return ""
}

// prose has a few common words and many rare ones.
func prose(seed uint64, lines int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	words := rand.NewZipf(random, 1.05, 1, 200_000)
	var text strings.Builder
	for range lines {
		for range 1 + random.IntN(12) {
			fmt.Fprintf(&text, "w%xé ", words.Uint64())
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// parts reads a job's part files, in order and under their names.
func parts(t testing.TB, folder ...string) string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(append(folder, "part-*")...))
	if len(names) == 0 {
		t.Fatalf("%q has no parts", folder)
	}
	var all strings.Builder
	for _, name := range names {
		all.WriteString(filepath.Base(name) + ":\n" + readFile(t, name))
	}
	return all.String()
}

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}

func TestExamplesGivePlainHadoopsAnswers(t *testing.T) {
	var pairs strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&pairs, "%d %d\n", i*7919%1000-500, i*104729%5000-2500)
	}
	inputs := map[string]string{"text/a": prose(1, 110_000), "text/b b": prose(2, 3000), "text/empty": "", "pairs/a": pairs.String()}
	for _, example := range []struct {
		args []string
		// anyOrder is for a job whose lines follow the order of one key's values, which Hadoop leaves open.
		anyOrder bool
	}{
		{args: []string{"wordcount", "-Dmapreduce.job.reduces=3", "-Dmapreduce.input.fileinputformat.split.maxsize=3000000", "text", "out"}},
		{args: []string{"grep", "text", "out", "w1[0-9a-f]*"}, anyOrder: true},
		{args: []string{"secondarysort", "-Dmapreduce.job.reduces=2", "pairs", "out"}},
	} {
		t.Run(example.args[0], func(t *testing.T) {
			t.Parallel()
			s, plain, hosted := newSite(t), folderWith(t, inputs), folderWith(t, inputs)
			args := append([]string{examplesJar(t)}, example.args...)
			hadoop(t, s.install, plain, append([]string{"jar"}, args...)...)
			s.succeed(s.runTwice, hosted, args...)
			want, got := parts(t, plain, "out"), parts(t, hosted, "out")
			if example.anyOrder {
				want, got = sortedLines(want), sortedLines(got)
			}
			if got != want || len(got) < 1000 {
				t.Errorf("the output has %d bytes, and is not plain Hadoop's %d", len(got), len(want))
			}
		})
	}
}

func TestTeraSortGivesPlainHadoopsAnswer(t *testing.T) {
	t.Parallel()
	s, dir, jar := newSite(t), folderWith(t, nil), examplesJar(t)
	s.succeed(s.runOnce, dir, jar, "teragen", "60000", "rows")
	s.succeed(s.runTwice, dir, jar, "terasort", "-Dmapreduce.job.reduces=3", "rows", "sorted")
	s.succeed(s.runOnce, dir, jar, "teravalidate", "sorted", "report")
	if report := readFile(t, dir, "report/part-r-00000"); !strings.HasPrefix(report, "checksum\t") || strings.Count(report, "\n") != 1 {
		t.Errorf("teravalidate reports:\n%s", report)
	}
	hadoop(t, s.install, dir, "jar", jar, "terasort", "-Dmapreduce.job.reduces=3", "rows", "plain")
	if got := parts(t, dir, "sorted"); got != parts(t, dir, "plain") || len(got) < 6_000_000 {
		t.Errorf("the %d bytes of output are not plain Hadoop's", len(got))
	}
}

// Pi's reducer writes a SequenceFile straight into the output folder, and its driver reads that.
func TestPiGivesPlainHadoopsAnswer(t *testing.T) {
	t.Parallel()
	s, dir, jar := newSite(t), folderWith(t, nil), examplesJar(t)
	_, want, _ := strings.Cut(hadoop(t, s.install, dir, "jar", jar, "pi", "3", "1000"), "Estimated value")
	_, got, _ := strings.Cut(s.succeed(s.runTwice, dir, jar, "pi", "3", "1000"), "Estimated value")
	if got != want || !strings.Contains(got, "3.14") {
		t.Errorf("got %q, want %q", got, want)
	}
}
