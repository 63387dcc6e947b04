package config

import (
	"fmt"
	"strconv"
	"strings"
)

// CPUs are processor numbers, written as taskset takes them: "0-1,4".
type CPUs []int

// UnmarshalTOML implements toml.Unmarshaler.
func (c *CPUs) UnmarshalTOML(value any) error {
	for stretch := range strings.SplitSeq(fmt.Sprint(value), ",") {
		from, to, isRange := strings.Cut(stretch, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if firstErr != nil || lastErr != nil || first > last || last >= maxCores || len(*c) > maxCores {
			return fmt.Errorf(`cpus is %q; list processor numbers and ranges, such as "0-1,4"`, fmt.Sprint(value))
		}
		for cpu := first; cpu <= last; cpu++ {
			*c = append(*c, cpu)
		}
	}
	return nil
}
