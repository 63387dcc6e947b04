package job

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
)

// Digest is a SHA-256.
type Digest [sha256.Size]byte

// Sum hashes data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements encoding.TextMarshaler.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("a digest has %d hex digits, not %d", hex.EncodedLen(len(d)), len(text))
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Blob names bytes by their content.
type Blob struct {
	Digest Digest `json:"sha256"`
	Size   int64  `json:"size"`
}

// BlobOf describes data.
func BlobOf(data []byte) Blob { return Blob{Sum(data), int64(len(data))} }

// Hasher is a writer that describes what was written to it.
type Hasher struct {
	hash hash.Hash
	size int64
}

// NewHasher returns a Hasher that has seen nothing.
func NewHasher() *Hasher { return &Hasher{hash: sha256.New()} }

func (h *Hasher) Write(data []byte) (int, error) {
	h.size += int64(len(data))
	return h.hash.Write(data)
}

// Blob describes the bytes written so far.
func (h *Hasher) Blob() Blob { return Blob{Digest(h.hash.Sum(nil)), h.size} }

// ErrMismatch means that bytes were not the ones that their digest names.
var ErrMismatch = errors.New("the bytes do not match their digest")

// Check reads the blob's bytes from r. Its reader ends with ErrMismatch instead of io.EOF if they were other bytes.
func (b Blob) Check(r io.Reader) io.Reader {
	return &checked{io.LimitReader(r, b.Size), NewHasher(), b}
}

type checked struct {
	from io.Reader
	seen *Hasher
	want Blob
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	_, _ = c.seen.Write(p[:n]) // A hash never fails.
	if err == io.EOF && c.seen.Blob() != c.want {
		err = ErrMismatch
	}
	return n, err
}
