package hadoopctl

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"godwit/internal/job"
	"godwit/internal/store"
)

const compressProperty = "mapreduce.output.fileoutputformat.compress"

// codec compresses with the library that the embedded engine uses. Java's would give other bytes, and so a false alarm.
type codec struct {
	extension string
	newWriter func(io.Writer) (io.WriteCloser, error)
}

var deflate = &codec{".deflate", func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil }}

var codecs = map[string]*codec{
	"DefaultCodec": deflate,
	"DeflateCodec": deflate,
	"GzipCodec":    {".gz", func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }},
	"BZip2Codec":   {".bz2", func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) }},
}

// sharedCodec is nil unless the job compresses its output and a replica could run on the embedded engine.
func sharedCodec(runtime job.Runtime, p properties) *codec {
	if runtime != job.Streaming || !p.isTrue(compressProperty) {
		return nil
	}
	return codecs[strings.TrimPrefix(cmp.Or(p.text(compressProperty+".codec"), "DefaultCodec"), "org.apache.hadoop.io.compress.")]
}

// compress replaces the plain part that a worker wrote, if the plan has a codec. A Streaming task has at most one.
func (p *plan) compress(s store.Store, key string, output job.Output) (job.Output, error) {
	if p.codec == nil || len(output.Pieces) != 1 || output.Pieces[0].Name == "" {
		return output, nil
	}
	plain := output.Pieces[0]
	file, err := s.Create(key)
	if err != nil {
		return job.Output{}, err
	}
	defer file.Discard()
	hasher := job.NewHasher()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, hasher), 256<<10)
	compressor, err := p.codec.newWriter(buffered)
	if err == nil {
		err = errors.Join(copyPiece(compressor, s, plain), compressor.Close(), buffered.Flush())
	}
	if err != nil {
		return job.Output{}, err
	}
	output.Pieces = []job.Piece{{Part: job.Part{Name: plain.Name + p.codec.extension, Blob: hasher.Blob()}, Key: key}}
	return output, errors.Join(file.Commit(), s.Remove(plain.Key))
}
