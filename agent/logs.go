package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"godwit/internal/job"
	"godwit/internal/transfer"
	"godwit/internal/trust"
)

const (
	// Of a longer log, the first logHead bytes and the last logTail are kept.
	logHead = 1 << 20
	logTail = 64 << 10
	logLife = 7 * 24 * time.Hour
	// logPage is roughly the most that one reply carries.
	logPage = 4 << 20
)

// taskLogs keeps what tasks write to standard error, in a file for each attempt that writes any.
type taskLogs struct {
	dir, site string
}

func (l taskLogs) writer(id job.ID, attempt string) *logWriter {
	return &logWriter{path: filepath.Join(l.dir, string(id), attempt)}
}

func (l taskLogs) serve(_ context.Context, from trust.Member, request transfer.LogsRequest) ([]transfer.Log, error) {
	if !from.Operator {
		return nil, errors.New("only an operator may read logs")
	}
	if err := transfer.CheckNames(request.Job, request.Attempt); err != nil {
		return nil, err
	}
	dir := filepath.Join(l.dir, string(request.Job))
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var page []transfer.Log
	size := 0
	for _, file := range files {
		if size < logPage && file.Name() > request.After && (request.Attempt == "" || request.Attempt == file.Name()) {
			text, err := os.ReadFile(filepath.Join(dir, file.Name()))
			if err != nil {
				return nil, err
			}
			page, size = append(page, transfer.Log{Site: l.site, Attempt: file.Name(), Text: string(text)}), size+len(text)
		}
	}
	return page, err
}

func (l taskLogs) prune() error {
	jobs, err := os.ReadDir(l.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range jobs {
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > logLife {
			err = errors.Join(err, os.RemoveAll(filepath.Join(l.dir, entry.Name())))
		}
	}
	return err
}

// logWriter never fails: a task must not fail because its log could not be kept.
type logWriter struct {
	path    string
	mu      sync.Mutex
	file    *os.File
	written int64
	tail    []byte
}

func (w *logWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written == 0 && len(text) > 0 && os.MkdirAll(filepath.Dir(w.path), 0o700) == nil {
		w.file, _ = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	head := text[:min(int64(len(text)), max(0, logHead-w.written))]
	if len(head) > 0 {
		_, _ = w.file.Write(head)
	}
	w.written += int64(len(text))
	if w.tail = append(w.tail, text[len(head):]...); len(w.tail) > 2*logTail {
		w.tail = append(w.tail[:0], w.tail[len(w.tail)-logTail:]...)
	}
	return len(text), nil
}

func (w *logWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}
	tail := w.tail[max(0, len(w.tail)-logTail):]
	if skipped := w.written - logHead - int64(len(tail)); skipped > 0 {
		fmt.Fprintf(w.file, "\n[%d bytes left out]\n", skipped)
	}
	_, _ = w.file.Write(tail)
	_ = w.file.Close()
}
