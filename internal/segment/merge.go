package segment

import "io"

// Source opens a segment.
type Source func() (io.ReadCloser, error)

// Merge emits a reduce's input: always the least of the segments' first records, and on a tie the earlier segment's.
// When it succeeds it has read every source to its end.
func Merge(config Config, sources []Source, emit Emit) error {
	return merger{Config: config}.merge(sources, emit)
}

type merger struct {
	Config
	// wholeRecords breaks ties by key and value, as a map's sort does.
	wholeRecords bool
}

// merge joins only neighbours in its early passes, which keeps ties in order, and no more of them than it must.
func (m merger) merge(sources []Source, emit Emit) error {
	if len(sources) <= m.FanIn {
		return m.mergeAtOnce(sources, emit)
	}
	var merged spool
	defer merged.close()
	var fewer []Source
	for len(sources) > 1 && len(fewer)+len(sources) > m.FanIn {
		n := min(m.FanIn, len(sources), len(fewer)+len(sources)-m.FanIn+1)
		joined, err := merged.write(m.Config, func(emit Emit) error { return m.mergeAtOnce(sources[:n], emit) })
		if err != nil {
			return err
		}
		fewer, sources = append(fewer, joined...), sources[n:]
	}
	return m.merge(append(fewer, sources...), emit)
}

func (m merger) mergeAtOnce(sources []Source, emit Emit) error {
	if len(sources) == 0 {
		return nil
	}
	t := tournament{m, make([]head, len(sources)), make([]int, len(sources))}
	for i, open := range sources {
		r, err := open()
		if err != nil {
			return err
		}
		defer r.Close()
		space := blocks.Get().(*block)
		defer blocks.Put(space)
		t.heads[i].Reader = Reader{from: r, buffer: space[:]}
		if err := t.heads[i].advance(m.Order); err != nil {
			return err
		}
	}
	for winner := t.seed(1); t.heads[winner].digit != ended; winner = t.replay(winner) {
		h := &t.heads[winner]
		if err := emit(h.key, h.value, h.count); err != nil {
			return err
		}
		if err := h.advance(m.Order); err != nil {
			return err
		}
	}
	return nil
}
