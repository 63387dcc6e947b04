package trust

import (
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The files in which an operator's key is kept.
const (
	SecretFile = "operator.key"
	PublicFile = "operator.pub"
)

// OpenOperator reads the operator's key in dir, making one if there is none. Racing callers all get the same key.
func OpenOperator(dir string) (Key, error) {
	var key Key
	if err := createOnce(filepath.Join(dir, SecretFile), NewKey()); err != nil {
		return key, err
	}
	if err := ReadKey(filepath.Join(dir, SecretFile), &key); err != nil {
		return key, err
	}
	return key, createOnce(filepath.Join(dir, PublicFile), key.Public())
}

// ReadKey reads a file that holds a Key or a PublicKey.
func ReadKey(path string, key encoding.TextUnmarshaler) error {
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err == nil {
		err = key.UnmarshalText(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// createOnce links a finished file into place, so that it is never seen half written and never replaced.
func createOnce(path string, key encoding.TextMarshaler) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	text, err := key.MarshalText()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(text, '\n'))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
