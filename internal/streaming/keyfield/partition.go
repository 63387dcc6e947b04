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

// hashBytes continues h = 31h + byte, with signed bytes.
func hashBytes(hash int32, b []byte) int32 {
	const (
		pow2, pow4 = 31 * 31, 31 * 31 * 31 * 31
		pow8       = pow4 * pow4 % (1 << 32)
		// Flipping a signed byte's top bit adds 128 to it.
		bias = 128 * (1 + 31) * (1 + pow2) * (1 + pow4) % (1 << 32)
	)
	// Eight bytes a step: neighbouring bytes are joined within one word, then neighbouring pairs, then its halves.
	for ; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b) ^ 0x8080808080808080
		word = word&0x00ff00ff00ff00ff*31 + word>>8&0x00ff00ff00ff00ff
		word = word&0x0000ffff0000ffff*pow2 + word>>16&0x0000ffff0000ffff
		hash = int32(uint32(hash)*pow8 + (uint32(word)*pow4 + uint32(word>>32) - bias))
	}
	for _, c := range b {
		hash = 31*hash + int32(int8(c))
	}
	return hash
}
