package segment

import (
	"bytes"
	"math/bits"
	"slices"
)

// An entry stands for a record while it is sorted. Its digit is the part of the record that is being compared.
type entry struct {
	digit     digit
	at        uint32
	partition uint32
}

const (
	entrySize = 16
	// Up to this many entries, insertion beats another radix pass.
	fewDigits = 40
	warmBatch = 64
)

// sort emits in order the entries whose records are equal before p, and whose digits start at p. Spare is as long as entries.
// Emitting as it goes means that a record is fetched from memory once, both to break its ties and to be copied.
func (a arena) sort(entries, spare []entry, p place, emit Emit) (err error) {
	sortDigits(entries, spare)
	for start, end, warmed := 0, 0, 0; start < len(entries) && err == nil; start = end {
		shared := entries[start].digit
		for end = start + 1; end < len(entries) && entries[end].digit == shared; {
			end++
		}
		if end > warmed {
			warmed = min(start+warmBatch, len(entries))
			a.warm(entries[start:warmed])
		}
		next := place{which: p.which + 1}
		if shared.partial() {
			next = place{p.which, p.depth + digitBytes}
		}
		if end-start == 1 || next.which == stringCount {
			err = a.emit(entries[start:end], emit)
		} else {
			err = a.breakTies(entries[start:end], spare[start:end], next, emit)
		}
	}
	return err
}

func (a arena) breakTies(entries, spare []entry, p place, emit Emit) error {
	p.depth += a.commonPrefix(entries, p)
	for batch := range slices.Chunk(entries, warmBatch) {
		if len(entries) > warmBatch {
			a.warm(batch)
		}
		for i := range batch {
			batch[i].digit = digitOf(a.from(batch[i].at, p))
		}
	}
	return a.sort(entries, spare, p, emit)
}

// commonPrefix counts the bytes from p that all the records share. It gives up on a prefix too short to repay the pass.
func (a arena) commonPrefix(entries []entry, p place) int {
	prefix := a.from(entries[0].at, p)
	for _, e := range entries[1:] {
		if len(prefix) < digitBytes {
			return 0
		}
		if other := a.from(e.at, p); !bytes.HasPrefix(other, prefix) {
			n := 0
			for n < len(other) && other[n] == prefix[n] {
				n++
			}
			prefix = prefix[:n]
		}
	}
	return len(prefix)
}

// sortDigits is a radix sort from the highest bit in which the digits differ.
func sortDigits(entries, spare []entry) {
	if len(entries) <= fewDigits {
		insertDigits(entries)
		return
	}
	var differing digit
	for _, e := range entries {
		differing |= e.digit ^ entries[0].digit
	}
	if differing == 0 {
		return
	}
	shift := uint(max(bits.Len64(uint64(differing))-8, 0)) & 63
	var ends [256]uint32
	for _, e := range entries {
		ends[byte(e.digit>>shift)]++
	}
	startsFromSizes(ends[:])
	for _, e := range entries {
		bucket := byte(e.digit >> shift)
		spare[ends[bucket]] = e
		ends[bucket]++
	}
	copy(entries, spare)
	var start uint32
	for _, end := range &ends {
		if end-start > 1 {
			sortDigits(entries[start:end], spare[start:end])
		}
		start = end
	}
}

func insertDigits(entries []entry) {
	for i := 1; i < len(entries); i++ {
		moving, j := entries[i], i
		for ; j > 0 && entries[j-1].digit > moving.digit; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = moving
	}
}

func startsFromSizes(buckets []uint32) {
	var start uint32
	for i, size := range buckets {
		buckets[i], start = start, start+size
	}
}
