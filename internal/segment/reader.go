package segment

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// ErrMalformed means that bytes are not a segment.
var ErrMalformed = errors.New("the bytes are not a whole segment")

// readSize keeps what a merge has read of all its segments in the processor's cache.
const readSize = 64 << 10

// Reader reads a segment's records. It is safe on any bytes: it allocates for what arrives, not for what a length claims.
type Reader struct {
	from       io.Reader
	buffer     []byte
	start, end int
	key, value []byte
	count      uint64
	err        error
}

// NewReader reads the segment that is all of r.
func NewReader(r io.Reader) *Reader { return &Reader{from: r} }

// Next moves to the next record. It returns false at the end and on an error.
func (r *Reader) Next() bool {
	for !r.parse() {
		if r.err != nil {
			if errors.Is(r.err, io.EOF) && r.start < r.end {
				r.err = ErrMalformed
			}
			return false
		}
		r.fill()
	}
	return true
}

// Key is valid until the next call of Next.
func (r *Reader) Key() []byte { return r.key }

// Value is valid until the next call of Next.
func (r *Reader) Value() []byte { return r.value }

// Count is the number of times that the record occurs.
func (r *Reader) Count() uint64 { return r.count }

// Err says why Next returned false, unless the segment simply ended.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// parse takes a record from the buffer, if a whole one is there.
func (r *Reader) parse() bool {
	data := r.buffer[r.start:r.end]
	var header [3]uint64
	if len(data) >= 3 && data[0]|data[1]|data[2] < 0x80 {
		header, data = [3]uint64{uint64(data[0]), uint64(data[1]), uint64(data[2])}, data[3:]
	} else {
		for i := range header {
			number, size := binary.Uvarint(data)
			if size < 0 {
				r.err = ErrMalformed
			}
			if size <= 0 {
				return false
			}
			header[i], data = number, data[size:]
		}
	}
	keySize, valueSize, count := header[0], header[1], header[2]
	if count == 0 || keySize|valueSize > math.MaxInt32 {
		r.err = ErrMalformed
		return false
	}
	size := keySize + valueSize
	if size > uint64(len(data)) {
		return false
	}
	r.key, r.value, r.count = data[:keySize], data[keySize:size], count
	r.start = r.end - len(data) + int(size)
	return true
}

func (r *Reader) fill() {
	rest := r.buffer[r.start:r.end]
	if len(rest) == len(r.buffer) {
		r.buffer = make([]byte, max(readSize, 2*len(rest)))
	}
	r.start, r.end = 0, copy(r.buffer, rest)
	var n int
	n, r.err = r.from.Read(r.buffer[r.end:min(len(r.buffer), 2*r.end+readSize)])
	r.end += n
}
