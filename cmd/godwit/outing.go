package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"godwit/internal/client"
	"godwit/internal/job"
	"godwit/internal/ledger"
	"godwit/internal/quorum"
	"godwit/internal/transfer"
)

// cancelWait bounds how long Ctrl-C looks for a leader to tell.
const cancelWait = 10 * time.Second

// errLeftRunning means that the command is going, but its job is not.
var errLeftRunning = errors.New("the job was left running")

// outing is one command's use of a cluster, for one job or for all of a driver's.
type outing struct {
	*launch
	cluster *client.Cluster
	verify  job.Verify
	// connect is put off, so that a mistake in the job starts no cluster. session is nil until it has succeeded.
	connect func() (*client.Session, error)
	session *client.Session
}

func (l *launch) begin(ctx context.Context, verify job.Verify) (o *outing, err error) {
	o = &outing{launch: l}
	if o.verify, err = l.override(verify); err != nil {
		return nil, err
	}
	o.cluster, err = l.chooseCluster(ctx, o.verify.Across)
	o.connect = sync.OnceValues(func() (_ *client.Session, err error) {
		session, err := o.cluster.Connect(ctx)
		if err == nil {
			o.session = session
		}
		return o.session, err
	})
	return o, err
}

func (o *outing) end() {
	if o.session == nil {
		return
	}
	if err := o.session.Close(); err != nil {
		say("godwit: while closing the cluster: %v", err)
	}
}

// run sees a job to its end, which may be a bad one. An error means that it was refused, or left running.
func (o *outing) run(ctx context.Context, sub client.Submission, progress func(job.Report)) (job.Report, error) {
	report := o.unstarted(sub.Draft)
	session, err := o.connect()
	if sub.Verify = o.verify; err == nil {
		err = session.Submit(ctx, sub)
	}
	submitted := err == nil
	if submitted {
		say("Running job: %s (%s, %s)", sub.ID, count(report.Tasks.Maps, "map"), count(report.Tasks.Reduces, "reduce"))
		if o.detach {
			return report, errLeftRunning
		}
		err = follow(ctx, session, &report, progress)
	}
	kept := submitted && o.cluster.Lasting()
	if err != nil && ctx.Err() != nil {
		if errors.Is(context.Cause(ctx), signalled{syscall.SIGTERM}) && kept {
			say("The job goes on; `godwit wait %s` follows it to its end.", sub.ID)
			return report, errLeftRunning
		}
		err = o.cancel(context.WithoutCancel(ctx), &report)
	}
	if err != nil {
		if !client.Retryable(err) && (!submitted || errors.Is(err, transfer.ErrOutputTaken)) {
			return report, err
		}
		markUnavailable(&report, err, kept)
	}
	remember(context.WithoutCancel(ctx), o.session, report)
	return report, nil
}

func (o *outing) unstarted(draft job.Draft) job.Report {
	return job.NewReport(&job.Header{
		ID: draft.ID, Name: draft.Name, Output: draft.Output, Maps: len(draft.Layout.Splits), Reduces: draft.Reduces,
		Assurance: o.cluster.Assurance(o.verify),
	}, time.Now().UTC())
}

// follow keeps report up to date until the job ends.
func follow(ctx context.Context, session *client.Session, report *job.Report, progress func(job.Report)) error {
	last, err := session.Follow(ctx, report.Job, progress)
	if last.Job != "" {
		*report = last
	}
	return err
}

// cancel ends a job that may or may not have reached the ledger.
func (o *outing) cancel(ctx context.Context, report *job.Report) error {
	if o.session != nil {
		ctx, stop := context.WithTimeout(ctx, cancelWait)
		defer stop()
		cancelled, err := o.session.Cancel(ctx, report.Job)
		if err == nil {
			*report = cancelled
			return nil
		}
		if !errors.Is(err, ledger.ErrUnknownJob) && o.cluster.Lasting() {
			return fmt.Errorf("the job could not be cancelled: %w", quorum.ErrNoQuorum)
		}
	}
	report.State, report.Error = job.Cancelled, &job.Problem{Message: "the job was cancelled"}
	return nil
}

// markUnavailable reports a failure that is not the job's own, and after which the ledger may still have the job.
func markUnavailable(report *job.Report, cause error, kept bool) {
	report.State, report.Error = job.Unavailable, &job.Problem{Message: cause.Error(), Advice: "Run the job again once that is mended."}
	if kept {
		report.Error.Advice = fmt.Sprintf("The cluster keeps the job. Once that is mended, `godwit wait %[1]s` finishes it; `godwit cancel %[1]s` drops it.", report.Job)
	}
}

func remember(ctx context.Context, session *client.Session, report job.Report) {
	if session == nil || report.State == job.Unavailable {
		return
	}
	if err := session.Remember(ctx, report); err != nil {
		say("godwit: the job could not be added to the history: %v", err)
	}
}

// conclude tells of a job's end in every way that was asked for, and returns its exit code.
func (g *globals) conclude(report job.Report, file string) error {
	say("%s", fullSummary(report))
	g.deliver(report, file)
	return exitCodes[report.State].orNil()
}

// deliver only warns when it fails: the job has ended, and the exit code must say how.
func (g *globals) deliver(report any, file string) {
	if err := errors.Join(g.printJSON(report), writeReport(file, report)); err != nil {
		say("godwit: the report could not be written: %v", err)
	}
}
