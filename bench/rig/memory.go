package rig

import (
	"os/exec"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// PeakMemory runs a command, and returns its seconds and the most resident bytes that any one of its processes had.
func (r *Rig) PeakMemory(command *exec.Cmd) (seconds float64, peak uint64) {
	done, highest := make(chan struct{}), make(chan uint64, 1)
	go func() {
		var peak uint64
		for {
			select {
			case <-done:
				highest <- peak
				return
			case <-time.After(100 * time.Millisecond):
			}
			// The kernel keeps each process's high-water mark, so sampling misses only its last moment.
			all, _ := procfs.AllProcs()
			for _, process := range all {
				if environment, _ := process.Environ(); slices.Contains(environment, r.marker()) {
					status, _ := process.NewStatus()
					peak = max(peak, status.VmHWM)
				}
			}
		}
	}()
	func() {
		defer close(done)
		seconds, _ = r.Time(command)
	}()
	return seconds, <-highest
}
