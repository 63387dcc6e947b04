package segment

import (
	"encoding/binary"
)

// An arena holds records end to end, out of the garbage collector's sight.
// Each is its count, the ends of its three strings, and then those strings.
type arena []byte

// A record's strings, in the order that they are compared. The rank is empty without an Order.
const (
	rankString = iota
	keyString
	valueString
	stringCount
)

const (
	countSize  = 8
	headerSize = countSize + 4*stringCount
)

var native = binary.NativeEndian

// add needs the capacity to be there.
func (a *arena) add(rank, key, value []byte, count uint64) uint32 {
	at := len(*a)
	keyAt := len(rank)
	valueAt := keyAt + len(key)
	*a = (*a)[:at+headerSize+valueAt+len(value)]
	header, body := (*a)[at:at+headerSize], (*a)[at+headerSize:]
	native.PutUint64(header, count)
	native.PutUint32(header[countSize:], uint32(keyAt))
	native.PutUint32(header[countSize+4:], uint32(valueAt))
	native.PutUint32(header[countSize+8:], uint32(len(body)))
	if keyAt > 0 {
		copy(body, rank)
	}
	copy(body[keyAt:], key)
	copy(body[valueAt:], value)
	return uint32(at)
}

func (a arena) raise(at uint32, count uint64) { native.PutUint64(a[at:], native.Uint64(a[at:])+count) }

func (a arena) string(at uint32, which int) []byte {
	record := a[at:]
	var start uint32
	if which > rankString {
		start = native.Uint32(record[countSize+4*which-4:])
	}
	return record[headerSize+start : headerSize+native.Uint32(record[countSize+4*which:])]
}

// A place is a byte of one of a record's strings.
type place struct{ which, depth int }

func (a arena) from(at uint32, p place) []byte { return a.string(at, p.which)[p.depth:] }

func (a arena) emit(entries []entry, emit Emit) error {
	for _, e := range entries {
		record := a[e.at:]
		ends, body := record[countSize:headerSize], record[headerSize:]
		keyAt, valueAt, end := native.Uint32(ends), native.Uint32(ends[4:]), native.Uint32(ends[8:])
		if err := emit(body[keyAt:valueAt], body[valueAt:end], native.Uint64(record)); err != nil {
			return err
		}
	}
	return nil
}

// warm reads from each record, so that their cache misses overlap instead of coming one by one.
//
//nolint:unparam // The sum keeps the compiler from dropping the reads.
//go:noinline
func (a arena) warm(entries []entry) (sum byte) {
	for _, e := range entries {
		sum += a[e.at] + a[min(int(e.at)+64, len(a)-1)] + a[min(int(e.at)+112, len(a)-1)]
	}
	return sum
}
