package input

import (
	"bufio"
	"errors"
	"io"
	"math"

	"godwit/internal/codec"
	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/segment"
	"godwit/internal/streaming/text"
)

func xmlMark(c *conf.Conf, which string) []byte {
	name := "stream.recordreader." + which
	mark := c.String(name, "")
	if mark == "" {
		c.Reject(name, "write -inputreader StreamXmlRecordReader,begin=TEXT,end=TEXT")
	}
	return []byte(mark)
}

// readXML emits each stretch from the begin mark to the end mark that starts in the range.
// Like Hadoop's reader, it does not decompress.
func (r *Reader) readXML(source *codec.Source, span job.Range, emit segment.Emit) (records int64, err error) {
	m := markFinder{from: bufio.NewReaderSize(source.From(span.Start), 64<<10), offset: span.Start}
	lastEnd := span.Start + span.Length + int64(len(r.begin)) - 1
	for m.pass(r.begin, lastEnd, false) {
		// Hadoop seeks the end mark from the record's first byte.
		m.record, m.matched = m.record[:0], 0
		closed := false
		for i := 0; i < len(r.begin) && !closed; i++ {
			m.record, closed = append(m.record, r.begin[i]), m.step(r.end, r.begin[i])
		}
		if !closed && !m.pass(r.end, math.MaxInt64, true) {
			break
		}
		records++
		if err := emit(m.record, nil, 1); err != nil {
			return records, err
		}
	}
	if errors.Is(m.err, io.EOF) {
		m.err = nil
	}
	return records, source.Blame(m.err)
}

type markFinder struct {
	from    *bufio.Reader
	offset  int64
	matched int
	record  []byte
	err     error
}

// pass reads through the next mark, unless that would end after limit.
func (m *markFinder) pass(mark []byte, limit int64, keep bool) bool {
	for m.offset < limit {
		var c byte
		if c, m.err = m.from.ReadByte(); m.err != nil {
			return false
		}
		if m.offset++; keep {
			if m.record = append(m.record, c); len(m.record) > text.MaxLine {
				m.err = text.ErrLongLine
				return false
			}
		}
		if m.step(mark, c) {
			return true
		}
	}
	return false
}

// step reports whether c completes the mark. As in Hadoop, a byte that breaks a match cannot start the next.
func (m *markFinder) step(mark []byte, c byte) bool {
	if c != mark[m.matched] {
		m.matched = 0
		return false
	}
	m.matched = (m.matched + 1) % len(mark)
	return m.matched == 0
}
