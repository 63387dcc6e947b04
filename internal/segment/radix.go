package segment

import (
	"bytes"
	"math/bits"
)

// An entry stands for a record while it is sorted. Its digit is the part of the record that is being compared.
type entry struct {
	digit     digit
	at        uint32
	partition uint32
}

const (
	entrySize = 16
	// Up to these sizes, insertion beats another radix pass and another load of digits.
	fewDigits  = 40
	fewRecords = 4
)

// sort orders entries whose records are equal before p, and whose digits start at p. Spare is as long as entries.
func (a arena) sort(entries, spare []entry, p place) {
	sortDigits(entries, spare)
	for start, end := 0, 0; start < len(entries); start = end {
		shared := entries[start].digit
		for end = start + 1; end < len(entries) && entries[end].digit == shared; {
			end++
		}
		if end-start == 1 {
			continue
		}
		next := place{which: p.which + 1}
		if shared.partial() {
			next = place{p.which, p.depth + digitBytes}
		}
		if next.which < stringCount {
			a.breakTies(entries[start:end], spare[start:end], next)
		}
	}
}

func (a arena) breakTies(entries, spare []entry, p place) {
	if len(entries) <= fewRecords {
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && a.compare(entries[j].at, entries[j-1].at, p) < 0; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	a.warm(entries[:min(len(entries), warmBatch)])
	p.depth += a.commonPrefix(entries, p)
	for i := range entries {
		entries[i].digit = digitOf(a.from(entries[i].at, p))
	}
	a.sort(entries, spare, p)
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
