// Package codec has the compression formats that Hadoop picks by a file's name or by a class.
package codec

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	bzip2w "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Codec is one format. Its functions are nil if only Java has it. The same bytes always compress to the same bytes.
type Codec struct {
	Class, Extension string
	NewReader        func(io.Reader) (io.Reader, error)
	NewWriter        func(io.Writer) (io.WriteCloser, error)
}

// Default is the class that compresses output unless the job names another.
const Default = classPrefix + "DefaultCodec"

const classPrefix = "org.apache.hadoop.io.compress."

var codecs = []Codec{
	{Default, ".deflate", readZlib, writeZlib},
	{classPrefix + "DeflateCodec", ".deflate", readZlib, writeZlib},
	{classPrefix + "GzipCodec", ".gz", readGzip, writeGzip},
	{classPrefix + "BZip2Codec", ".bz2", readBzip2, writeBzip2},
	{Class: classPrefix + "SnappyCodec", Extension: ".snappy"},
	{Class: classPrefix + "Lz4Codec", Extension: ".lz4"},
	{Class: classPrefix + "ZStandardCodec", Extension: ".zst"},
}

// ForFile is nil for a file that is not compressed.
func ForFile(path string) *Codec {
	path = strings.ToLower(path)
	for i := range codecs {
		if strings.HasSuffix(path, codecs[i].Extension) {
			return &codecs[i]
		}
	}
	return nil
}

// ForClass is nil unless this package can write the format.
func ForClass(class string) *Codec {
	for i := range codecs {
		if codecs[i].Class == class && codecs[i].NewWriter != nil {
			return &codecs[i]
		}
	}
	return nil
}

func buffered(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, 64<<10) }

func readGzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(buffered(r)) }

// readBzip2 accepts an empty file, which Hadoop does for this format alone.
func readBzip2(r io.Reader) (io.Reader, error) {
	from := buffered(r)
	if atEnd(from) {
		return from, nil
	}
	return bzip2.NewReader(from), nil
}

func atEnd(r *bufio.Reader) bool {
	_, err := r.Peek(1)
	return errors.Is(err, io.EOF)
}

// zlibStreams reads streams that follow each other as one.
type zlibStreams struct {
	from   *bufio.Reader
	stream io.Reader
}

func readZlib(r io.Reader) (io.Reader, error) {
	from := buffered(r)
	stream, err := zlib.NewReader(from)
	return &zlibStreams{from, stream}, err
}

func (z *zlibStreams) Read(p []byte) (int, error) {
	n, err := z.stream.Read(p)
	if errors.Is(err, io.EOF) && !atEnd(z.from) {
		err = z.stream.(zlib.Resetter).Reset(z.from, nil)
	}
	return n, err
}

func writeGzip(w io.Writer) (io.WriteCloser, error)  { return gzip.NewWriter(w), nil }
func writeZlib(w io.Writer) (io.WriteCloser, error)  { return zlib.NewWriter(w), nil }
func writeBzip2(w io.Writer) (io.WriteCloser, error) { return bzip2w.NewWriter(w, nil) }
