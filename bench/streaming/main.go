// Streaming times `godwit streaming` on a throw-away cluster, start and stop included, beside Hadoop and the shell.
// It prints a Markdown table, and fails if Godwit's output is not Hadoop's.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"godwit/bench/rig"
)

var (
	size     = flag.Int64("size", 200, "megabytes of input")
	only     = flag.String("only", "", "run only the jobs whose names match this `regexp`")
	repeats  = flag.Int("repeats", 3, "runs of Godwit and of the shell, of which the median counts; Hadoop runs once")
	peers    = flag.String("peers", "local,yarn", "the Hadoop modes to run")
	bigSort  = flag.Int64("memory", 2000, "megabytes for the sort whose memory is measured; 0 leaves it out")
	clusterN = flag.String("cluster", "7", "the testbed's number for the YARN cluster")
)

type bench struct{ *rig.Rig }

func main() { rig.Main(func(r *rig.Rig) { bench{r}.run() }) }

func (b bench) run() {
	text, wanted := rig.NewText(), regexp.MustCompile(*only)
	fmt.Println("| Seconds | Godwit, verified | Godwit, `--faults 0` | Hadoop on YARN | Hadoop local mode | shell pipeline | the programs alone |")
	fmt.Println("|---|---|---|---|---|---|---|")
	for _, s := range shapes(text) {
		if wanted.MatchString(s.name) {
			rig.WriteFiles(b.Path("in"), s.files, cmp.Or(s.size, *size*1e6), s.suffix, s.line)
			fmt.Printf("| %s | %s |\n", s.name, strings.Join(b.row(s), " | "))
			rig.Must(os.RemoveAll(b.Path("in")))
		}
	}
	if *bigSort > 0 {
		rig.WriteFiles(b.Path("in"), 8, *bigSort*1e6, "", text.Line)
		sort := shape{mapper: "cat", reducer: "cat"}
		seconds, peak := b.PeakMemory(b.Command(nil, append([]string{b.Godwit, "streaming"}, sort.args()...)...))
		fmt.Printf("\nA verified sort of %d MB took %.1f s, and its largest process %d MB.\n", *bigSort, seconds, peak/1e6)
	}
}

func (b bench) row(s shape) []string {
	cells, answers := make([]string, 6), []string{}
	for column, faults := range []string{"1", "0"} {
		cells[column] = b.median(func() float64 {
			seconds, _ := b.Time(b.Command(nil, append([]string{b.Godwit, "streaming", "--faults", faults}, s.args()...)...))
			answers = append(answers, b.takeAnswer())
			return seconds
		})
	}
	if s.headline && strings.Contains(*peers, "yarn") {
		cells[2], answers = format(b.yarn(s)), append(answers, b.takeAnswer())
	}
	if strings.Contains(*peers, "local") {
		slots := fmt.Sprint(runtime.NumCPU())
		args := s.args("mapreduce.local.map.tasks.maximum="+slots, "mapreduce.local.reduce.tasks.maximum="+slots, "hadoop.tmp.dir="+b.Path("local"))
		seconds, _ := b.Time(b.Command([]string{"HADOOP_CONF_DIR="}, append([]string{b.Hadoop("mapred"), "streaming"}, args...)...))
		cells[3], answers = format(seconds), append(answers, b.takeAnswer())
	}
	if len(slices.Compact(answers)) > 1 {
		rig.Must(fmt.Errorf("%s: the outputs differ: %q", s.name, answers))
	}
	if s.headline && s.size == 0 {
		cells[4], cells[5] = b.shell(s)
	}
	return cells
}

func (b bench) median(measure func() float64) string {
	var times []float64
	for range *repeats {
		times = append(times, measure())
	}
	return format(rig.Median(times))
}

func format(seconds float64) string { return fmt.Sprintf("%.3g", seconds) }

// takeAnswer digests the output and deletes it. Lines are sorted, since Hadoop promises no order among a key's values.
func (b bench) takeAnswer() string {
	return b.Output(b.Command(nil, "bash", "-c", `set -eo pipefail; for part in out/part-*; do gzip -cdf $part | LC_ALL=C sort | sha256sum; done; rm -r out`))
}

// yarn starts a cluster for the one job, so that its daemons slow no other. Copying to and from HDFS is not timed.
func (b bench) yarn(s shape) float64 {
	env := []string{"HADOOP_CONF_DIR=" + b.Cluster(*clusterN, "")}
	defer b.StopCluster(*clusterN)
	b.Output(b.Command(env, b.Hadoop("hadoop"), "fs", "-mkdir", "-p", "."))
	b.Output(b.Command(env, b.Hadoop("hadoop"), "fs", "-put", "in", "in"))
	// An early reducer would take one of the two slots from the maps.
	args := s.args("mapreduce.job.reduce.slowstart.completedmaps=1")
	seconds, _ := b.Time(b.Command(env, append([]string{b.Hadoop("mapred"), "streaming"}, args...)...))
	b.Output(b.Command(env, b.Hadoop("hadoop"), "fs", "-get", "out", "out"))
	return seconds
}

// shell times the job as a pipeline, and then its two programs with no sorting, on all processors.
func (b bench) shell(s shape) (pipeline, alone string) {
	env := []string{"LC_ALL=C", "MAPPER=" + s.mapper, "REDUCER=" + s.reducer, fmt.Sprint("CPUS=", runtime.NumCPU())}
	timed := func(script string) string {
		return b.median(func() float64 {
			seconds, _ := b.Time(b.Command(env, "bash", "-eo", "pipefail", "-c", script))
			return seconds
		})
	}
	pipeline = timed(`cat in/* | eval "$MAPPER" | sort -S 1G | eval "$REDUCER" > piped`)
	b.Output(b.Command(env, "bash", "-eo", "pipefail", "-c", `cat in/* | eval "$MAPPER" | sort -S 1G > piped; split -n l/$CPUS piped sorted-`))
	alone = timed(`each() { xargs -P $CPUS -I {} sh -c "$1 < {} > /dev/null"; }; ls in/* | each "$MAPPER"; ls sorted-* | each "$REDUCER"`)
	b.Output(b.Command(nil, "sh", "-c", "rm piped sorted-*"))
	return pipeline, alone
}
