package streaming

import (
	"math"
	"strconv"
	"strings"
	"time"

	"godwit/internal/codec"
	"godwit/internal/conf"
	"godwit/internal/segment"
	"godwit/internal/streaming/input"
	"godwit/internal/streaming/keyfield"
	"godwit/internal/streaming/pipe"
)

// A plan is what a job's properties mean.
type plan struct {
	// needsJava is the first thing found that the engine cannot do.
	needsJava *NeedsJava

	reader                    input.Reader
	mapper, combiner, reducer step
	// shuffled is what the job declares its maps to emit.
	shuffled shape
	hash     keyfield.Hash
	sort     segment.Config
	output   outputFormat

	timeout   time.Duration
	anyStatus bool
	reporting pipe.Reporting
}

// A shape is the Java classes of a record. A class is empty where there is only a null.
type shape struct{ key, value string }

var textShape = shape{textClass, textClass}

type outputFormat struct {
	separator     string
	codec         *codec.Codec
	lazy, discard bool
}

const (
	defaultSortMB = 64
	defaultFanIn  = 64
	// maxFanIn keeps a few tasks at once within the usual limit on open files.
	maxFanIn = 256
)

func newPlan(properties map[string]string) (*plan, error) {
	c := conf.New(properties)
	p := &plan{
		timeout:   time.Duration(min(max(c.Int("mapreduce.task.timeout", 600_000), 0), math.MaxInt32)) * time.Millisecond,
		anyStatus: !c.Bool("stream.non.zero.exit.is.failure", true),
	}
	for _, name := range []string{classpathProperty, "mapreduce.input.pathFilter.class", "stream.io.identifier.resolver.class"} {
		if value := c.String(name, ""); value != "" {
			p.needJava(value)
		}
	}
	p.reader = input.NewReader(c, p.readInputFormat(c))
	read := textShape
	if p.reader.OffsetKeys() {
		read.key = longClass
	}
	p.mapper = p.readStep(c, mapperRole, read)
	reduces := c.Int(reducesProperty, 1)
	if reduces > 0 {
		p.readShuffle(c)
		p.combiner, p.reducer = p.readStep(c, combinerRole, p.shuffled), p.readStep(c, reducerRole, p.shuffled)
	}
	p.readPartitioner(c, reduces)
	p.readOutputFormat(c)
	p.reporting = pipe.NewReporting(c)
	return p, c.Err()
}

func (p *plan) needJava(what string) {
	if p.needsJava == nil {
		p.needsJava = &NeedsJava{what}
	}
}

func (p *plan) readInputFormat(c *conf.Conf) input.Format {
	switch class := c.Class(inputFormatProperty, textInputFormat); class {
	case textInputFormat:
	case keyValueInputFormat:
		return input.KeyValue
	case libPackage + "NLineInputFormat":
		return input.NLines
	case libPackage + "CombineTextInputFormat":
		return input.Combined
	case streamInputFormat:
		switch reader := c.Class(recordReaderProperty, ""); {
		case reader == "" || strings.HasSuffix(reader, "LineRecordReader"):
			return input.KeyValue
		case reader != streamingPackage+"StreamXmlRecordReader":
			p.needJava("the record reader " + reader)
		case c.Bool("stream.recordreader.slowmatch", false):
			p.needJava("StreamXmlRecordReader's slowmatch")
		default:
			return input.XML
		}
	default:
		p.needJava("the input format " + class)
	}
	return input.Lines
}

func (p *plan) readShuffle(c *conf.Conf) {
	p.shuffled = shape{
		key:   c.Class(mapKeyProperty, c.Class(outputKeyProperty, longClass)),
		value: c.Class(mapValueProperty, c.Class(outputValueProperty, textClass)),
	}
	p.sort = segment.Config{
		Order:  p.readOrder(c, "mapreduce.job.output.key.comparator.class"),
		Memory: c.IntWithin("mapreduce.task.io.sort.mb", defaultSortMB, 1, segment.MaxMemory>>20) << 20,
		FanIn:  min(max(c.Int("mapreduce.task.io.sort.factor", defaultFanIn), 2), maxFanIn),
	}
	// Streaming groups by equal keys, whichever of the known comparators is named for it.
	p.readOrder(c, "mapreduce.job.output.group.comparator.class")
}

func (p *plan) readPartitioner(c *conf.Conf, reduces int) {
	switch class := c.Class(partitionerProperty, libPackage+"HashPartitioner"); class {
	case libPackage + "HashPartitioner":
		if p.hash = keyfield.HashText; p.shuffled.key == longClass {
			p.hash = keyfield.HashOffset
		}
	case libPackage + "KeyFieldBasedPartitioner":
		if reduces <= 1 {
			// Hadoop never makes a partitioner then, so its options may be anything.
			return
		}
		specs := readSpecs(c, "mapreduce.partition.keypartitioner.options", "num.key.fields.for.partition")
		if p.hash = specs.Hash; p.shuffled.key == longClass {
			p.hash = func(key []byte) int32 { return specs.Hash(appendOffset(nil, key)) }
		}
	default:
		p.needJava("the partitioner " + class)
	}
}

func (p *plan) readOrder(c *conf.Conf, property string) segment.Order {
	switch class := c.Class(property, ""); class {
	case "", p.shuffled.key + "$Comparator":
	case libPackage + "KeyFieldBasedComparator", "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator":
		order := readSpecs(c, "mapreduce.partition.keycomparator.options", "").Order()
		if order == nil || p.shuffled.key != longClass {
			return order
		}
		// Hadoop takes an offset's first byte for the length of a text.
		return func(dst, key []byte) []byte { return order(dst, key[min(1, len(key)):]) }
	default:
		p.needJava("the comparator " + class)
	}
	return nil
}

// readSpecs lets a property that counts the leading fields override the options.
func readSpecs(c *conf.Conf, optionsProperty, countProperty string) *keyfield.Specs {
	options := c.String(optionsProperty, "")
	if c.String(countProperty, "") != "" {
		options = ""
		if count := c.Int(countProperty, 0); count > 0 {
			options = "-k1," + strconv.Itoa(count)
		}
	}
	specs, err := keyfield.Parse(options, c.String("mapreduce.map.output.key.field.separator", "\t"))
	if err != nil {
		c.Reject(optionsProperty, err.Error())
	}
	return &specs
}

func (p *plan) readOutputFormat(c *conf.Conf) {
	p.output.separator = c.String("mapreduce.output.textoutputformat.separator", "\t")
	class := c.Class(outputFormatProperty, textOutputFormat)
	if p.output.lazy = class == lazyOutputFormat; p.output.lazy {
		class = c.Class(lazyFormatProperty, textOutputFormat)
	}
	if p.output.discard = class == libPackage+"NullOutputFormat"; !p.output.discard && class != textOutputFormat {
		p.needJava("the output format " + class)
	}
	if c.Bool("mapreduce.output.fileoutputformat.compress", false) {
		class := c.Class("mapreduce.output.fileoutputformat.compress.codec", codec.Default)
		if p.output.codec = codec.ForClass(class); p.output.codec == nil {
			p.needJava("the codec " + class)
		}
	}
}
