// Package shipped lists the files that go with a job and puts them where its tasks find them.
package shipped

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"godwit/internal/job"
	"godwit/internal/store"
	"godwit/internal/streaming/input"
)

const maxFiles = 100_000

// List gathers what a job ships.
type List struct {
	Source store.Source
	// Dir is where relative paths start.
	Dir     string
	Entries []job.Shipped
	origins map[string]string
}

// Add takes paths or patterns, each with an optional #name, and returns the names that they get in a working directory.
func (l *List) Add(items []string, archives bool) ([]string, error) {
	var names []string
	for _, item := range items {
		pattern, fragment, _ := strings.Cut(item, "#")
		matches, err := l.find(pattern)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			name := cmp.Or(fragment, path.Base(match.Path))
			if err := l.addNamed(name, match, archives); err != nil {
				return nil, err
			}
			names = append(names, name)
		}
	}
	return names, nil
}

// find takes a name as it is typed, and failing that as the URI that Hadoop takes it for.
func (l *List) find(pattern string) ([]input.Match, error) {
	if pattern == "" {
		return nil, fmt.Errorf("a shipped file has an empty path; look for a stray comma")
	}
	matches, err := input.Glob(l.Source, l.Dir, pattern)
	if unescaped, bad := url.PathUnescape(pattern); len(matches) == 0 && bad == nil && unescaped != pattern {
		matches, err = input.Glob(l.Source, l.Dir, unescaped)
	}
	if err == nil && len(matches) == 0 {
		err = fmt.Errorf("the shipped file %s does not exist; check the path", input.Absolute(l.Dir, pattern))
	}
	return matches, err
}

func (l *List) addNamed(name string, match input.Match, archive bool) error {
	switch origin, taken := l.origins[name]; {
	case !filepath.IsLocal(name) || name == "." || strings.Contains(name, "/"):
		return fmt.Errorf("%s cannot be shipped as %q; give a plain file name after the #", match.Path, name)
	case taken && origin == match.Path:
		return nil
	case taken:
		return fmt.Errorf("%s and %s would both be shipped as %s; rename one with PATH#NAME", origin, match.Path, name)
	case l.origins == nil:
		l.origins = map[string]string{}
	}
	l.origins[name] = match.Path
	return l.addTree(job.Shipped{Name: name, Archive: archive && !match.Folder}, match, 0)
}

func (l *List) addTree(entry job.Shipped, match input.Match, depth int) error {
	if err := cmp.Or(input.CheckText("the shipped file", match.Path), input.CheckText("the name", entry.Name)); err != nil {
		return err
	}
	if len(l.Entries) >= maxFiles {
		return fmt.Errorf("the job ships over %d files; pack them into an archive", maxFiles)
	}
	if !match.Folder {
		entry.File = match.File()
		l.Entries = append(l.Entries, entry)
		return nil
	}
	children, err := match.Children(l.Source, depth)
	if len(children) == 0 {
		l.Entries = append(l.Entries, job.Shipped{Name: entry.Name, Folder: true})
	}
	for i := 0; i < len(children) && err == nil; i++ {
		err = l.addTree(job.Shipped{Name: entry.Name + "/" + children[i].Name}, children[i], depth+1)
	}
	return err
}
