package streaming

import (
	"cmp"
	"encoding/binary"
	"net/url"
	"strconv"

	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/segment"
	"godwit/internal/streaming/builtin"
	"godwit/internal/streaming/text"
)

// A step is a job's mapper, combiner or reducer. With no command, selection or aggregate, it passes records on.
type step struct {
	role          role
	class         string
	takes, gives  shape
	command       string
	commandInput  text.Layout
	commandOutput text.Splitter
	selection     *builtin.Selection
}

func (p *plan) readStep(c *conf.Conf, r role, takes shape) step {
	s := step{role: r, class: c.Class(r.classProperty, ""), takes: takes, gives: textShape}
	plainLines := r == mapperRole && c.Class(inputFormatProperty, textInputFormat) == textInputFormat
	switch {
	case s.class == "", s.class == identityMapper && r == mapperRole, s.class == identityReducer && r != mapperRole:
		s.gives = takes
	case s.class == r.pipeClass:
		p.readCommand(c, &s, plainLines)
	case s.class == fieldSelection && r == mapperRole:
		s.selection = builtin.NewSelection(c, job.Map, plainLines)
	case s.class == fieldSelection:
		s.selection = builtin.NewSelection(c, job.Reduce, false)
		if noKey, noValue := s.selection.Absent(); noKey && noValue {
			s.gives = shape{}
		} else if noKey {
			s.gives.key = ""
		} else if noValue {
			s.gives.value = ""
		}
	case s.aggregates() && r != mapperRole:
	default:
		p.needJava("the " + r.name + " " + s.class)
	}
	return s
}

func (s *step) aggregates() bool { return s.class == aggregateCombiner || s.class == aggregateReducer }

func (p *plan) readCommand(c *conf.Conf, s *step, plainLines bool) {
	var err error
	if s.command, err = url.QueryUnescape(c.String(s.role.commandProperty, "")); err != nil || s.command == "" {
		c.Reject(s.role.commandProperty, "give the "+s.role.name+" a command")
	}
	prefix := "stream." + s.role.phase
	switch writer := c.Class(prefix+".input.writer.class", textProtocol.writer()); writer {
	case textProtocol.writer():
		s.commandInput.Separator = c.String(prefix+".input.field.separator", "\t")
		s.commandInput.NoKey = s.role == mapperRole && c.Bool("stream.map.input.ignoreKey", plainLines)
	case keyOnlyProtocol.writer():
		s.commandInput.NoValue = true
	default:
		p.needJava("the record encoding " + writer)
	}
	switch reader := c.Class(prefix+".output.reader.class", textProtocol.reader()); reader {
	case textProtocol.reader():
		s.commandOutput.Separator = []byte(c.String(prefix+".output.field.separator", "\t"))
		s.commandOutput.KeyFields = c.Int("stream.num."+s.role.phase+".output.key.fields", 1)
	case keyOnlyProtocol.reader():
		s.gives.value = nullClass
	default:
		p.needJava("the record encoding " + reader)
	}
}

func appendOffset(dst, key []byte) []byte {
	return strconv.AppendUint(dst, binary.BigEndian.Uint64(key), 10)
}

// spell gives next the text of records of this shape, as far as the layout shows them.
func (s shape) spell(layout text.Layout, next segment.Emit) segment.Emit {
	offsets, nulls := s.key == longClass && !layout.NoKey, s.value == nullClass && !layout.NoValue
	if !offsets && !nulls {
		return next
	}
	var digits []byte
	null := []byte("(null)")
	return func(key, value []byte, count uint64) error {
		if offsets && len(key) != 8 {
			return segment.ErrMalformed
		}
		if offsets {
			digits = appendOffset(digits[:0], key)
			key = digits
		}
		if nulls {
			value = null
		}
		return next(key, value, count)
	}
}

// into fails at the step's first record, as Hadoop does, if the job declares other classes for them.
func (s *step) into(declared shape, next segment.Emit) segment.Emit {
	if s.gives == declared {
		return next
	}
	got, want, part := s.gives.key, declared.key, "key"
	if got == want {
		got, want, part = s.gives.value, declared.value, "value"
	}
	return refuse(job.Failf("type mismatch: the %s's %ss are %s, but the job expects %s; a mapper command, such as cat, gives text",
		s.role.name, part, cmp.Or(got, "null"), want))
}

func refuse(err error) segment.Emit { return func([]byte, []byte, uint64) error { return err } }
