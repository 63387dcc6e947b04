package segment

import (
	"bytes"
	"cmp"
	"io"
	"math"
)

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

// A head is a segment's first record that is not yet emitted.
type head struct {
	Reader
	rank []byte
}

// ended is greater than any string's digit.
const ended = digit(math.MaxUint64)

// A tournament is a loser tree. Head i plays first at node (len(heads)+i)/2.
type tournament struct {
	merger
	heads []head
	nodes []player
}

type player struct {
	digit digit
	head  int
}

func (m merger) mergeAtOnce(sources []Source, emit Emit) error {
	if len(sources) == 0 {
		return nil
	}
	t := tournament{m, make([]head, len(sources)), make([]player, len(sources))}
	players := make([]player, len(sources))
	for i, open := range sources {
		r, err := open()
		if err != nil {
			return err
		}
		defer r.Close()
		t.heads[i].from = r
		if players[i], err = t.advance(i); err != nil {
			return err
		}
	}
	for winner := t.seed(1, players); winner.digit != ended; {
		h := &t.heads[winner.head]
		err := emit(h.key, h.value, h.count)
		if err != nil {
			return err
		}
		if winner, err = t.advance(winner.head); err != nil {
			return err
		}
		winner = t.replay(winner)
	}
	return nil
}

func (t *tournament) advance(i int) (player, error) {
	h := &t.heads[i]
	switch {
	case !h.Next():
		return player{ended, i}, h.Err()
	case t.Order == nil:
		h.rank = h.key
	default:
		h.rank = t.Order(h.rank[:0], h.key)
	}
	return player{digitOf(h.rank), i}, nil
}

// seed plays the first round below a node and returns its winner.
func (t *tournament) seed(node int, players []player) player {
	if node >= len(players) {
		return players[node-len(players)]
	}
	winner, loser := t.seed(2*node, players), t.seed(2*node+1, players)
	if t.beats(loser, winner) {
		winner, loser = loser, winner
	}
	t.nodes[node] = loser
	return winner
}

func (t *tournament) replay(p player) player {
	for node := (len(t.nodes) + p.head) / 2; node > 0; node /= 2 {
		if waiting := t.nodes[node]; t.beats(waiting, p) {
			t.nodes[node], p = p, waiting
		}
	}
	return p
}

func (t *tournament) beats(a, b player) bool {
	if a.digit == b.digit {
		return t.winsTie(a, b)
	}
	return a.digit < b.digit
}

func (t *tournament) winsTie(a, b player) bool {
	if a.digit == ended {
		return false
	}
	x, y := &t.heads[a.head], &t.heads[b.head]
	order := 0
	if a.digit.partial() {
		order = bytes.Compare(x.rank, y.rank)
	}
	if order == 0 && t.wholeRecords {
		order = cmp.Or(bytes.Compare(x.key, y.key), bytes.Compare(x.value, y.value))
	}
	return order < 0 || order == 0 && a.head < b.head
}
