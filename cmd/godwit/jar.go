package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"godwit/hadoopctl"
	"godwit/internal/client"
	"godwit/internal/job"
)

// firstOverriding is the lowest exit code that takes the place of a driver's own.
const firstOverriding exitCode = 10

func jarCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jar [--faults N ...] APP.jar [MAIN] ARGS",
		Short:   "Run a Java driver as `hadoop jar` does, and verify every job that it submits",
		Example: "  godwit jar hadoop-mapreduce-examples.jar wordcount books counts",
	}
	launch := newLaunch(g, cmd)
	takeHadoopArgs(cmd, func(args []string) error {
		if len(args) > 0 && slices.Contains([]string{"--help", "-help", "-h"}, args[0]) {
			return cmd.Help()
		}
		return launch.jar(cmd.Context(), hadoopctl.Driver{Args: args}, job.DefaultVerify())
	})
	return cmd
}

// drive is what a driver's jobs came to.
type drive struct {
	*outing

	mu      sync.Mutex
	reports []job.Report
	refusal error
}

func (l *launch) jar(ctx context.Context, driver hadoopctl.Driver, verify job.Verify) error {
	if l.detach {
		return errors.New("a jar's driver runs in this command, so it cannot be detached; leave --detach out")
	}
	o, err := l.begin(ctx, verify)
	if err != nil {
		return err
	}
	defer o.end()
	d, started := &drive{outing: o}, time.Now()
	driver.Install, driver.Stdin, driver.Stdout, driver.Stderr, driver.Submit = o.cluster.Hadoop(), os.Stdin, os.Stdout, os.Stderr, d.submit
	if l.json {
		driver.Stdout = os.Stderr
	}
	if err := driver.Check(); err != nil {
		return err
	}
	session, err := o.connect()
	if err == nil {
		err = session.Admits(ctx, job.Java, o.verify)
	}
	if err != nil {
		return err
	}
	code, err := hadoopctl.RunDriver(ctx, driver)
	if err != nil && ctx.Err() == nil {
		return err
	}
	if d.refusal != nil && len(d.reports) == 0 {
		return d.refusal
	}
	total := d.total(code, ctx.Err() != nil)
	total.Started, total.Seconds = started.UTC(), time.Since(started).Round(time.Millisecond).Seconds()
	l.deliver(total, l.report)
	switch {
	case total.State == job.Running:
		return ctx.Err()
	case exitCodes[total.State] >= firstOverriding || ctx.Err() != nil:
		return exitCodes[total.State]
	}
	return exitCode(code).orNil()
}

func (d *drive) submit(ctx context.Context, draft job.Draft, progress func(maps, reduces float64)) (hadoopctl.Finished, error) {
	report, err := d.run(ctx, client.Submission{Draft: draft, Driven: true}, func(report job.Report) {
		progress(report.Progress.Map, report.Progress.Reduce)
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && !errors.Is(err, errLeftRunning) {
		d.refusal = err
		return hadoopctl.Finished{}, err
	}
	d.reports = append(d.reports, report)
	say("%s", summary(report))
	if report.State != job.Succeeded {
		return hadoopctl.Finished{}, fmt.Errorf("the job is %s", report.State)
	}
	return hadoopctl.Finished{Counters: report.Counters, Stats: report.Stats}, nil
}

// driverReport is the sum of a driver's jobs, under the name of the one that decided its state.
type driverReport struct {
	job.Report
	Jobs []job.Report `json:"jobs"`
}

func (d *drive) total(code int, interrupted bool) driverReport {
	total := driverReport{d.unstarted(job.Draft{}), append([]job.Report{}, d.reports...)}
	total.State = job.Succeeded
	for _, report := range d.reports {
		if exitCodes[report.State] >= exitCodes[total.State] {
			total.Job, total.Name, total.Output, total.State, total.Error = report.Job, report.Name, report.Output, report.State, report.Error
		}
		total.Add(report)
	}
	switch {
	case total.State == job.Running || exitCodes[total.State] >= firstOverriding:
	case interrupted:
		total.State, total.Error = job.Cancelled, &job.Problem{Message: "the driver was stopped"}
	case code != 0 && total.State == job.Succeeded:
		total.State, total.Error = job.Failed, &job.Problem{Message: fmt.Sprint("the driver exited with status ", code)}
	}
	return total
}
