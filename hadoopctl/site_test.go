package hadoopctl_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"godwit/hadoopctl"
	"godwit/internal/job"
	"godwit/internal/store"
)

// site plays the agent and the client around one engine.
type site struct {
	t       testing.TB
	install hadoopctl.Install
	store   store.Dir
	engine  job.Engine
	log     syncBuffer
	serial  atomic.Int32
	fetches atomic.Int32
}

func newSite(t testing.TB) *site { return newSiteWith(t, hadoopctl.EngineConfig{Install: install(t)}) }

func newSiteWith(t testing.TB, config hadoopctl.EngineConfig) *site {
	s := &site{t: t, install: config.Install, store: store.Dir(t.TempDir())}
	config.Store, config.Scratch = s.store, t.TempDir()
	engine, err := hadoopctl.NewEngine(config)
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	s.engine = engine
	return s
}

// stock hashes the draft's local files into the store. Files in HDFS have this site as their home.
func (s *site) stock(draft job.Draft) (*job.Spec, error) {
	header := job.Header{
		ID: cmp.Or(draft.ID, job.NewID(time.Now(), int(s.serial.Add(1)))), Runtime: draft.Runtime,
		Maps: len(draft.Layout.Splits), Reduces: draft.Reduces, Output: draft.Output,
	}
	spec := &job.Spec{Header: header, Settings: job.Settings{Properties: maps.Clone(draft.Properties)}, Layout: draft.Layout}
	for _, file := range spec.Layout.Files() {
		if strings.HasPrefix(file.Path, "hdfs:") {
			file.Home = "here"
			continue
		}
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		for file.Chunks = nil; len(data) > 0; data = data[min(len(data), job.ChunkSize):] {
			chunk := data[:min(len(data), job.ChunkSize)]
			file.Chunks = append(file.Chunks, job.Sum(chunk))
			if err := store.Put(s.store, "chunks/"+job.Sum(chunk).String(), bytes.NewReader(chunk)); err != nil {
				return nil, err
			}
		}
	}
	return spec, nil
}

func (s *site) newRun(spec *job.Spec, phase job.Phase, number int, mapped ...job.Output) job.Run {
	run := job.Run{
		Spec: spec, Task: job.Task{Phase: phase, Number: number}, Cloud: "near", Site: "here", Stderr: &s.log,
		Folder: fmt.Sprintf("runs/%d", s.serial.Add(1)),
		Chunk: func(_ context.Context, chunk job.Blob) (string, error) {
			s.fetches.Add(1)
			return "chunks/" + chunk.Digest.String(), nil
		},
	}
	for _, output := range mapped {
		run.Segments = append(run.Segments, output.Pieces[number])
	}
	return run
}

// runAll returns every map's output and then every reduce's.
func (s *site) runAll(ctx context.Context, spec *job.Spec) ([]job.Output, error) {
	defer s.engine.Forget(spec.Header.ID)
	var outputs []job.Output
	for i := range spec.Header.Tasks() {
		run := s.newRun(spec, job.Map, i)
		if maps := spec.Header.Maps; i >= maps {
			run = s.newRun(spec, job.Reduce, i-maps, outputs[:maps]...)
		}
		output, err := s.engine.Run(ctx, run)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run.Task, err)
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

func (s *site) read(piece job.Piece) ([]byte, error) {
	file, err := s.store.Open(piece.Key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(piece.Check(io.NewSectionReader(file, piece.Offset, piece.Size)))
}

func (s *site) publish(spec *job.Spec, outputs []job.Output) (finished hadoopctl.Finished, err error) {
	for _, output := range outputs {
		finished.Counters.Merge(output.Counters)
		finished.Stats.Merge(output.Stats)
		for _, piece := range output.Pieces {
			data, readErr := s.read(piece)
			if err = errors.Join(err, readErr); filepath.IsAbs(piece.Name) {
				err = errors.Join(err, writeFile(piece.Name, data))
			} else if piece.Name != "" {
				err = errors.Join(err, writeFile(filepath.Join(spec.Header.Output, piece.Name), data))
			}
		}
	}
	return finished, errors.Join(err, writeFile(filepath.Join(spec.Header.Output, "_SUCCESS"), nil))
}

// claims is what replicas must agree on.
func claims(outputs []job.Output) string {
	var text strings.Builder
	for task, output := range outputs {
		fmt.Fprintf(&text, "task %d: %v\n", task, output.Counters)
		for _, piece := range output.Pieces {
			fmt.Fprintf(&text, "  %q %d %s\n", piece.Name, piece.Size, piece.Digest)
		}
	}
	return text.String()
}

// runOnce is a Driver's Submit.
func (s *site) runOnce(ctx context.Context, draft job.Draft, _ func(maps, reduces float64)) (hadoopctl.Finished, error) {
	return s.replicate(ctx, draft, "100")
}

// runTwice is a Driver's Submit that fails unless runs with a small and a large sort buffer agree.
func (s *site) runTwice(ctx context.Context, draft job.Draft, _ func(maps, reduces float64)) (hadoopctl.Finished, error) {
	return s.replicate(ctx, draft, "1", "100")
}

func (s *site) replicate(ctx context.Context, draft job.Draft, sortBuffers ...string) (hadoopctl.Finished, error) {
	spec, err := s.stock(draft)
	if err != nil {
		return hadoopctl.Finished{}, err
	}
	spec.Settings.Properties["mapred.child.java.opts"] += " " + quickJVM
	var outputs []job.Output
	for _, size := range sortBuffers {
		earlier := outputs
		spec.Settings.Properties["mapreduce.task.io.sort.mb"] = size
		if outputs, err = s.runAll(ctx, spec); err != nil {
			return hadoopctl.Finished{}, err
		}
		if earlier != nil && claims(earlier) != claims(outputs) {
			s.t.Errorf("replicas disagree:\n%s\n%s", claims(earlier), claims(outputs))
		}
	}
	return s.publish(spec, outputs)
}

type submitter = func(context.Context, job.Draft, func(maps, reduces float64)) (hadoopctl.Finished, error)

// drive runs a driver in dir.
func (s *site) drive(submit submitter, dir string, args ...string) (code int, stdout, stderr string) {
	s.t.Helper()
	var out, log syncBuffer
	code, err := hadoopctl.RunDriver(s.t.Context(), hadoopctl.Driver{Install: s.install, Dir: dir, Args: args, Stdout: &out, Stderr: &log, Submit: submit})
	must(s.t, err)
	return code, out.String(), log.String()
}

// succeed returns the driver's standard output. Some drivers ignore their jobs' results, so those are checked as well.
func (s *site) succeed(submit submitter, dir string, args ...string) string {
	s.t.Helper()
	code, stdout, stderr := s.drive(submit, dir, args...)
	if code != 0 || strings.Contains(stderr, "failed with state") {
		s.t.Fatalf("%q exited with %d:\n%s%s\nThe tasks logged:\n%s", args, code, stdout, stderr, &s.log)
	}
	return stdout
}
