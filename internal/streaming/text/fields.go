package text

import "bytes"

// Splitter cuts a line into a key of several fields and a value.
type Splitter struct {
	// Separator is empty when the whole line is the key.
	Separator []byte
	KeyFields int
}

// Split takes the whole line for the key if it has too few separators.
func (s *Splitter) Split(line []byte) (key, value []byte) {
	if len(s.Separator) == 1 && s.KeyFields <= 1 {
		if n := bytes.IndexByte(line, s.Separator[0]); n >= 0 {
			return line[:n], line[n+1:]
		}
		return line, line[len(line):]
	}
	value = line
	for range max(s.KeyFields, 1) {
		n := bytes.Index(value, s.Separator)
		if n < 0 || len(s.Separator) == 0 {
			return line, line[len(line):]
		}
		value = value[n+len(s.Separator):]
	}
	return line[:len(line)-len(value)-len(s.Separator)], value
}
