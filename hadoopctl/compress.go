package hadoopctl

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"godwit/internal/codec"
	"godwit/internal/job"
	"godwit/internal/store"
)

const compressProperty = "mapreduce.output.fileoutputformat.compress"

// sharedCodec is nil unless the job compresses its output and a replica could run on the embedded engine.
// Java's own codec would then give other bytes, and so a false alarm.
func sharedCodec(runtime job.Runtime, p properties) *codec.Codec {
	if runtime != job.Streaming || !p.isTrue(compressProperty) {
		return nil
	}
	return codec.ForClass(cmp.Or(p.text(compressProperty+".codec"), codec.Default))
}

// compress replaces the plain part that a worker wrote for a task, if the plan has a codec.
func (p *plan) compress(s store.Store, task job.Task, key string, output job.Output) (job.Output, error) {
	part := slices.IndexFunc(output.Pieces, func(piece job.Piece) bool { return piece.Name == fmt.Sprintf("part-%05d", task.Number) })
	if p.codec == nil || part < 0 {
		return output, nil
	}
	plain := output.Pieces[part]
	file, err := s.Create(key)
	if err != nil {
		return job.Output{}, err
	}
	defer file.Discard()
	hasher := job.NewHasher()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, hasher), 256<<10)
	compressor, err := p.codec.NewWriter(buffered)
	if err == nil {
		err = errors.Join(copyPiece(compressor, s, plain), compressor.Close(), buffered.Flush())
	}
	if err != nil {
		return job.Output{}, err
	}
	output.Pieces[part] = job.Piece{Part: job.Part{Name: plain.Name + p.codec.Extension, Blob: hasher.Blob()}, Key: key}
	slices.SortStableFunc(output.Pieces, job.Piece.Compare)
	return output, file.Commit()
}
