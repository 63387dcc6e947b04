package agent

import (
	"sync"

	"godwit/internal/job"
)

// underway is how far the running tasks have come. It only feeds progress displays: no decision rests on it.
type underway struct {
	mu   sync.Mutex
	runs map[*job.Run]float64
}

// track gives a run its Progress callback, until done is called.
func (u *underway) track(run *job.Run) (done func()) {
	set := func(edit func()) {
		u.mu.Lock()
		defer u.mu.Unlock()
		edit()
	}
	set(func() { u.runs[run] = 0 })
	run.Progress = func(fraction float64) {
		set(func() {
			if _, running := u.runs[run]; running && fraction >= 0 {
				u.runs[run] = min(fraction, 1)
			}
		})
	}
	return func() { set(func() { delete(u.runs, run) }) }
}

// tasks adds up each job's fractions, in tasks. A run is only one of its task's replicas.
func (u *underway) tasks() map[job.ID]job.Progress {
	u.mu.Lock()
	defer u.mu.Unlock()
	sums := map[job.ID]job.Progress{}
	for run, fraction := range u.runs {
		header := &run.Spec.Header
		sum, share := sums[header.ID], fraction/float64(header.Verify.Faults+1)
		if run.Task.Phase == job.Map {
			sum.Map += share
		} else {
			sum.Reduce += share
		}
		sums[header.ID] = sum
	}
	return sums
}
