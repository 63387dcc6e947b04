package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Local is this machine's file system.
type Local struct{}

// Stat implements Source.
func (Local) Stat(path string) (Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	return Entry{Name: info.Name(), Folder: info.IsDir(), Size: info.Size(), Modified: info.ModTime().UTC()}, nil
}

// ReadDir implements Source. It leaves out links that lead nowhere, as Hadoop does.
func (l Local) ReadDir(path string) ([]Entry, error) {
	names, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		entry, err := l.Stat(filepath.Join(path, name.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Open implements Source. A pipe or device is refused, since it has no size to split and cannot be read twice.
func (Local) Open(path string) (Reader, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		return nil, fmt.Errorf("%s is not a regular file; copy its contents to one", path)
	}
	return os.Open(path)
}

// Create implements Volume.
func (l Local) Create(path string) (io.WriteCloser, error) {
	if err := l.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &syncedFile{file: file}, nil
}

// Rename implements Volume. On its own, rename(2) would replace a file or an empty folder.
func (Local) Rename(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return &fs.PathError{Op: "rename", Path: to, Err: fs.ErrExist}
	}
	if err := syncPath(from); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncPath(filepath.Dir(to))
}

// MkdirAll implements Volume.
func (Local) MkdirAll(path string) error { return os.MkdirAll(path, 0o777) }

// RemoveAll implements Volume.
func (Local) RemoveAll(path string) error { return os.RemoveAll(path) }

// writeBehind is how many bytes are written before the disk is set to work on them, so that little is left for the last sync.
const writeBehind = 4 << 20

type syncedFile struct {
	file             *os.File
	written, started int64
}

func (f *syncedFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.written += int64(n); f.written-f.started >= writeBehind {
		_ = unix.SyncFileRange(int(f.file.Fd()), f.started, f.written-f.started, unix.SYNC_FILE_RANGE_WRITE) // It is only a hint.
		f.started = f.written
	}
	return n, err
}

func (f *syncedFile) Close() error { return errors.Join(f.file.Sync(), f.file.Close()) }

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return (&syncedFile{file: file}).Close()
}
