// Package builtin has the Java mappers and reducers that Streaming users name.
package builtin

import (
	"bytes"
	"strings"

	"godwit/internal/job"
	"godwit/internal/segment"
	"godwit/internal/streaming/text"
)

// Aggregator is ValueAggregatorReducer or its combiner. Keys are Type:id, and the type says what to make of their values.
type Aggregator struct {
	next      segment.Emit
	combining bool
	key       []byte
	function  function
}

// NewAggregator emits a report under each id or, when combining, values that lead to the same report.
func NewAggregator(combining bool, next segment.Emit) *Aggregator {
	return &Aggregator{next: next, combining: combining}
}

// Add is a segment.Emit.
func (a *Aggregator) Add(key, value []byte, count uint64) error {
	if a.function == nil || !bytes.Equal(key, a.key) {
		if err := a.Finish(); err != nil {
			return err
		}
		kind, _, typed := bytes.Cut(key, []byte(":"))
		newFunction := functions[strings.ToLower(string(kind))]
		if !typed || newFunction == nil {
			return job.Failf("the key %.80q has no aggregate type; write it as LongValueSum:id or the like", key)
		}
		a.key, a.function = append(a.key[:0], key...), newFunction()
	}
	if err := a.function.add(text.Valid(value), count); err != nil {
		return job.Failf("the value %.80q of the key %.80q is not a number of its aggregate type", value, key)
	}
	return nil
}

// Finish emits the result for the last key.
func (a *Aggregator) Finish() error {
	function := a.function
	if a.function = nil; function == nil {
		return nil
	}
	if !a.combining {
		_, id, _ := bytes.Cut(a.key, []byte(":"))
		return a.next(text.Valid(id), []byte(function.report()), 1)
	}
	set, isSet := function.(interface{ members() []string })
	if !isSet {
		return a.next(a.key, []byte(function.report()), 1)
	}
	for _, member := range set.members() {
		if err := a.next(a.key, []byte(member), 1); err != nil {
			return err
		}
	}
	return nil
}
