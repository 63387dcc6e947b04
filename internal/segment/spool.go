package segment

import (
	"io"
	"os"
)

// A spool is a temporary file of segments. However many it holds, it takes one descriptor.
type spool struct {
	file   *os.File
	writer *Writer
	size   int64
}

// write appends what fill emits, and returns the segment unless it is empty.
func (s *spool) write(config Config, fill func(Emit) error) ([]Source, error) {
	if s.file == nil {
		file, err := config.tempFile()
		if err != nil {
			return nil, err
		}
		s.file, s.writer = file, NewWriter(s)
	}
	start := s.size
	if err := fill(s.writer.Add); err != nil {
		return nil, err
	}
	if err := s.writer.End(); err != nil || s.size == start {
		return nil, err
	}
	file, size := s.file, s.size-start
	return []Source{func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, start, size)), nil }}, nil
}

func (s *spool) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
