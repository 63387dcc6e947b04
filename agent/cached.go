package agent

import (
	"sync"
	"time"
)

// cached is a value that one caller at a time loads. An error is not kept, so the next caller tries again.
type cached[T any] struct {
	mu     sync.Mutex
	value  T
	loaded time.Time
}

// get loads the value if there is none, or if it is older than a life that is not zero.
func (c *cached[T]) get(life time.Duration, load func() (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded.IsZero() || (life > 0 && time.Since(c.loaded) > life) {
		value, err := load()
		if err != nil {
			return value, err
		}
		c.value, c.loaded = value, time.Now()
	}
	return c.value, nil
}

// peek returns what was loaded last.
func (c *cached[T]) peek() T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

func (c *cached[T]) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded = time.Time{}
}
