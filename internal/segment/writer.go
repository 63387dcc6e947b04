package segment

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// writeSize leaves room in the block for most records.
const writeSize = blockSize - 16<<10

// Writer writes segments, joining equal neighbours into runs.
type Writer struct {
	to     io.Writer
	block  *block
	buffer []byte
	// The last record stays in the buffer, from these positions on, until its count is final.
	countAt, keyAt, valueAt int
	count                   uint64
	countGrew               bool
}

// NewWriter writes segments to w, end to end.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w} }

// Add is an Emit.
func (w *Writer) Add(key, value []byte, count uint64) error {
	if w.count > 0 && bytes.Equal(key, w.buffer[w.keyAt:w.valueAt]) && bytes.Equal(value, w.buffer[w.valueAt:]) {
		w.count, w.countGrew = w.count+count, true
		return nil
	}
	w.settle()
	if len(w.buffer) >= writeSize {
		if err := w.End(); err != nil {
			return err
		}
	}
	if w.block == nil {
		w.block = blocks.Get().(*block)
		w.buffer = w.block[:0]
	}
	buffer := binary.AppendUvarint(binary.AppendUvarint(w.buffer, uint64(len(key))), uint64(len(value)))
	w.countAt = len(buffer)
	buffer = binary.AppendUvarint(buffer, count)
	w.keyAt, w.valueAt, w.count = len(buffer), len(buffer)+len(key), count
	w.buffer = append(append(buffer, key...), value...)
	return nil
}

func (w *Writer) settle() {
	if w.countGrew {
		var count [binary.MaxVarintLen64]byte
		w.buffer = slices.Replace(w.buffer, w.countAt, w.keyAt, binary.AppendUvarint(count[:0], w.count)...)
		w.countGrew = false
	}
}

// End writes out the segment. The next record starts another.
func (w *Writer) End() error {
	if w.block == nil {
		return nil
	}
	w.settle()
	_, err := w.to.Write(w.buffer)
	blocks.Put(w.block)
	*w = Writer{to: w.to}
	return err
}
