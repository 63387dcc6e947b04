package pipe

import (
	"bytes"
	"io"
	"strconv"
	"strings"

	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/streaming/text"
)

// Reports takes the standard error of a task's programs, one program at a time.
type Reports struct {
	Reporting
	// Log takes the lines that are not reports.
	Log io.Writer
	// Counters are those reported so far.
	Counters job.Counters

	names int
}

// Reporting is a job's rules for reports.
type Reporting struct {
	prefix              []byte
	groupSize, nameSize int
	maxGroups, maxNames int
}

// Only the end of a longer line is sure to be logged.
const longestLogLine = 1 << 20

// NewReporting takes the rules from c.
func NewReporting(c *conf.Conf) Reporting {
	// Hadoop's own counters for files, and for the shuffle, count against the limit.
	builtIn := 2
	if c.Int("mapreduce.job.reduces", 1) > 0 {
		builtIn += 6
	}
	return Reporting{
		prefix:    []byte(c.String("stream.stderr.reporter.prefix", "reporter:")),
		groupSize: max(1, c.Int("mapreduce.job.counters.group.name.max", 128)),
		nameSize:  max(1, c.Int("mapreduce.job.counters.counter.name.max", 64)),
		maxGroups: c.Int("mapreduce.job.counters.groups.max", 50),
		maxNames:  c.Int("mapreduce.job.counters.max", 120) - builtIn,
	}
}

func (r *Reports) read(stderr io.Reader) error {
	lines := text.NewScanner(stderr, 0)
	defer lines.Close()
	lines.Keep = longestLogLine
	var logged []byte
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		report, isReport := bytes.CutPrefix(line, r.prefix)
		if !isReport {
			logged = append(append(logged[:0], line...), '\n')
			_, _ = r.Log.Write(logged) // A run's Stderr never fails.
		} else if counter, isCounter := bytes.CutPrefix(report, []byte("counter:")); isCounter {
			if err := r.count(string(text.Valid(counter))); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// count ignores a malformed report.
func (r *Reports) count(report string) error {
	group, rest, _ := strings.Cut(strings.TrimRight(text.Trim(report), ","), ",")
	name, digits, _ := strings.Cut(rest, ",")
	if amount, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return r.add(shorten(group, r.groupSize), shorten(name, r.nameSize), amount)
	}
	return nil
}

// shorten cuts a name that is over the limit to one less than it, as Hadoop does.
func shorten(name string, limit int) string {
	if text.Truncate(name, limit) == name {
		return name
	}
	return text.Truncate(name, limit-1)
}

func (r *Reports) add(group, name string, amount int64) error {
	if _, known := r.Counters[group][name]; !known {
		r.names++
	}
	r.Counters.Add(group, name, amount)
	switch {
	case r.names > r.maxNames:
		return job.Failf("the task has over %d counters; raise mapreduce.job.counters.max", r.maxNames)
	case len(r.Counters) > r.maxGroups:
		return job.Failf("the task has over %d counter groups; raise mapreduce.job.counters.groups.max", r.maxGroups)
	}
	return nil
}
