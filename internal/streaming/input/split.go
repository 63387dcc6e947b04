package input

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"godwit/internal/codec"
	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/store"
	"godwit/internal/streaming/text"
)

const (
	minSizeProperty = "mapreduce.input.fileinputformat.split.minsize"
	maxSizeProperty = "mapreduce.input.fileinputformat.split.maxsize"
	linesProperty   = "mapreduce.input.lineinputformat.linespermap"
	// A file's last split may be this much larger than the others.
	slop = 1.1
)

type splitter struct {
	conf   *conf.Conf
	source store.Source
	layout job.Layout
	inputs map[string]int
	capped bool
}

// Split cuts files into the maps' splits, largest first. Capped is streaming.Options.CapSplits.
func Split(source store.Source, c *conf.Conf, format Format, files []Match, capped bool) (job.Layout, error) {
	s := splitter{conf: c, source: source, inputs: map[string]int{}, capped: capped}
	cut := s.bySize
	switch format {
	case NLines:
		cut = s.byLines
	case Combined:
		cut = s.combine
	}
	if err := cmp.Or(cut(files), c.Err()); err != nil {
		return job.Layout{}, err
	}
	slices.SortStableFunc(s.layout.Splits, func(a, b job.Split) int { return cmp.Compare(length(b.Ranges), length(a.Ranges)) })
	return s.layout, nil
}

func length(ranges []job.Range) (total int64) {
	for _, r := range ranges {
		total += r.Length
	}
	return total
}

func (s *splitter) rangeOf(file Match, start, length int64) job.Range {
	index, known := s.inputs[file.Path]
	if !known {
		index = len(s.layout.Inputs)
		s.inputs[file.Path], s.layout.Inputs = index, append(s.layout.Inputs, file.File())
	}
	return job.Range{Input: index, Start: start, Length: length}
}

// add names the property to raise if there are too many splits.
func (s *splitter) add(property string, ranges ...job.Range) error {
	if len(s.layout.Splits) == job.MaxMaps {
		return fmt.Errorf("the job has over %d maps; raise %s, or read small files with CombineTextInputFormat", job.MaxMaps, property)
	}
	s.layout.Splits = append(s.layout.Splits, job.Split{Ranges: ranges})
	return nil
}

func (s *splitter) blockSize(file Match) int64 {
	return cmp.Or(file.BlockSize, int64(s.conf.IntWithin("fs.local.block.size", 32<<20, 1, math.MaxInt)))
}

func splittable(file Match) bool { return codec.ForFile(file.Path) == nil }

func (s *splitter) bySize(files []Match) error {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	goal := total / int64(max(1, s.conf.Int("mapreduce.job.maps", 2)))
	if limit := int64(s.conf.Int(maxSizeProperty, 0)); s.capped && limit > 0 {
		goal = min(goal, limit)
	}
	least := int64(max(1, s.conf.Int(minSizeProperty, 1)))
	for _, file := range files {
		size := max(least, min(goal, s.blockSize(file)))
		var start int64
		for ; splittable(file) && float64(file.Size-start)/float64(size) > slop; start += size {
			if err := s.add(minSizeProperty, s.rangeOf(file, start, size)); err != nil {
				return err
			}
		}
		if err := s.add(minSizeProperty, s.rangeOf(file, start, file.Size-start)); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) byLines(files []Match) error {
	lines := s.conf.Int(linesProperty, 1)
	for _, file := range files {
		if !splittable(file) {
			return fmt.Errorf("NLineInputFormat cannot count the lines of %s; decompress it", file.Path)
		}
		if err := s.cutAtLines(file, lines); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) cutAtLines(file Match, lines int) error {
	r, err := s.source.Open(file.Path)
	if err != nil {
		return err
	}
	defer r.Close()
	scanner := text.NewScanner(io.NewSectionReader(r, 0, file.Size), 0)
	defer scanner.Close()
	scanner.Keep = 1
	for start, n := int64(0), 1; ; n++ {
		_, more := scanner.Next()
		if end := scanner.Offset(); end > start && (n == lines || !more) {
			// A map skips the line that its first byte is in, so the split starts on the terminator before.
			first := max(start-1, 0)
			if err := s.add(linesProperty, s.rangeOf(file, first, end-1-first)); err != nil {
				return err
			}
			start, n = end, 0
		}
		if !more {
			return scanner.Err()
		}
	}
}

func (s *splitter) combine(files []Match) error {
	most := int64(s.conf.IntWithin(maxSizeProperty, 0, 0, math.MaxInt))
	var ranges []job.Range
	var gathered int64
	for _, file := range files {
		for start, first := int64(0), true; first || start < file.Size; first = false {
			size := s.combinedPiece(file, start, most)
			ranges, start, gathered = append(ranges, s.rangeOf(file, start, size)), start+size, gathered+size
			if most > 0 && gathered >= most {
				if err := s.add(maxSizeProperty, ranges...); err != nil {
					return err
				}
				ranges, gathered = nil, 0
			}
		}
	}
	if ranges == nil {
		return nil
	}
	return s.add(maxSizeProperty, ranges...)
}

// combinedPiece halves the last two pieces of a block, so that neither is tiny.
func (s *splitter) combinedPiece(file Match, start, most int64) int64 {
	left := file.Size - start
	if most == 0 || !splittable(file) {
		return left
	}
	if file.BlockSize > 0 {
		left = min(left, file.BlockSize-start%file.BlockSize)
	}
	if left > most && left/2 < most {
		return left / 2
	}
	return min(left, most)
}
