package store

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
)

// Within is a store in a folder of a volume, which several agents may share.
type Within struct {
	Volume Volume
	Root   string
}

// Create implements Store.
func (w Within) Create(key string) (Writer, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	partial := w.URI(path.Join(path.Dir(key), partialPrefix+rand.Text()))
	file, err := w.Volume.Create(partial)
	if err != nil {
		return nil, err
	}
	return &volumeWriter{Writer: file, open: file, volume: w.Volume, partial: partial, final: w.URI(key)}, nil
}

// Open implements Store.
func (w Within) Open(key string) (Reader, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	return w.Volume.Open(w.URI(key))
}

// List implements Store.
func (w Within) List(prefix string) ([]string, error) {
	if err := checkKey(prefix); err != nil {
		return nil, err
	}
	entries, err := w.Volume.ReadDir(w.URI(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.Name[0] != '.' {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

// Remove implements Store.
func (w Within) Remove(prefix string) error {
	if err := checkKey(prefix); err != nil {
		return err
	}
	return w.Volume.RemoveAll(w.URI(prefix))
}

// URI implements Store.
func (w Within) URI(key string) string { return w.Root + "/" + key }

type volumeWriter struct {
	io.Writer
	// open is nil once the file has been closed, and partial is empty once it has been renamed.
	open           io.Closer
	volume         Volume
	partial, final string
}

func (w *volumeWriter) Commit() error {
	err := w.open.Close()
	if w.open = nil; err != nil {
		return err
	}
	// Another agent that stored the same key first may have readers, which replacing it would break.
	if err = w.volume.Rename(w.partial, w.final); errors.Is(err, fs.ErrExist) {
		err = w.volume.RemoveAll(w.partial)
	}
	if err == nil {
		w.partial = ""
	}
	return err
}

func (w *volumeWriter) Discard() {
	if w.open != nil {
		_ = w.open.Close()
	}
	if w.partial != "" {
		_ = w.volume.RemoveAll(w.partial)
	}
}
