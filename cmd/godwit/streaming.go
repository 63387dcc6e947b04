package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"godwit/internal/client"
	"godwit/internal/job"
	"godwit/internal/streaming"
)

func streamingCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "streaming [--faults N ...] -input PATH -output FOLDER [-mapper COMMAND ...]",
		Short:   "Run a job from the flags of `mapred streaming`",
		Long:    "Run a job from the flags of `mapred streaming`. Godwit's own flags go before them.\n\n" + streaming.Usage,
		Example: `  godwit streaming -input books -output counts -mapper "tr -s ' ' '\n'" -reducer "uniq -c"`,
	}
	launch := newLaunch(g, cmd)
	launch.allowDetach()
	takeHadoopArgs(cmd, func(args []string) error {
		options, err := streaming.ParseArgs(args)
		if errors.Is(err, streaming.ErrHelp) {
			return cmd.Help()
		}
		if err != nil {
			for _, arg := range args {
				if ownFlag(cmd, arg) != nil {
					return fmt.Errorf("%s is one of Godwit's flags, which go before Hadoop's; move it to the front", arg)
				}
			}
			return err
		}
		launch.detach = launch.detach || options.Background
		return launch.streaming(cmd.Context(), options, job.DefaultVerify())
	})
	return cmd
}

func (l *launch) streaming(ctx context.Context, options streaming.Options, verify job.Verify) error {
	o, err := l.begin(ctx, verify)
	if err != nil {
		return err
	}
	defer o.end()
	draft, err := o.prepare(ctx, options)
	if err != nil {
		return err
	}
	progress := newProgress()
	report, err := o.run(ctx, client.Submission{Draft: draft}, progress.show)
	progress.clear()
	if errors.Is(err, errLeftRunning) {
		if l.deliver(report, l.report); !l.json {
			fmt.Println(report.Job)
		}
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	return l.conclude(report, l.report)
}

func (o *outing) prepare(ctx context.Context, options streaming.Options) (job.Draft, error) {
	options.Output = o.cluster.Qualify(options.Output)
	for _, paths := range [][]string{options.Inputs, options.Files, options.Archives, options.LibJars} {
		for i := range paths {
			paths[i] = o.cluster.Qualify(paths[i])
		}
	}
	files := o.cluster.Files(ctx, o.connect)
	draft, err := streaming.Prepare(options, files)
	var needsJava *streaming.NeedsJava
	if err != nil && !errors.As(err, &needsJava) {
		return draft, err
	}
	if err := client.CheckOutput(files, draft.Output); err != nil {
		return draft, err
	}
	if draft.ID = client.NewJobID(); needsJava == nil {
		return draft, nil
	}
	session, err := o.connect()
	if err == nil {
		err = session.Admits(ctx, job.Java, o.verify)
	}
	if err != nil {
		return draft, fmt.Errorf("%s needs Java: %w", needsJava.What, err)
	}
	return draft, nil
}
