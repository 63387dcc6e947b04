package builtin

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"godwit/internal/streaming/text"
)

// A function folds one key's values. Its report can be folded again, unless it has members to stand for it.
type function interface {
	add(value []byte, count uint64) error
	report() string
}

var functions = map[string]func() function{
	"longvaluesum":   func() function { return &long{0, func(sum, n, count int64) int64 { return sum + n*count }} },
	"longvaluemax":   func() function { return &long{math.MinInt64, func(most, n, _ int64) int64 { return max(most, n) }} },
	"longvaluemin":   func() function { return &long{math.MaxInt64, func(least, n, _ int64) int64 { return min(least, n) }} },
	"doublevaluesum": func() function { return new(doubleSum) },
	"stringvaluemax": func() function { return &extremeString{sign: 1} },
	"stringvaluemin": func() function { return &extremeString{sign: -1} },
	"uniqvaluecount": func() function { return distinct{} },
	"valuehistogram": func() function { return histogram{} },
}

type long struct {
	result int64
	fold   func(result, n, count int64) int64
}

func (l *long) add(value []byte, count uint64) error {
	n, err := strconv.ParseInt(string(value), 10, 64)
	l.result = l.fold(l.result, n, int64(count))
	return err
}

func (l *long) report() string { return strconv.FormatInt(l.result, 10) }

type doubleSum struct{ sum float64 }

func (d *doubleSum) add(value []byte, count uint64) error {
	n, err := parseDouble(string(value))
	// A product would round differently.
	for range count {
		d.sum += n
	}
	return err
}

func (d *doubleSum) report() string { return formatDouble(d.sum) }

type extremeString struct {
	sign int
	best string
	seen bool
}

func (e *extremeString) add(value []byte, _ uint64) error {
	if s := string(value); !e.seen || e.sign*text.Compare(s, e.best) > 0 {
		e.best, e.seen = s, true
	}
	return nil
}

func (e *extremeString) report() string { return e.best }

type distinct map[string]struct{}

func (d distinct) add(value []byte, _ uint64) error {
	d[string(value)] = struct{}{}
	return nil
}

func (d distinct) report() string { return strconv.Itoa(len(d)) }

func (d distinct) members() []string { return slices.SortedFunc(maps.Keys(d), text.Compare) }

type histogram map[string]int64

func (h histogram) add(value []byte, count uint64) (err error) {
	weight := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		weight, err = strconv.ParseInt(string(value[tab+1:]), 10, 64)
		value = value[:tab]
	}
	h[string(value)] += weight * int64(count)
	return err
}

func (h histogram) report() string {
	counts := slices.Sorted(maps.Values(h))
	var total int64
	for _, count := range counts {
		total += count
	}
	n := len(counts)
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		// The conversion forbids a fused multiply-add, which would round differently on some processors.
		difference := float64(count) - mean
		squares += float64(difference * difference)
	}
	deviation := math.Sqrt(squares / float64(n))
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", n, counts[0], counts[n/2], counts[n-1], formatDouble(mean), formatDouble(deviation))
}

func (h histogram) members() []string {
	members := slices.SortedFunc(maps.Keys(h), text.Compare)
	for i, item := range members {
		members[i] = item + "\t" + strconv.FormatInt(h[item], 10)
	}
	return members
}
