// Package streaming is Hadoop Streaming without Java: a front end that describes jobs as Hadoop would, and an engine that runs them.
package streaming

import "fmt"

// Options describe a Streaming job. Each is what the flag of a like name takes, and may be left empty.
type Options struct {
	// Dir is the absolute folder that relative paths start at. It defaults to the current one.
	Dir string
	// Inputs are each one path or pattern.
	Inputs []string
	Output string

	Mapper, Combiner, Reducer string
	Reducers                  *int

	Partitioner, InputFormat, OutputFormat, InputReader, IO string
	LazyOutput                                              bool

	// Files, Archives and LibJars are each one path or pattern, with an optional #name.
	Files, Archives, LibJars []string
	// Programs are shipped like Files, and a command may name one by its path here, as with -file.
	Programs []string

	// Env holds NAME=VALUE pairs.
	Env        []string
	Properties map[string]string
	// CapSplits applies split.maxsize to every format, as Hadoop does for any job but a Streaming one.
	CapSplits bool
	// Background asks the caller not to wait for the job.
	Background bool
}

// NeedsJava says that only Hadoop's own classes can run a job.
type NeedsJava struct {
	What string
}

func (n *NeedsJava) Error() string {
	return fmt.Sprintf("%s needs Java, which the embedded engine does not run", n.What)
}
