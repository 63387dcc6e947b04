package input

import (
	"bytes"
	"encoding/binary"
	"math"

	"godwit/internal/codec"
	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/segment"
	"godwit/internal/streaming/text"
)

// Format is one of Hadoop's input formats.
type Format int

// The formats. The first three give lines under their offsets, as eight big-endian bytes; the others' keys are text.
const (
	Lines Format = iota
	NLines
	Combined
	KeyValue
	XML
)

// Reader reads the records of splits.
type Reader struct {
	Format    Format
	delimiter []byte
	// A record is skipped when its size, with its terminator, reaches skipSize.
	skipSize   int
	keyValue   text.Splitter
	begin, end []byte
}

// NewReader takes its settings from c.
func NewReader(c *conf.Conf, format Format) Reader {
	r := Reader{Format: format, skipSize: c.Int("mapreduce.input.linerecordreader.line.maxlength", math.MaxInt)}
	switch format {
	case Lines, Combined:
		if delimiter := c.String("textinputformat.record.delimiter", ""); delimiter != "" {
			r.delimiter = []byte(delimiter)
		}
	case KeyValue:
		// Hadoop keeps the low byte of the first character.
		separator := text.Units(c.String("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t"))[0]
		r.keyValue.Separator = []byte{byte(separator)}
	case XML:
		r.begin, r.end = xmlMark(c, "begin"), xmlMark(c, "end")
	}
	return r
}

// OffsetKeys reports whether keys are offsets.
func (r *Reader) OffsetKeys() bool { return r.Format < KeyValue }

// Sink takes a split's records.
type Sink struct {
	Record segment.Emit
	// Lines, if set, may be given many records at once, as their values with an LF after each.
	Lines func(block []byte) error
}

var byteOrderMark = []byte("\ufeff")

// Read gives sink the records that belong to a range of a file, and counts them.
func (r *Reader) Read(source *codec.Source, path string, span job.Range, sink Sink) (int64, error) {
	if r.Format == XML {
		return r.readXML(source, span, sink.Record)
	}
	// The next split skips the first terminator that starts within it, so the record after any earlier one is this split's.
	from, last := source.From(span.Start), span.Start+span.Length+int64(max(len(r.delimiter)-1, 0))
	if c := codec.ForFile(path); c != nil {
		var err error
		if from, err = c.NewReader(from); err != nil {
			return 0, source.Blame(err)
		}
		last = math.MaxInt64
	}
	scanner := text.NewScanner(from, span.Start)
	defer scanner.Close()
	if scanner.Delimiter = r.delimiter; span.Start > 0 {
		scanner.Keep = 1
		scanner.Next()
		scanner.Keep = 0
	}
	if r.skipSize < text.MaxLine {
		scanner.Keep, sink.Lines = max(r.skipSize, 0)+len(byteOrderMark), nil
	}
	records, err := r.scan(scanner, last, sink)
	if err != nil {
		return records, err
	}
	return records, source.Blame(scanner.Err())
}

// scan reads the records that start at or before last.
func (r *Reader) scan(scanner *text.Scanner, last int64, sink Sink) (records int64, err error) {
	var offsetKey [8]byte
	for err == nil && scanner.Offset() <= last {
		offset := scanner.Offset()
		if sink.Lines != nil && r.OffsetKeys() && offset > 0 {
			if block := scanner.Block(last); len(block) > 0 {
				records += int64(bytes.Count(block, []byte("\n")))
				err = sink.Lines(block)
				continue
			}
		}
		value, ok := scanner.Next()
		if !ok {
			break
		}
		size := scanner.Offset() - offset
		if offset == 0 && bytes.HasPrefix(value, byteOrderMark) {
			value, size = value[len(byteOrderMark):], size-int64(len(byteOrderMark))
		}
		if size == 0 || size >= int64(r.skipSize) {
			continue
		}
		key := binary.BigEndian.AppendUint64(offsetKey[:0], uint64(offset))
		if r.Format == KeyValue {
			key, value = r.keyValue.Split(value)
		}
		records++
		err = sink.Record(key, value, 1)
	}
	return records, err
}
