package segment

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
)

// A head is a segment's first record that is not yet emitted.
type head struct {
	// These are the first two digits of the rank. Neighbours in a merge are close, so one would often tie.
	digit, second digit
	rank          []byte
	Reader
}

// ended is greater than any string's digit.
const ended = digit(math.MaxUint64)

func (h *head) advance(order Order) error {
	switch {
	case !h.Next():
		h.digit = ended
		return h.Err()
	case order == nil:
		h.rank = h.key
	default:
		h.rank = order(h.rank[:0], h.key)
	}
	h.digit, h.second = digitOf(h.rank), digitOf(h.rank[min(len(h.rank), digitBytes):])
	return nil
}

// A tournament is a loser tree. Each node holds the head that lost there, and head i plays first at node (len(heads)+i)/2.
type tournament struct {
	merger
	heads []head
	nodes []int
}

// seed plays the first round below a node and returns its winner.
func (t *tournament) seed(node int) int {
	if node >= len(t.heads) {
		return node - len(t.heads)
	}
	winner, loser := t.seed(2*node), t.seed(2*node+1)
	if t.beats(loser, winner) {
		winner, loser = loser, winner
	}
	t.nodes[node] = loser
	return winner
}

// replay finds the winner after the last one has advanced.
func (t *tournament) replay(winner int) int {
	for node := (len(t.nodes) + winner) / 2; node > 0; node /= 2 {
		// Subtracting and masking spare the processor a branch that it cannot predict.
		rival := t.nodes[node]
		x, y := &t.heads[rival], &t.heads[winner]
		low, upset := bits.Sub64(uint64(x.second), uint64(y.second), 0)
		high, upset := bits.Sub64(uint64(x.digit), uint64(y.digit), upset)
		if low|high == 0 && t.beats(rival, winner) {
			upset = 1
		}
		swap := (rival ^ winner) & -int(upset)
		t.nodes[node], winner = rival^swap, winner^swap
	}
	return winner
}

func (t *tournament) beats(a, b int) bool {
	x, y := &t.heads[a], &t.heads[b]
	if x.digit != y.digit || x.digit == ended {
		return x.digit < y.digit
	}
	order := cmp.Compare(x.second, y.second)
	if order == 0 && x.second.partial() {
		order = bytes.Compare(x.rank, y.rank)
	}
	if order == 0 && t.wholeRecords {
		order = cmp.Or(bytes.Compare(x.key, y.key), bytes.Compare(x.value, y.value))
	}
	return order < 0 || order == 0 && a < b
}
