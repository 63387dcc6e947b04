// Package text cuts bytes into lines and fields, and converts them, by Hadoop's and Java's rules.
package text

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"godwit/internal/job"
)

// MaxLine is the most bytes in a line.
const MaxLine = 128 << 20

// ErrLongLine is the failure of a job that has a line over MaxLine.
var ErrLongLine = job.Failf("a line is longer than the limit of %d MiB", MaxLine>>20)

const windowSize = 256 << 10

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// Scanner reads lines. LF, CRLF and a lone CR each end one, and so does the end of the input.
type Scanner struct {
	// Delimiter, if set, is the only terminator.
	Delimiter []byte
	// Keep, if set, is a length past which the caller has no use for a line, so the start of a longer one may be dropped.
	Keep int

	from       io.Reader
	pooled     *[windowSize]byte
	window     []byte
	start, end int
	// cr is the position of the first CR from start, or else end. It is stale when less than start.
	cr int
	// searched is the number of bytes from start that hold no terminator.
	searched int
	// base is the offset in the input that start counts from.
	base int64
	err  error
}

// NewScanner returns a Scanner, which must be closed. Offset is the position of r in its file.
func NewScanner(r io.Reader, offset int64) *Scanner {
	pooled := windows.Get().(*[windowSize]byte)
	return &Scanner{from: r, pooled: pooled, window: pooled[:], base: offset}
}

// Close ends the life of every line returned.
func (s *Scanner) Close() { windows.Put(s.pooled) }

// Offset is the position of the next line.
func (s *Scanner) Offset() int64 { return s.base + int64(s.start) }

// Err says why Next returned false, unless the input simply ended.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Next returns a line without its terminator, valid until the next call.
func (s *Scanner) Next() ([]byte, bool) {
	if s.cr == s.end && s.Delimiter == nil {
		rest := s.window[s.start:s.end]
		if n := bytes.IndexByte(rest, '\n'); n >= 0 {
			s.start += n + 1
			return rest[:n], true
		}
	}
	return s.search()
}

func (s *Scanner) search() ([]byte, bool) {
	for s.searched = 0; ; s.fill() {
		end, terminator := s.findTerminator()
		switch {
		case terminator > 0:
		case s.err == nil:
			continue
		case errors.Is(s.err, io.EOF) && s.start < s.end:
			end = s.end
		default:
			return nil, false
		}
		line := s.window[s.start:end]
		s.start = end + terminator
		return line, true
	}
}

// findTerminator returns the position and size of the first one that is known to be whole.
func (s *Scanner) findTerminator() (at, size int) {
	from := s.start + s.searched
	if s.Delimiter != nil {
		if n := bytes.Index(s.window[from:s.end], s.Delimiter); n >= 0 {
			return from + n, len(s.Delimiter)
		}
		s.searched = max(0, s.end-s.start-len(s.Delimiter)+1)
		return 0, 0
	}
	if s.cr < from {
		s.cr = s.end
		if n := bytes.IndexByte(s.window[from:s.end], '\r'); n >= 0 {
			s.cr = from + n
		}
	}
	switch n := bytes.IndexByte(s.window[from:s.cr], '\n'); {
	case n >= 0:
		return from + n, 1
	case s.cr+1 < s.end && s.window[s.cr+1] == '\n':
		return s.cr, 2
	case s.cr+1 < s.end, s.cr < s.end && errors.Is(s.err, io.EOF):
		return s.cr, 1
	}
	s.searched = s.cr - s.start
	return 0, 0
}

func (s *Scanner) fill() {
	if s.Keep > 0 && s.searched > s.Keep {
		dropped := s.searched - s.Keep
		s.start, s.searched = s.start+dropped, s.Keep
	}
	rest := s.window[s.start:s.end]
	if len(rest) == len(s.window) {
		if len(rest) > MaxLine {
			s.err = ErrLongLine
			return
		}
		s.window = make([]byte, min(2*len(rest), MaxLine+2))
		copy(s.window, rest)
	} else if s.start > 0 {
		copy(s.window, rest)
	}
	s.base, s.start, s.cr = s.Offset(), 0, -1
	var n int
	n, s.err = s.from.Read(s.window[len(rest):min(len(s.window), len(rest)+windowSize)])
	s.end = len(rest) + n
}

// Block returns whole lines that each end in a plain LF at or before the offset last, if any are at hand. It never reads.
func (s *Scanner) Block(last int64) []byte {
	if s.cr != s.end || s.Delimiter != nil || last < s.Offset() {
		return nil
	}
	block := s.window[s.start:s.end]
	block = block[:min(int64(len(block))-1, last-s.Offset())+1]
	block = block[:bytes.LastIndexByte(block, '\n')+1]
	s.start += len(block)
	return block
}
