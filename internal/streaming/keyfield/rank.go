package keyfield

import (
	"bytes"
	"encoding/binary"

	"godwit/internal/segment"
)

// Order is KeyFieldBasedComparator's.
func (k *Specs) Order() segment.Order {
	if len(k.list) == 0 {
		return nil
	}
	return k.appendRank
}

// The first byte of a field's rank. No field's rank is a prefix of another's, so inverting the bytes reverses the order.
const (
	missing byte = iota
	negative
	present
)

func (k *Specs) appendRank(rank, key []byte) []byte {
	for i := range k.list {
		s, mark := &k.list[i], len(rank)
		start, end, found := k.locate(key, s)
		switch {
		case !found:
			rank = append(rank, missing)
		case s.numeric:
			rank = appendNumber(rank, key[start:end], key[start])
		default:
			rank = appendText(rank, key[start:end])
		}
		if s.reverse {
			invert(rank[mark:])
		}
		if !found {
			break
		}
	}
	return rank
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// appendText ends the text with two zeros, and so escapes those within it.
func appendText(rank, field []byte) []byte {
	rank = append(rank, present)
	for {
		n := bytes.IndexByte(field, 0)
		if n < 0 {
			return append(append(rank, field...), 0, 0)
		}
		rank, field = append(append(rank, field[:n]...), 0, 0xff), field[n+1:]
	}
}

// appendNumber ranks by sign, length of the whole part, digits and fraction. Between equal whole numbers Hadoop compares
// the byte that ended each, or the field's first byte if none did; that is what sorts words by their first letter under -n.
func appendNumber(rank, field []byte, first byte) []byte {
	field, minus := bytes.CutPrefix(field, []byte("-"))
	whole, rest := cutDigits(field)
	whole = bytes.TrimLeft(whole, "0")
	var fraction []byte
	tieBreak := first
	if len(rest) > 0 && rest[0] == '.' {
		fraction, _ = cutDigits(rest[1:])
		fraction = bytes.TrimRight(fraction, "0")
		if !minus {
			tieBreak = '0'
			if len(whole) > 0 {
				tieBreak = whole[0]
			}
		}
	} else if len(rest) > 0 {
		tieBreak = rest[0]
	}
	if minus && len(whole)+len(fraction) == 0 {
		minus, tieBreak = false, '0'
	}
	sign := len(rank)
	rank = append(rank, present)
	if len(whole) < 0xff {
		rank = append(rank, byte(len(whole)))
	} else {
		rank = binary.BigEndian.AppendUint32(append(rank, 0xff), uint32(len(whole)))
	}
	// Java's bytes are signed.
	rank = append(append(append(rank, whole...), fraction...), 0, tieBreak^0x80)
	if minus {
		invert(rank[sign:])
		rank[sign] = negative
	}
	return rank
}

func cutDigits(b []byte) (digits, rest []byte) {
	n := 0
	for n < len(b) && b[n]-'0' <= 9 {
		n++
	}
	return b[:n], b[n:]
}
