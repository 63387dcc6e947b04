package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveScratch deletes a local folder in which tasks and archives may have made others read-only.
// What it still cannot remove goes when the agent next starts.
func RemoveScratch(folder string) {
	if err := os.RemoveAll(folder); !errors.Is(err, fs.ErrPermission) {
		return
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder)
}
