package segment

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
)

// repeats remembers where recent records are, so that a repeat raises a count and is never sorted.
// It may forget anything, because equal records also meet after the sort.
type repeats struct {
	slots []slot
	// Looking is given up for a while when a trial finds few repeats.
	looks, misses, resting int
}

// A slot has the fingerprints of a record's key and value, and its position plus one.
// It holds the repeats that are owed to the record, so that counting a short one does not touch the arena.
type slot struct {
	key, value  digit
	after, owed uint32
}

func (s *slot) settle(a arena) {
	if s.owed > 0 {
		a.raise(s.after-1, uint64(s.owed))
		s.owed = 0
	}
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
		r.review(a)
	}
	keyPrint, valuePrint := fingerprint(key), fingerprint(value)
	high, low := bits.Mul64(uint64(keyPrint)^uint64(valuePrint)*0xc2b2ae3d27d4eb4f, 0x9e3779b97f4a7c15)
	s := &r.slots[(high^low>>32)&uint64(len(r.slots)-1)]
	if at := s.after - 1; s.key == keyPrint && s.value == valuePrint && s.after != 0 && count < math.MaxUint32-uint64(s.owed) &&
		(!keyPrint.partial() || bytes.Equal(key, a.string(at, keyString))) &&
		(!valuePrint.partial() || bytes.Equal(value, a.string(at, valueString))) {
		s.owed += uint32(count)
		return true
	}
	r.misses++
	s.settle(a)
	*s = slot{key: keyPrint, value: valuePrint, after: uint32(len(a)) + 1}
	return false
}

func (r *repeats) review(a arena) {
	switch {
	case r.misses > trialLooks*15/16:
		r.resting = restLength
	case r.misses > trialLooks/64 && len(r.slots) < min(mostSlots, len(a)/8):
		r.settle(a)
		r.resize(4 * len(r.slots))
	}
	r.looks, r.misses = 0, 0
}

// settle brings the arena's counts up to date.
func (r *repeats) settle(a arena) {
	for i := range r.slots {
		r.slots[i].settle(a)
	}
}

func (r *repeats) resize(slots int) {
	if cap(r.slots) < slots {
		r.slots = allocate[slot](slots)
	}
	r.slots = r.slots[:slots]
	clear(r.slots)
}

func (r *repeats) reset() {
	*r = repeats{slots: r.slots}
	r.resize(firstSlots)
}
