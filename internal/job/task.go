package job

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Phase is the map or the reduce half of a job.
type Phase int

// The phases, in the order that they run.
const (
	Map Phase = iota
	Reduce
)

func (p Phase) String() string {
	if p == Map {
		return "map"
	}
	return "reduce"
}

// Task is one map over a split or one reduce over a partition, with Hadoop's own number.
type Task struct {
	Phase  Phase
	Number int
}

// String spells a task as the end of Hadoop's task id, such as m_000003.
func (t Task) String() string { return fmt.Sprintf("%.1s_%06d", t.Phase, t.Number) }

// Compare orders tasks as they run.
func (t Task) Compare(other Task) int {
	return cmp.Or(cmp.Compare(t.Phase, other.Phase), cmp.Compare(t.Number, other.Number))
}

// MarshalText implements encoding.TextMarshaler.
func (t Task) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Task) UnmarshalText(text []byte) error {
	letter, digits, _ := strings.Cut(string(text), "_")
	number, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || (letter != "m" && letter != "r") {
		return fmt.Errorf("%q is not a task such as m_000003", text)
	}
	*t = Task{Map, int(number)}
	if letter == "r" {
		t.Phase = Reduce
	}
	return nil
}
