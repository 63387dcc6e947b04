// Package enginetest runs whole jobs on one engine, and holds the contract that every engine must meet.
package enginetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"godwit/internal/job"
	"godwit/internal/store"
)

// Site stands in for an agent: it gives an engine the tasks of one job.
type Site struct {
	Store  store.Store
	Engine job.Engine
	Spec   *job.Spec
	Log    Log

	attempts int
}

// Log is what tasks wrote to standard error.
type Log struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (l *Log) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(data)
}

func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}

// NewSite copies a draft's local files into the engine's store.
func NewSite(s store.Store, engine job.Engine, draft job.Draft) (*Site, error) {
	header := job.Header{ID: job.NewID(time.Now(), 1), Runtime: draft.Runtime, Maps: len(draft.Layout.Splits), Reduces: draft.Reduces, Output: draft.Output}
	spec := &job.Spec{Header: header, Settings: job.Settings{Properties: draft.Properties}, Layout: draft.Layout}
	for _, file := range spec.Layout.Files() {
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		file.Chunks = nil
		for chunk := range slices.Chunk(data, job.ChunkSize) {
			digest := job.Sum(chunk)
			file.Chunks = append(file.Chunks, digest)
			if err := store.Put(s, chunkKey(digest), bytes.NewReader(chunk)); err != nil {
				return nil, err
			}
		}
	}
	return &Site{Store: s, Engine: engine, Spec: spec}, nil
}

func chunkKey(digest job.Digest) string { return "chunks/" + digest.String() }

// NewRun describes a new attempt at a task. A reduce needs the maps' outputs.
func (s *Site) NewRun(task job.Task, maps []job.Output) job.Run {
	s.attempts++
	run := job.Run{
		Spec: s.Spec, Task: task, Cloud: "cloud", Site: "site", Folder: fmt.Sprintf("runs/%d", s.attempts), Stderr: &s.Log,
		Chunk: func(_ context.Context, chunk job.Blob) (string, error) { return chunkKey(chunk.Digest), nil },
	}
	for _, output := range maps {
		run.Segments = append(run.Segments, output.Pieces[task.Number])
	}
	return run
}

// RunPhase runs a phase's tasks one after another.
func (s *Site) RunPhase(ctx context.Context, phase job.Phase, maps []job.Output) ([]job.Output, error) {
	outputs := make([]job.Output, s.Spec.Header.Count(phase))
	for i := range outputs {
		var err error
		if outputs[i], err = s.Engine.Run(ctx, s.NewRun(job.Task{Phase: phase, Number: i}, maps)); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// RunJob runs every task, and returns the output files and the sums of the counters.
func (s *Site) RunJob(ctx context.Context) (sum job.Output, err error) {
	defer s.Engine.Forget(s.Spec.Header.ID)
	var outputs []job.Output
	for _, phase := range []job.Phase{job.Map, job.Reduce} {
		if phase == job.Reduce && s.Spec.Header.Reduces == 0 {
			break
		}
		if outputs, err = s.RunPhase(ctx, phase, outputs); err != nil {
			return job.Output{}, err
		}
		for _, output := range outputs {
			sum.Counters.Merge(output.Counters)
			sum.Stats.Merge(output.Stats)
		}
	}
	for _, output := range outputs {
		sum.Pieces = append(sum.Pieces, output.Pieces...)
	}
	return sum, nil
}

// Read returns a piece's bytes, if they match its digest.
func (s *Site) Read(piece job.Piece) ([]byte, error) {
	r, err := s.Store.Open(piece.Key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(piece.Check(io.NewSectionReader(r, piece.Offset, piece.Size)))
}
