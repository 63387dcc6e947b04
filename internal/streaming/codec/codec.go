// Package codec has the compression formats that Hadoop picks by a file's name or by a class.
package codec

import (
	"bufio"
	"compress/bzip2"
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

func readGzip(r io.Reader) (io.Reader, error)  { return gzip.NewReader(buffered(r)) }
func readZlib(r io.Reader) (io.Reader, error)  { return zlib.NewReader(buffered(r)) }
func readBzip2(r io.Reader) (io.Reader, error) { return bzip2.NewReader(buffered(r)), nil }

func writeGzip(w io.Writer) (io.WriteCloser, error)  { return gzip.NewWriter(w), nil }
func writeZlib(w io.Writer) (io.WriteCloser, error)  { return zlib.NewWriter(w), nil }
func writeBzip2(w io.Writer) (io.WriteCloser, error) { return bzip2w.NewWriter(w, nil) }
