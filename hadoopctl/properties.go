package hadoopctl

import (
	"regexp"
	"strconv"
	"strings"
)

// properties are a job's, of which the engine reads the few that shape a worker.
type properties map[string]string

var reference = regexp.MustCompile(`\$\{[^${} ]+\}`)

// deepestReference is Hadoop's own limit.
const deepestReference = 20

// text is the value of the first name that has one, with references to other properties expanded.
func (p properties) text(names ...string) string {
	for _, name := range names {
		value := p[name]
		for range deepestReference {
			value = reference.ReplaceAllStringFunc(value, func(found string) string {
				if inner, known := p[found[2:len(found)-1]]; known && !strings.Contains(inner, found) {
					return inner
				}
				return found
			})
		}
		if value = strings.TrimSpace(value); value != "" {
			return value
		}
	}
	return ""
}

func (p properties) number(name string, fallback int) int {
	number, err := strconv.Atoi(p.text(name))
	if err != nil {
		return fallback
	}
	return number
}

func (p properties) isTrue(name string) bool { return strings.EqualFold(p.text(name), "true") }

// list splits a value at commas.
func (p properties) list(name string) []string {
	var items []string
	for item := range strings.SplitSeq(p.text(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
