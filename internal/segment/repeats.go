package segment

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// repeats remembers where recent records are, so that a repeat raises a count and is never sorted.
// It may forget anything, because equal records also meet after the sort.
type repeats struct {
	slots []slot
	// Looking is given up for a while when a trial finds few repeats.
	looks, misses, resting int
}

// A slot has the fingerprints of a record's key and value, and its position plus one.
type slot struct {
	key, value digit
	after      uint32
}

const (
	firstSlots = 1 << 10
	mostSlots  = 1 << 18
	trialLooks = 1 << 14
	restLength = 16 * trialLooks
)

var seed = maphash.MakeSeed()

// fingerprint is exact for a short string, and is a partial digit for a long one.
func fingerprint(b []byte) digit {
	if len(b) <= digitBytes {
		return digitOf(b)
	}
	return digit(maphash.Bytes(seed, b)) | 0xff
}

// absorb raises the count of an equal record if it knows one. If not, it expects this record at the arena's end.
func (r *repeats) absorb(a arena, key, value []byte, count uint64) bool {
	if r.resting > 0 {
		r.resting--
		return false
	}
	if r.looks++; r.looks == trialLooks {
		r.review(len(a))
	}
	keyPrint, valuePrint := fingerprint(key), fingerprint(value)
	high, low := bits.Mul64(uint64(keyPrint)^uint64(valuePrint)*0xc2b2ae3d27d4eb4f, 0x9e3779b97f4a7c15)
	s := &r.slots[(high^low>>32)&uint64(len(r.slots)-1)]
	if at := s.after - 1; s.key == keyPrint && s.value == valuePrint && s.after != 0 &&
		(!keyPrint.partial() || bytes.Equal(key, a.string(at, keyString))) &&
		(!valuePrint.partial() || bytes.Equal(value, a.string(at, valueString))) {
		a.raise(at, count)
		return true
	}
	r.misses++
	*s = slot{keyPrint, valuePrint, uint32(len(a)) + 1}
	return false
}

func (r *repeats) review(arenaSize int) {
	switch {
	case r.misses > trialLooks*15/16:
		r.resting = restLength
	case r.misses > trialLooks/64 && len(r.slots) < min(mostSlots, arenaSize/8):
		r.resize(4 * len(r.slots))
	}
	r.looks, r.misses = 0, 0
}

func (r *repeats) resize(slots int) {
	r.slots = slices.Grow(r.slots[:0], slots)[:slots]
	clear(r.slots)
}

func (r *repeats) reset() {
	*r = repeats{slots: r.slots}
	r.resize(firstSlots)
}
