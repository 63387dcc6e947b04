package segment

import (
	"slices"
	"sync"
)

// A buffer holds the records of one spill. It grows as they come, and later tasks reuse its memory.
type buffer struct {
	arena   arena
	repeats repeats
	// Once grouped, entries are in order of partition, and ends has the end of each.
	entries, spare []entry
	ends           []uint32
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func (b *buffer) reset() {
	b.arena, b.entries = b.arena[:0], b.entries[:0]
	b.repeats.reset()
}

func (b *buffer) used() int { return len(b.arena) + 2*entrySize*len(b.entries) }

func (b *buffer) group(partitions int) {
	b.repeats.settle(b.arena)
	b.ends = slices.Grow(b.ends[:0], partitions)[:partitions]
	if cap(b.spare) < len(b.entries) {
		b.spare = allocate[entry](cap(b.entries))
	}
	b.spare = b.spare[:len(b.entries)]
	clear(b.ends)
	for _, e := range b.entries {
		b.ends[e.partition]++
	}
	startsFromSizes(b.ends)
	for _, e := range b.entries {
		b.spare[b.ends[e.partition]] = e
		b.ends[e.partition]++
	}
	copy(b.entries, b.spare)
}

// drain sorts one partition of a grouped buffer and emits it.
func (b *buffer) drain(partition int, first place, emit Emit) error {
	var start uint32
	if partition > 0 {
		start = b.ends[partition-1]
	}
	entries := b.entries[start:b.ends[partition]]
	return b.arena.sort(entries, b.spare[:len(entries)], first, emit)
}
