package text

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "godwit/internal/seeded"
)

func TestLinesDoNotDependOnTheSizeOfReads(t *testing.T) {
	terminator := regexp.MustCompile("\r\n|\r|\n")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("a\r\n")), 1, 5, -1)).Draw(t, "reads")
		var reads []io.Reader
		for _, piece := range pieces {
			reads = append(reads, strings.NewReader(piece))
		}
		s := NewScanner(iotest.DataErrReader(io.MultiReader(reads...)), 0)
		defer s.Close()
		got := ""
		for line, ok := s.Next(); ok; line, ok = s.Next() {
			got += string(line) + "\n"
		}
		data := strings.Join(pieces, "")
		want := terminator.ReplaceAllString(data, "\n")
		if strings.HasSuffix(want, "a") {
			want += "\n"
		}
		require.Equal(t, want, got)
		require.EqualValues(t, len(data), s.Offset())
	})
}

func TestLongLines(t *testing.T) {
	long := strings.Repeat("x", 3*windowSize)
	for _, keep := range []int{0, 10} {
		s := NewScanner(strings.NewReader("a\n"+long+"\r\nb"), 0)
		s.Keep = keep
		s.Next()
		line, _ := s.Next()
		require.Equal(t, keep == 0, string(line) == long)
		require.EqualValues(t, len(long)+4, s.Offset())
		line, _ = s.Next()
		require.Equal(t, "b", string(line))
		s.Close()
	}
}

func TestValidReplacesAsJavaDoes(t *testing.T) {
	require.Equal(t, "a\ufffd\ufffd\ufffdb", string(Valid([]byte("a\xff\xed\xa0\x80\xe2\x82b"))))
}
