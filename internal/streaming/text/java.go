package text

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Valid is what becomes of bytes that pass through a Java string: each bad sequence turns into U+FFFD.
func Valid(b []byte) []byte {
	if utf8.Valid(b) {
		return b
	}
	var valid []byte
	for {
		// Java, unlike the Unicode standard, takes an encoded surrogate for one bad sequence.
		start, end := findSurrogate(b)
		decoded, _ := unicode.UTF8.NewDecoder().Bytes(b[:start]) // It replaces, and never fails.
		if valid = append(valid, decoded...); start == end {
			return valid
		}
		valid, b = utf8.AppendRune(valid, utf8.RuneError), b[end:]
	}
}

func findSurrogate(b []byte) (start, end int) {
	for i := 0; i+1 < len(b); i++ {
		if b[i] == 0xed && b[i+1]&0xe0 == 0xa0 {
			if i+2 < len(b) && !utf8.RuneStart(b[i+2]) {
				return i, i + 3
			}
			return i, i + 2
		}
	}
	return len(b), len(b)
}

// Units are the UTF-16 code units that Java keeps a string in.
func Units(s string) []uint16 { return utf16.Encode([]rune(s)) }

// Compare is String.compareTo, for valid UTF-8.
func Compare(a, b string) int {
	// Byte order differs from it only beyond U+FFFF.
	beyond := func(r rune) bool { return r > 0xffff }
	if strings.ContainsFunc(a, beyond) || strings.ContainsFunc(b, beyond) {
		return slices.Compare(Units(a), Units(b))
	}
	return strings.Compare(a, b)
}

// Truncate keeps the first units of a string, as String.substring counts them.
func Truncate(s string, units int) string {
	if len(s) <= units {
		return s
	}
	all := Units(s)
	return string(utf16.Decode(all[:min(units, len(all))]))
}

// Trim is String.trim, which drops control characters too.
func Trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

// DropTrailingEmpty finishes the work of String.split.
func DropTrailingEmpty(fields []string) []string {
	if len(fields) == 1 {
		return fields
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}
