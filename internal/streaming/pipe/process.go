package pipe

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

// Process is a running program. One goroutine writes to it, calls Finish, and in any case calls Close.
type Process struct {
	command Command
	// ctx ends, and so kills the program, at the first thing that goes wrong.
	ctx   context.Context
	abort context.CancelCauseFunc

	stdin, stdout, stderr end
	// unread is the program's side of its input. Holding it open shows how much the program read, however it ends.
	unread  int
	stop    int
	offered int64

	readers sync.WaitGroup
	// gone closes when the program has been reaped, status is set, and its output is all read.
	gone   chan struct{}
	status unix.WaitStatus
}

// Start runs a command. Another goroutine gives its output to consume, which reads to the end or fails.
func Start(ctx context.Context, command Command, consume func(io.Reader) error) (*Process, error) {
	p := &Process{command: command, gone: make(chan struct{})}
	p.ctx, p.abort = context.WithCancelCause(ctx)
	p.stdin.fd, p.stdout.fd, p.stderr.fd = -1, -1, -1
	var failed [4]error
	var files [3]int
	p.stop, failed[3] = unix.Eventfd(0, unix.EFD_CLOEXEC)
	files[0], failed[0] = p.stdin.open(1, p.stop, true)
	files[1], failed[1] = p.stdout.open(0, p.stop, true)
	files[2], failed[2] = p.stderr.open(0, p.stop, false)
	p.unread = files[0]
	err := errors.Join(failed[:]...)
	if err == nil {
		started := make(chan error)
		go p.supervise(files, consume, started)
		err = <-started
	} else {
		close(p.gone)
	}
	closeFD(&files[1])
	closeFD(&files[2])
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Write feeds the program.
func (p *Process) Write(data []byte) (int, error) {
	p.offered += int64(len(data))
	if err := p.stdin.write(data); err != nil {
		return 0, err
	}
	if p.stdin.stopped {
		return len(data), p.outcome()
	}
	return len(data), context.Cause(p.ctx)
}

// Finish ends the program's input, and returns when it has exited and its output is consumed.
func (p *Process) Finish() error {
	closeFD(&p.stdin.fd)
	p.stdin.waiting.Store(true)
	return p.outcome()
}

// Close kills whatever still runs.
func (p *Process) Close() {
	p.abort(nil)
	<-p.gone
	for _, fd := range []*int{&p.stdin.fd, &p.stdout.fd, &p.stderr.fd, &p.unread, &p.stop} {
		closeFD(fd)
	}
}

// Hadoop feeds a program a buffer at a time and forgives a broken pipe only in the last, partial one.
// Judging by these sizes rather than by what our own pipe did keeps the result free of timing.
const (
	hadoopBuffer = 128 << 10
	hadoopPipe   = 64 << 10
)

// ErrKilled is not the job's failure: SIGKILL is how the kernel deals with a VM that is out of memory.
var ErrKilled = errors.New("the task's program was killed, perhaps for want of memory")

// outcome waits for the program's end, and judges it by the input offered so far.
func (p *Process) outcome() error {
	<-p.gone
	switch status := p.status; {
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	case status.Signaled() && status.Signal() == unix.SIGKILL:
		return ErrKilled
	case status.Signaled() && !p.command.AnyStatus:
		return p.command.failf("died of %s", unix.SignalName(status.Signal()))
	case status.ExitStatus() > 0 && !p.command.AnyStatus:
		return p.command.failf("exited with status %d", status.ExitStatus())
	case (p.offered-1)/hadoopBuffer*hadoopBuffer-p.consumed() > hadoopPipe:
		return p.command.failf("exited without reading all its input; end it with `cat >/dev/null` to skip the rest")
	}
	return nil
}

func (p *Process) consumed() int64 {
	inPipe, _ := unix.IoctlGetInt(p.unread, unix.TIOCINQ) // It cannot fail on an open pipe.
	return p.stdin.moved.Load() - int64(inPipe)
}
