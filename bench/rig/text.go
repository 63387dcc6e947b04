package rig

import (
	"bufio"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

var books = flag.String("text", "../shared/data/text", "a `folder` of books, whose words make up the input")

// Text makes lines from real books, the same ones on every run.
type Text struct {
	*rand.Rand
	words []string
}

// NewText reads the books.
func NewText() *Text {
	text := &Text{Rand: rand.New(rand.NewPCG(1, 1))}
	entries, err := os.ReadDir(*books)
	Must(err)
	for _, entry := range entries {
		book, err := os.ReadFile(filepath.Join(*books, entry.Name()))
		Must(err)
		text.words = append(text.words, strings.Fields(strings.TrimPrefix(string(book), "\uFEFF"))...)
	}
	return text
}

// Phrase is some words in a row from somewhere in the books.
func (t *Text) Phrase(words int) string {
	start := t.IntN(len(t.words) - words)
	return strings.Join(t.words[start:start+words], " ")
}

// Line joins two phrases. Nearly every line is then different, which repeating whole books would not achieve.
func (t *Text) Line() string { return t.Phrase(2+t.IntN(8)) + " " + t.Phrase(2+t.IntN(8)) }

// WriteFiles fills a new folder with files of lines, of about size bytes in all before any compression.
func WriteFiles(dir string, files int, size int64, suffix string, line func() string) {
	Must(os.Mkdir(dir, 0o755))
	for number := range files {
		file, err := os.Create(fmt.Sprintf("%s/%05d%s", dir, number, suffix))
		Must(err)
		var sink io.WriteCloser = file
		if suffix == ".gz" {
			sink = gzip.NewWriter(file)
		}
		buffered := bufio.NewWriter(sink)
		for left := size / int64(files); left > 0; {
			n, err := fmt.Fprintln(buffered, line())
			Must(err)
			left -= int64(n)
		}
		Must(buffered.Flush())
		Must(sink.Close())
		_ = file.Close() // It is closed already unless it was compressed, and then a short write fails the job.
	}
}
