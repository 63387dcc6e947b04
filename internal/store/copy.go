package store

import (
	"io"
	"sync"
)

// Large enough to make system calls rare, small enough to stay in the processor's cache.
const copyBlock = 256 << 10

var copyBlocks = sync.Pool{New: func() any { return new([copyBlock]byte) }}

// Copy is io.Copy in blocks that suit bulk data.
func Copy(to io.Writer, from io.Reader) (int64, error) {
	block := copyBlocks.Get().(*[copyBlock]byte)
	defer copyBlocks.Put(block)
	// The wrappers hide ReadFrom and WriteTo, which would bring their own small blocks.
	return io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, block[:])
}
