package hadoopctl

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// linger lets a worker outlast the wait between a job's phases. After it, the worker's memory goes back to the site.
	linger = 10 * time.Second
	// briefLinger applies while a task waits for another kind of worker, perhaps for this one's container.
	briefLinger = 500 * time.Millisecond
)

// request describes the worker that a task wants.
type request struct {
	shape shape
	// hosts hold the task's input.
	hosts []string
	fresh bool
}

type worker struct {
	*jvm
	host  string
	tasks int
	// rests counts the times that the worker has become idle.
	rests int
}

// crew is the workers of one job that have one shape.
type crew struct {
	start func(request) (*worker, error)

	idle              []*worker
	starting, waiting int
	// failures are starts that failed and that no waiting task has yet been told of.
	failures []error
}

// pool keeps workers warm between tasks. A task takes the first that suits it, whichever task caused it to start.
type pool struct {
	mu      sync.Mutex
	changed *sync.Cond
	waiting int
}

func newPool() *pool {
	p := &pool{}
	p.changed = sync.NewCond(&p.mu)
	return p
}

func (p *pool) take(ctx context.Context, c *crew, want request) (*worker, error) {
	defer context.AfterFunc(ctx, func() { p.update(func() {}) })()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting++
	c.waiting++
	defer func() {
		p.waiting--
		c.waiting--
		c.failures = c.failures[:min(len(c.failures), c.waiting)]
	}()
	for ; ctx.Err() == nil; p.changed.Wait() {
		if w := c.pick(want); w != nil {
			// Another task may have been counting on this worker.
			p.changed.Broadcast()
			return w, nil
		}
		if len(c.failures) > 0 {
			err := c.failures[0]
			c.failures = c.failures[1:]
			return nil, err
		}
		if c.starting < c.waiting {
			c.starting++
			go p.hire(c, want)
		}
	}
	return nil, context.Cause(ctx)
}

func (c *crew) pick(want request) *worker {
	c.idle = slices.DeleteFunc(c.idle, (*worker).isGone)
	best := -1
	for i, w := range c.idle {
		if (!want.fresh || w.tasks == 0) && (best < 0 || slices.Contains(want.hosts, w.host)) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	w := c.idle[best]
	c.idle = slices.Delete(c.idle, best, best+1)
	return w
}

func (p *pool) hire(c *crew, want request) {
	w, err := c.start(want)
	p.update(func() {
		c.starting--
		if err == nil {
			p.rest(c, w)
		} else if len(c.failures) < c.waiting {
			c.failures = append(c.failures, err)
		}
	})
}

func (p *pool) giveBack(c *crew, w *worker) { p.update(func() { p.rest(c, w) }) }

func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// rest is called with the lock held.
func (p *pool) rest(c *crew, w *worker) {
	c.idle = append(c.idle, w)
	w.rests++
	p.review(c, w, w.rests, time.Now())
}

// review ends the worker if it stays idle for too long.
func (p *pool) review(c *crew, w *worker, rests int, since time.Time) {
	time.AfterFunc(briefLinger, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		place := slices.Index(c.idle, w)
		switch {
		case place < 0 || w.rests != rests:
		case p.waiting == 0 && time.Since(since) < linger:
			p.review(c, w, rests, since)
		default:
			c.idle = slices.Delete(c.idle, place, place+1)
			w.cancel()
		}
	})
}
