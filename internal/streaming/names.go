package streaming

// Hadoop's classes.
const (
	mapredPackage    = "org.apache.hadoop.mapred."
	libPackage       = mapredPackage + "lib."
	streamingPackage = "org.apache.hadoop.streaming."
	ioPackage        = "org.apache.hadoop.io."

	textClass = ioPackage + "Text"
	longClass = ioPackage + "LongWritable"
	nullClass = ioPackage + "NullWritable"

	textInputFormat     = mapredPackage + "TextInputFormat"
	keyValueInputFormat = mapredPackage + "KeyValueTextInputFormat"
	streamInputFormat   = streamingPackage + "StreamInputFormat"
	textOutputFormat    = mapredPackage + "TextOutputFormat"
	lazyOutputFormat    = libPackage + "LazyOutputFormat"

	fieldSelection    = libPackage + "FieldSelectionMapReduce"
	aggregateCombiner = libPackage + "aggregate.ValueAggregatorCombiner"
	aggregateReducer  = libPackage + "aggregate.ValueAggregatorReducer"
	identityMapper    = libPackage + "IdentityMapper"
	identityReducer   = libPackage + "IdentityReducer"
)

// The properties that are named in more than one place.
const (
	defaultFSProperty      = "fs.defaultFS"
	nameProperty           = "mapreduce.job.name"
	userProperty           = "mapreduce.job.user.name"
	reducesProperty        = "mapreduce.job.reduces"
	inputFormatProperty    = "mapred.input.format.class"
	recordReaderProperty   = "stream.recordreader.class"
	outputFormatProperty   = "mapred.output.format.class"
	lazyFormatProperty     = "mapreduce.output.lazyoutputformat.outputformat"
	outputDirProperty      = "mapreduce.output.fileoutputformat.outputdir"
	partitionerProperty    = "mapred.partitioner.class"
	mapKeyProperty         = "mapreduce.map.output.key.class"
	mapValueProperty       = "mapreduce.map.output.value.class"
	outputKeyProperty      = "mapreduce.job.output.key.class"
	outputValueProperty    = "mapreduce.job.output.value.class"
	addEnvironmentProperty = "stream.addenvironment"
	classpathProperty      = "godwit.classpath"
)

// A role is a place for the user's code.
type role struct {
	name string
	// pipeClass in classProperty means that commandProperty holds a command.
	classProperty, pipeClass, commandProperty string
	// phase names the stream.* properties that apply. A combiner takes the reducer's.
	phase string
}

var (
	mapperRole   = role{"mapper", "mapred.mapper.class", streamingPackage + "PipeMapper", "stream.map.streamprocessor", "map"}
	combinerRole = role{"combiner", "mapred.combiner.class", streamingPackage + "PipeCombiner", "stream.combine.streamprocessor", "reduce"}
	reducerRole  = role{"reducer", "mapred.reducer.class", streamingPackage + "PipeReducer", "stream.reduce.streamprocessor", "reduce"}
)

// A protocol is a way to pass records to and from a command.
type protocol struct{ classPrefix, keyClass, valueClass string }

func (p protocol) writer() string { return streamingPackage + "io." + p.classPrefix + "InputWriter" }
func (p protocol) reader() string { return streamingPackage + "io." + p.classPrefix + "OutputReader" }

const typedBytesClass = "org.apache.hadoop.typedbytes.TypedBytesWritable"

var (
	textProtocol    = protocol{"Text", textClass, textClass}
	keyOnlyProtocol = protocol{"KeyOnlyText", textClass, nullClass}
	// Any other name means text.
	protocols = map[string]protocol{
		"keyonlytext": keyOnlyProtocol,
		"rawbytes":    {"RawBytes", ioPackage + "BytesWritable", ioPackage + "BytesWritable"},
		"typedbytes":  {"TypedBytes", typedBytesClass, typedBytesClass},
	}
)
