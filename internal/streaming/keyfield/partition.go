package keyfield

import (
	"encoding/binary"
	"math"
	"unicode/utf16"

	"godwit/internal/streaming/text"
)

// Hash is a Java hash code of a key.
type Hash func(key []byte) int32

// Partition picks one of count partitions.
func (h Hash) Partition(count int) func(key []byte) int {
	return func(key []byte) int { return int(uint32(h(key)&math.MaxInt32) % uint32(count)) }
}

// HashText is Text.hashCode.
func HashText(key []byte) int32 { return hashBytes(1, key) }

// HashOffset is LongWritable.hashCode.
func HashOffset(key []byte) int32 { return int32(binary.BigEndian.Uint64(key)) }

// Hash is KeyFieldBasedPartitioner's.
func (k *Specs) Hash(key []byte) int32 {
	key = text.Valid(key)
	var hash int32
	if len(k.list) == 0 {
		for _, r := range string(key) {
			if utf16.RuneLen(r) == 2 {
				high, low := utf16.EncodeRune(r)
				hash, r = 31*hash+high, low
			}
			hash = 31*hash + r
		}
	}
	for i := range k.list {
		if start, end, found := k.locate(key, &k.list[i]); found {
			hash = hashBytes(hash, key[start:end])
		}
	}
	return hash
}

// hashBytes continues h = 31h + byte. Taking four bytes a step shortens the chain of multiplications.
func hashBytes(hash int32, b []byte) int32 {
	for ; len(b) >= 4; b = b[4:] {
		hash = 31*31*31*31*hash + (31*31*31*int32(int8(b[0])) + 31*31*int32(int8(b[1])) + 31*int32(int8(b[2])) + int32(int8(b[3])))
	}
	for _, c := range b {
		hash = 31*hash + int32(int8(c))
	}
	return hash
}
