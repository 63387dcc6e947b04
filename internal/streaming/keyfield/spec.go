// Package keyfield has Hadoop's partitioners, and its comparator by fields of the key.
package keyfield

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Specs select stretches of a key, as the -k options of sort do.
type Specs struct {
	separator []byte
	list      []spec
}

// Fields and characters count from 1. A last field of 0 is the key's end, and a last character of 0 the field's.
type spec struct {
	firstField, firstChar, lastField, lastChar int
	numeric, reverse                           bool
}

var specForm = regexp.MustCompile(`^\+?(\d{1,9})(?:\.(\d{1,9}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// Parse reads options such as "-k2,2nr -k1". Like Hadoop, it ignores words that it does not know.
func Parse(options, separator string) (Specs, error) {
	specs := Specs{separator: []byte(separator)}
	whole := spec{firstField: 1, firstChar: 1}
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		whole.numeric = whole.numeric || words[0] == "-n" || words[0] == "-nr"
		whole.reverse = whole.reverse || words[0] == "-r" || words[0] == "-nr"
		position, isKey := strings.CutPrefix(words[0], "-k")
		if isKey && position == "" && len(words) > 1 {
			words = words[1:]
			position = words[0]
		}
		if isKey && position != "" {
			s, err := parseSpec(position)
			if err != nil {
				return Specs{}, err
			}
			specs.list = append(specs.list, s)
		}
	}
	for i := range specs.list {
		if s := &specs.list[i]; !s.numeric && !s.reverse {
			s.numeric, s.reverse = whole.numeric, whole.reverse
		}
	}
	if len(specs.list) == 0 && options != "" {
		specs.list = []spec{whole}
	}
	return specs, nil
}

func parseSpec(position string) (spec, error) {
	parts := specForm.FindStringSubmatch(position)
	number := func(i, fallback int) int {
		if n, err := strconv.Atoi(parts[i]); err == nil {
			return n
		}
		return fallback
	}
	if parts == nil || number(2, 1) == 0 {
		return spec{}, fmt.Errorf("write -k%s as -kF[.C][nr][,F[.C][nr]], counting from 1", position)
	}
	flags := parts[3] + parts[6]
	return spec{number(1, 1), number(2, 1), number(4, 0), number(5, 0), strings.Contains(flags, "n"), strings.Contains(flags, "r")}, nil
}

// locate returns the stretch that s selects. Its start is within the key, though the stretch may be empty.
func (k *Specs) locate(key []byte, s *spec) (start, end int, found bool) {
	start, _, found = k.field(key, s.firstField, false)
	if start += s.firstChar - 1; !found || start >= len(key) {
		return 0, 0, false
	}
	end = len(key)
	if s.lastField > 0 {
		if at, size, ok := k.field(key, s.lastField, s.lastChar == 0); ok {
			end = min(end, at+size+s.lastChar)
		}
	}
	return start, max(start, end), true
}

// field finds a field and, on request, its size. Hadoop steps over one byte of each separator but then counts all of them,
// which shifts the fields after a long separator; partitions depend on that, so it is kept.
func (k *Specs) field(key []byte, number int, measure bool) (start, size int, found bool) {
	for ; number > 1; number-- {
		n := bytes.Index(key, k.separator)
		if n < 0 {
			return 0, 0, false
		}
		start, key = start+n+len(k.separator), key[n+1:]
	}
	if measure {
		if size = bytes.Index(key, k.separator); size < 0 {
			size = len(key)
		}
	}
	return start, size, true
}
