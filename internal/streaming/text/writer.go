package text

import (
	"io"
	"sync"
)

// Layout says how a record becomes a line.
type Layout struct {
	Separator      string
	NoKey, NoValue bool
}

// Writer writes records as lines, in large blocks.
type Writer struct {
	// Records is the number written.
	Records int64

	to     io.Writer
	layout Layout
	buffer []byte
	// Living beside its buffer keeps a Writer off the cache lines of another goroutine's.
	space [blockSize + 4<<10]byte
}

const blockSize = 256 << 10

var writers = sync.Pool{New: func() any { return new(Writer) }}

// NewWriter returns a Writer, which must be closed.
func NewWriter(w io.Writer, layout Layout) *Writer {
	if layout.NoKey || layout.NoValue {
		layout.Separator = ""
	}
	writer := writers.Get().(*Writer)
	writer.Records, writer.to, writer.layout, writer.buffer = 0, w, layout, writer.space[:0]
	return writer
}

// Add writes a record count times.
func (w *Writer) Add(key, value []byte, count uint64) error {
	buffer := w.buffer
	start := len(buffer)
	if !w.layout.NoKey {
		buffer = append(buffer, key...)
	}
	if len(w.layout.Separator) == 1 {
		buffer = append(buffer, w.layout.Separator[0])
	} else {
		buffer = append(buffer, w.layout.Separator...)
	}
	if !w.layout.NoValue {
		buffer = append(buffer, value...)
	}
	buffer = append(buffer, '\n')
	w.buffer = buffer
	w.Records += int64(count)
	if count > 1 {
		return w.repeat(start, count)
	}
	if len(buffer) < blockSize {
		return nil
	}
	return w.Flush()
}

// repeat makes count lines of the one at start. It doubles them up to a block, and writes that as often as it takes.
func (w *Writer) repeat(start int, count uint64) error {
	buffer := w.buffer
	size, copies := uint64(len(buffer)-start), uint64(1)
	for copies < count && copies*size < blockSize {
		more := min(copies, count-copies)
		buffer, copies = append(buffer, buffer[start:start+int(more*size)]...), copies+more
	}
	if w.buffer = buffer; len(buffer) < blockSize {
		return nil
	}
	err := w.Flush()
	for count -= copies; count > 0 && err == nil; count -= copies {
		copies = min(copies, count)
		_, err = w.to.Write(buffer[start : start+int(copies*size)])
	}
	return err
}

// AddLines writes lines that are already laid out.
func (w *Writer) AddLines(block []byte) error {
	if err := w.Flush(); err != nil {
		return err
	}
	_, err := w.to.Write(block)
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	buffer := w.buffer
	if w.buffer = buffer[:0]; len(buffer) == 0 {
		return nil
	}
	_, err := w.to.Write(buffer)
	return err
}

// Close drops whatever was not flushed.
func (w *Writer) Close() {
	w.to, w.buffer = nil, nil
	writers.Put(w)
}
