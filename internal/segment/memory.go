package segment

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	firstCapacity = 4 << 10
	hugePage      = 2 << 20
)

// A block is the buffer of a Writer, or of a Reader in a merge. A job with thousands of small segments reuses a few.
type block [blockSize]byte

const blockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new(block) }}

// allocate returns an empty slice. A large one asks for huge pages, which make both its first touch and random reads cheaper.
func allocate[E any](capacity int) []E {
	s := make([]E, capacity)
	if size := capacity * int(unsafe.Sizeof(s[0])); size >= hugePage {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size), unix.MADV_HUGEPAGE) // It is only a hint.
	}
	return s[:0]
}

// reserve makes room for more elements in few steps, without going far past most.
func reserve[E any](s []E, more, most int) []E {
	return append(allocate[E](max(len(s)+more, min(most, max(firstCapacity, 4*cap(s))))), s...)
}
