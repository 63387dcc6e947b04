package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"godwit/internal/config"
	"godwit/internal/job"
	"godwit/internal/streaming"
)

func runCommand(g *globals) *cobra.Command {
	var inputs []string
	var output string
	cmd := &cobra.Command{
		Use:     "run JOB.toml",
		Short:   "Run a job and wait for its verified output",
		Example: "  godwit run job.toml\n  godwit run job.toml --input 'logs/*.gz' --output today --faults 2",
		Args:    arguments(1, 1),
	}
	launch := newLaunch(g, cmd)
	cmd.Flags().StringArrayVar(&inputs, "input", nil, "read this `PATH` or glob, and not the file's input; may repeat")
	cmd.Flags().StringVar(&output, "output", "", "write to this `FOLDER`, and not to the file's output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := config.LoadJob(args[0])
		if err != nil {
			return err
		}
		options := streamingOptions(file)
		if len(inputs) > 0 {
			options.Inputs = nil
		}
		for _, input := range inputs {
			options.Inputs = append(options.Inputs, fromHere(input, globQuoter.Replace))
		}
		if output != "" {
			options.Output = fromHere(output, func(dir string) string { return dir })
		}
		if len(options.Inputs) == 0 || options.Output == "" {
			return fmt.Errorf(`%s needs input = ["..."] and output = "..." above its first table, or the flags --input and --output`, args[0])
		}
		return launch.streaming(cmd.Context(), options, file.Verify)
	}
	return cmd
}

var globQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// fromHere starts a flag's relative path at the current folder, where those in the file start at the file's.
func fromHere(path string, quote func(string) string) string {
	here, err := filepath.Abs(".")
	if err != nil || filepath.IsAbs(path) || strings.HasPrefix(path, "file:") || strings.Contains(path, "://") {
		return path
	}
	return quote(here) + "/" + path
}

func streamingOptions(file config.Job) streaming.Options {
	s := file.Streaming
	properties := map[string]string{}
	if file.Name != "" {
		properties["mapreduce.job.name"] = file.Name
	}
	maps.Copy(properties, file.Properties)
	return streaming.Options{
		Dir: file.Dir, Inputs: file.Input, Output: file.Output, Properties: properties,
		Mapper: s.Mapper, Combiner: s.Combiner, Reducer: s.Reducer, Reducers: s.Reducers,
		Partitioner: s.Partitioner, InputFormat: s.InputFormat, OutputFormat: s.OutputFormat,
		Files: s.Files, Archives: s.Archives, Env: s.Env,
	}
}

func streamingCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "streaming [--faults N ...] -input PATH -output FOLDER [-mapper COMMAND ...]",
		Short:   "Run a job from the flags of `mapred streaming`",
		Long:    "Run a job from the flags of `mapred streaming`. Godwit's own flags go before them.\n\n" + streaming.Usage,
		Example: `  godwit streaming -input books -output counts -mapper "tr -s ' ' '\n'" -reducer "uniq -c"`,

		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}
	launch := newLaunch(g, cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := parseLeadingFlags(cmd, args)
		if err != nil {
			return err
		}
		options, err := streaming.ParseArgs(args)
		if errors.Is(err, streaming.ErrHelp) {
			return cmd.Help()
		}
		if err != nil {
			return err
		}
		launch.detach = launch.detach || options.Background
		return launch.streaming(cmd.Context(), options, job.DefaultVerify())
	}
	return cmd
}

// parseLeadingFlags takes Godwit's flags from the front of args, and returns Hadoop's.
func parseLeadingFlags(cmd *cobra.Command, args []string) ([]string, error) {
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	end := 0
	for end < len(args) && strings.HasPrefix(args[end], "--") {
		name, _, joined := strings.Cut(args[end][2:], "=")
		flag := flags.Lookup(name)
		if flag == nil || name == "help" {
			break
		}
		if end++; !joined && flag.NoOptDefVal == "" {
			end = min(end+1, len(args))
		}
	}
	return args[end:], flags.Parse(args[:end])
}
