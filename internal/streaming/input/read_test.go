package input

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"godwit/internal/codec"
	"godwit/internal/conf"
	"godwit/internal/job"
	_ "godwit/internal/seeded"
)

// readInSplits cuts a file at random and returns what its maps would be given, one line to a record.
func readInSplits(t *rapid.T, r Reader, data string) string {
	var got strings.Builder
	sink := Sink{Record: func(key, value []byte, _ uint64) error {
		if r.Format == XML {
			value = key
		}
		got.WriteString(string(value) + "\n")
		return nil
	}}
	if rapid.Bool().Draw(t, "blocks") {
		sink.Lines = func(block []byte) error { _, err := got.Write(block); return err }
	}
	file := &job.File{Size: int64(len(data))}
	var total int64
	for span := (job.Range{}); span.Start < file.Size; span.Start += span.Length {
		span.Length = rapid.Int64Range(1, file.Size-span.Start).Draw(t, "length")
		records, err := r.Read(codec.NewSource(context.Background(), strings.NewReader(data), file), "in", span, sink)
		require.NoError(t, err)
		total += records
	}
	require.EqualValues(t, strings.Count(got.String(), "\n"), total)
	return got.String()
}

func drawText(t *rapid.T, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "text"), "")
}

func asLines(data, terminator string) string {
	if data = regexp.MustCompile(terminator).ReplaceAllString(data, "\n"); data != "" && !strings.HasSuffix(data, "\n") {
		data += "\n"
	}
	return data
}

func TestEveryLineIsReadOnceOverAnySplits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := drawText(t, "a", "bc", "\n", rapid.SampledFrom([]string{"\n", "\r"}).Draw(t, "terminator"))
		require.Equal(t, asLines(data, "\r\n?"), readInSplits(t, NewReader(conf.New(nil), Lines), data))
	})
}

func TestEveryDelimitedRecordIsReadOnceOverAnySplits(t *testing.T) {
	c := conf.New(map[string]string{"textinputformat.record.delimiter": "XYZ"})
	rapid.Check(t, func(t *rapid.T) {
		data := drawText(t, "a", "X", "XY", "Z", "XYZ")
		require.Equal(t, asLines(data, "XYZ"), readInSplits(t, NewReader(c, Lines), data))
	})
}

func TestEveryXMLRecordIsReadOnceOverAnySplits(t *testing.T) {
	c := conf.New(map[string]string{"stream.recordreader.begin": "<a>", "stream.recordreader.end": "</a>"})
	rapid.Check(t, func(t *rapid.T) {
		data := drawText(t, " ", "<a></a>", "<a>text</a>")
		require.Equal(t, strings.NewReplacer(" ", "", "</a>", "</a>\n").Replace(data), readInSplits(t, NewReader(c, XML), data))
	})
}
