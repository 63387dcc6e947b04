package pipe

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// An end is our side of a pipe. It stays out of Go's poller, which would wake a thread for each of the program's small writes.
type end struct {
	fd, capacity int
	// stop becomes readable once the program is gone.
	stop    int
	stopped bool
	// leftover bounds what is read after that, since a process that left the group may write for ever.
	leftover int
	// nap is how long to let the pipe fill or empty before the next system call.
	nap time.Duration
	// moved counts bytes, and waiting says that the next move is the program's.
	moved   atomic.Int64
	waiting atomic.Bool
	// movedAtNap is what moved was at the last nap.
	movedAtNap int64
}

const (
	widePipe = 1 << 20
	// Naps start after this many bytes, so that a small task never waits for one.
	napAfter    = 64 << 10
	shortestNap = 100 * time.Microsecond
	longestNap  = 8 * time.Millisecond
)

// open makes a pipe, keeps one side (0 to read, 1 to write) and returns the program's.
func (e *end) open(side, stop int, wide bool) (int, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return -1, err
	}
	e.fd, e.stop = fds[side], stop
	if wide {
		_, _ = unix.FcntlInt(uintptr(e.fd), unix.F_SETPIPE_SZ, widePipe) // Past the user's quota, a narrow pipe will do.
	}
	var err error
	e.capacity, err = unix.FcntlInt(uintptr(e.fd), unix.F_GETPIPE_SZ, 0)
	e.leftover = e.capacity
	return fds[1-side], errors.Join(err, unix.SetNonblock(e.fd, true))
}

// wait returns when the pipe is ready or the program is gone. It tunes its nap so that each wake-up moves a good part of a pipe.
func (e *end) wait(event int16) error {
	e.waiting.Store(true)
	defer e.waiting.Store(false)
	if moved := e.moved.Load(); moved > napAfter {
		switch batch := int(moved - e.movedAtNap); {
		case batch < e.capacity/8:
			e.nap = min(max(2*e.nap, shortestNap), longestNap)
		case batch > e.capacity/2:
			e.nap /= 2
		}
		e.movedAtNap = moved
	}
	fds := []unix.PollFd{{Fd: int32(e.stop), Events: unix.POLLIN}, {Fd: int32(e.fd)}}
	if e.nap >= shortestNap {
		nap := unix.NsecToTimespec(int64(e.nap))
		_, _ = unix.Ppoll(fds[:1], &nap, nil) // A nap cut short does no harm.
	}
	fds[1].Events = event
	if _, err := unix.Poll(fds, -1); err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	e.stopped = fds[0].Revents != 0
	return nil
}

func (e *end) Read(p []byte) (int, error) {
	for e.leftover > 0 {
		n, err := unix.Read(e.fd, p)
		empty := errors.Is(err, unix.EAGAIN)
		switch {
		case n > 0:
			if e.moved.Add(int64(n)); e.stopped {
				e.leftover -= n
			}
			return n, nil
		case err == nil, empty && e.stopped:
			e.leftover = 0
		case !empty:
			return 0, err
		default:
			if err := e.wait(unix.POLLIN); err != nil {
				return 0, err
			}
		}
	}
	e.waiting.Store(true)
	return 0, io.EOF
}

// write drops what is left once the program is gone.
func (e *end) write(p []byte) error {
	for len(p) > 0 && !e.stopped {
		n, err := unix.Write(e.fd, p)
		if err != nil && !errors.Is(err, unix.EAGAIN) {
			return err
		}
		if n > 0 {
			e.moved.Add(int64(n))
			p = p[n:]
		}
		if len(p) > 0 {
			if err := e.wait(unix.POLLOUT); err != nil {
				return err
			}
		}
	}
	return nil
}

func closeFD(fd *int) {
	if *fd >= 0 {
		_ = unix.Close(*fd)
		*fd = -1
	}
}
