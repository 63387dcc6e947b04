package streaming

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"godwit/internal/job"
	"godwit/internal/store"
	"godwit/internal/streaming/shipped"
)

// Engine runs Streaming tasks on this VM.
type Engine struct {
	store   store.Store
	scratch string

	mutex         sync.Mutex
	installations map[job.ID]*installation
}

var _ job.Engine = (*Engine)(nil)

// NewEngine returns an engine that keeps working directories and spills in the private folder scratch.
func NewEngine(s store.Store, scratch string) *Engine {
	return &Engine{store: s, scratch: scratch, installations: map[job.ID]*installation{}}
}

// Run implements job.Engine.
func (e *Engine) Run(ctx context.Context, run job.Run) (job.Output, error) {
	p, err := newPlan(run.Spec.Settings.Properties)
	if err != nil {
		return job.Output{}, &job.Failure{Reason: err.Error()}
	}
	if p.needsJava != nil {
		return job.Output{}, p.needsJava
	}
	if err := os.MkdirAll(e.scratch, 0o700); err != nil {
		return job.Output{}, err
	}
	p.sort.Scratch = e.scratch
	t := newTask(ctx, e, &run, p)
	defer t.close()
	output, err := t.execute()
	if ctx.Err() != nil {
		// Whatever went wrong then may have been our own doing.
		return job.Output{}, ctx.Err()
	}
	return output, err
}

// Forget implements job.Engine.
func (e *Engine) Forget(id job.ID) {
	e.mutex.Lock()
	installed := e.installations[id]
	delete(e.installations, id)
	e.mutex.Unlock()
	if installed != nil {
		store.RemoveScratch(installed.folder)
	}
}

// An installation is the copy of a job's shipped files that its tasks share.
type installation struct {
	turn   *semaphore.Weighted
	folder string
}

// sharedFiles installs a job's files for its first task. If that fails, the next one tries again.
func (e *Engine) sharedFiles(ctx context.Context, run *job.Run) (string, error) {
	e.mutex.Lock()
	installed := e.installations[run.Spec.Header.ID]
	if installed == nil {
		installed = &installation{turn: semaphore.NewWeighted(1)}
		e.installations[run.Spec.Header.ID] = installed
	}
	e.mutex.Unlock()
	err := installed.turn.Acquire(ctx, 1)
	if err != nil {
		return "", err
	}
	defer installed.turn.Release(1)
	if installed.folder == "" {
		installed.folder, err = e.install(ctx, run, e.scratch)
	}
	return installed.folder, err
}

func (e *Engine) install(ctx context.Context, run *job.Run, parent string) (string, error) {
	folder, err := makeFolder(parent, "shipped-")
	if err != nil {
		return "", err
	}
	if err := shipped.Install(ctx, e.store, run, folder); err != nil {
		store.RemoveScratch(folder)
		return "", err
	}
	return folder, nil
}

// makeFolder returns an absolute path, as a task's links and variables need.
func makeFolder(parent, prefix string) (string, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, prefix)
}
