package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"godwit/internal/client"
	"godwit/internal/job"
	"godwit/internal/ledger"
	"godwit/internal/quorum"
	"godwit/internal/store"
	"godwit/internal/streaming"
)

// cancelWait bounds how long Ctrl-C looks for a leader to tell.
const cancelWait = 10 * time.Second

// launch is what the commands that run a job share.
type launch struct {
	*globals
	flags  *pflag.FlagSet
	verify job.Verify
	report string
	detach bool
}

func newLaunch(g *globals, cmd *cobra.Command) *launch {
	l, defaults := &launch{globals: g, flags: cmd.Flags()}, job.DefaultVerify()
	l.flags.IntVar(&l.verify.Faults, "faults", defaults.Faults, "how many clouds may misbehave; 0 turns replication off")
	l.flags.StringVar((*string)(&l.verify.Across), "across", string(defaults.Across), "where replicas run: in different clouds, or on different vms")
	l.flags.StringVar((*string)(&l.verify.Granularity), "granularity", string(defaults.Granularity), "what is compared: each task, or the job's output")
	l.flags.StringVar(&l.report, "report", "", "write the job's report to this `FILE`, as JSON")
	l.flags.BoolVar(&l.detach, "detach", false, "print the job's id and return; godwit wait then publishes its output")
	return l
}

// override applies the flags that were given, and checks the rest of them.
func (l *launch) override(verify job.Verify) (job.Verify, error) {
	if l.flags.Changed("faults") {
		verify.Faults = l.verify.Faults
	}
	if l.flags.Changed("across") {
		verify.Across = job.Across(strings.ToLower(string(l.verify.Across)))
	}
	if l.flags.Changed("granularity") {
		verify.Granularity = job.Granularity(strings.ToLower(string(l.verify.Granularity)))
	}
	return verify, errors.Join(verify.Validate(), checkReportFile(l.report))
}

func checkReportFile(path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	} else if err != nil {
		err = unix.Access(filepath.Dir(path)+"/.", unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("the report cannot be written to %s (%w); choose another file", path, err)
	}
	return nil
}

// chooseCluster names the lasting cluster, or else describes a throw-away one.
func (l *launch) chooseCluster(ctx context.Context, across job.Across) (*client.Cluster, error) {
	cluster, err := l.openCluster(ctx)
	switch {
	case err == nil:
		say("Cluster: %s (%s)", cluster.Config.Name, cluster.Config.Path)
		return cluster, nil
	case !errors.Is(err, errNoCluster):
		return nil, err
	case l.detach:
		return nil, fmt.Errorf("--detach needs a cluster that outlasts this command, and %w", err)
	}
	home, err := client.FindHome()
	if err != nil {
		return nil, err
	}
	say("Cluster: throw-away (sites a, b and c, all on this machine)")
	return home.ThrowAway(across)
}

func (l *launch) streaming(ctx context.Context, options streaming.Options, verify job.Verify) error {
	verify, err := l.override(verify)
	if err != nil {
		return err
	}
	cluster, err := l.chooseCluster(ctx, verify.Across)
	if err != nil {
		return err
	}
	draft, err := streaming.Prepare(options, store.Local{})
	if err != nil {
		return err
	}
	if err := client.CheckOutput(draft.Output); err != nil {
		return err
	}
	draft.ID = client.NewJobID()
	report := job.NewReport(&job.Header{
		ID: draft.ID, Name: draft.Name, Output: draft.Output, Maps: len(draft.Layout.Splits), Reduces: draft.Reduces, Assurance: cluster.Assurance(verify),
	}, time.Now().UTC())
	session, err := cluster.Connect(ctx)
	if err == nil {
		defer closeSession(session)
		err = session.Submit(ctx, client.Submission{Draft: draft, Verify: verify})
	}
	submitted := err == nil
	if submitted {
		say("Running job: %s (%s, %s)", draft.ID, count(report.Tasks.Maps, "map"), count(report.Tasks.Reduces, "reduce"))
		if l.detach {
			return l.detached(report)
		}
		err = follow(ctx, session, &report)
	}
	var stopped signalled
	if err != nil && errors.As(context.Cause(ctx), &stopped) {
		if stopped.Signal == syscall.SIGTERM && cluster.Lasting() && submitted {
			say("The job goes on; `godwit wait %s` publishes its output.", draft.ID)
			return errors.Join(l.detached(report), stopped)
		}
		err = cancel(context.WithoutCancel(ctx), session, &report)
	}
	if err != nil {
		if !client.Retryable(err) && (!submitted || errors.Is(err, client.ErrOutputTaken)) {
			return err
		}
		markUnavailable(&report, err, submitted && cluster.Lasting())
	}
	return l.conclude(context.WithoutCancel(ctx), session, report, l.report)
}

func closeSession(session *client.Session) {
	if err := session.Close(); err != nil {
		say("godwit: while closing the cluster: %v", err)
	}
}

func (l *launch) detached(report job.Report) error {
	if !l.json {
		fmt.Println(report.Job)
	}
	return errors.Join(l.printJSON(report), writeReport(l.report, report))
}

// follow keeps report up to date until the job ends, and shows its progress.
func follow(ctx context.Context, session *client.Session, report *job.Report) error {
	progress := newProgress()
	defer progress.clear()
	last, err := session.Follow(ctx, report.Job, progress.show)
	if last.Job != "" {
		*report = last
	}
	return err
}

// cancel ends a job that may or may not have reached the ledger.
func cancel(ctx context.Context, session *client.Session, report *job.Report) error {
	if session != nil {
		ctx, stop := context.WithTimeout(ctx, cancelWait)
		defer stop()
		cancelled, err := session.Cancel(ctx, report.Job)
		if err == nil {
			*report = cancelled
			return nil
		}
		if !errors.Is(err, ledger.ErrUnknownJob) && session.Lasting() {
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

// conclude tells of a job's end in every way that was asked for, and returns its exit code.
func (g *globals) conclude(ctx context.Context, session *client.Session, report job.Report, file string) error {
	if session != nil && report.State != job.Unavailable {
		if err := session.Remember(ctx, report); err != nil {
			say("godwit: the job could not be added to the history: %v", err)
		}
	}
	say("%s", summary(report))
	if err := errors.Join(g.printJSON(report), writeReport(file, report)); err != nil {
		say("godwit: the report could not be written: %v", err)
	}
	if code := exitCodes[report.State]; code != 0 {
		return code
	}
	return nil
}
