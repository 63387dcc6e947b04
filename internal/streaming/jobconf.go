package streaming

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"godwit/internal/conf"
	"godwit/internal/job"
	"godwit/internal/streaming/input"
)

// jobConf turns options into the properties that Hadoop's StreamJob would set.
type jobConf struct {
	*conf.Conf
	Options
	properties map[string]string
	// shipped has the names in a task's working directory.
	shipped []string
}

func (j *jobConf) build() error {
	j.properties[addEnvironmentProperty] = strings.Join(append([]string{"HADOOP_ROOT_LOGGER="}, j.Env...), " ")
	if j.Reducers != nil {
		j.properties[reducesProperty] = strconv.Itoa(*j.Reducers)
	}
	if j.Reducer == "NONE" {
		j.properties[reducesProperty] = "0"
	}
	mapperPipes, reducerPipes := j.setCode(mapperRole, j.Mapper), false
	if mapperPipes {
		j.properties["mapred.map.runner.class"] = streamingPackage + "PipeMapRunner"
	}
	j.setCode(combinerRole, j.Combiner)
	switch {
	case j.reduces() == 0:
	case strings.EqualFold(j.Reducer, "aggregate"):
		j.properties[combinerRole.classProperty], j.properties[reducerRole.classProperty] = aggregateCombiner, aggregateReducer
	default:
		reducerPipes = j.setCode(reducerRole, j.Reducer)
	}
	if p, decides := j.setProtocols("map", mapperPipes); decides {
		j.properties[mapKeyProperty], j.properties[mapValueProperty] = p.keyClass, p.valueClass
		if j.reduces() == 0 {
			j.properties[outputKeyProperty], j.properties[outputValueProperty] = p.keyClass, p.valueClass
		}
	}
	if p, decides := j.setProtocols("reduce", reducerPipes); decides {
		j.properties[outputKeyProperty], j.properties[outputValueProperty] = p.keyClass, p.valueClass
	}
	return cmp.Or(j.setInputFormat(), j.setOutputFormat(), j.setClass("-partitioner", partitionerProperty, j.Partitioner), j.Err())
}

func (j *jobConf) reduces() int { return j.IntWithin(reducesProperty, 1, 0, job.MaxReduces) }

// setCode reports whether code is a command rather than a class.
func (j *jobConf) setCode(r role, code string) bool {
	if code == "" {
		return false
	}
	if j.namesClass(code) {
		j.properties[r.classProperty] = code
		return false
	}
	program, _, _ := strings.Cut(code, " ")
	if slices.ContainsFunc(j.Programs, func(p string) bool { return input.Absolute(j.Dir, p) == input.Absolute(j.Dir, program) }) {
		code = path.Base(program) + code[len(program):]
	}
	j.properties[r.classProperty], j.properties[r.commandProperty] = r.pipeClass, javaEscapes.Replace(url.QueryEscape(code))
	return true
}

// javaEscapes has the two differences between URLEncoder and url.QueryEscape.
var javaEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

var classForm = regexp.MustCompile(`^([a-z_]\w*\.)+[A-Z][\w$]*$`)

// namesClass guesses what Hadoop finds out by loading the class. A name with one dot is more likely a script, such as map.R.
func (j *jobConf) namesClass(code string) bool {
	return classForm.MatchString(code) && !slices.Contains(j.shipped, code) && (strings.Count(code, ".") > 1 || len(j.LibJars) > 0)
}

// setProtocols returns the protocol of a phase's output, and whether that decides the classes of its records.
func (j *jobConf) setProtocols(phase string, pipes bool) (protocol, bool) {
	in, out := "stream."+phase+".input", "stream."+phase+".output"
	if j.IO != "" {
		j.properties[in], j.properties[out] = j.IO, j.IO
	}
	named := func(property string) protocol {
		return cmp.Or(protocols[strings.ToLower(j.String(property, ""))], textProtocol)
	}
	j.properties[in+".writer.class"], j.properties[out+".reader.class"] = named(in).writer(), named(out).reader()
	_, chosen := j.properties[out]
	return named(out), pipes || chosen
}

// shortNames are the classes that Streaming finds without a package.
var shortNames = map[string]string{
	"TextInputFormat": mapredPackage, "KeyValueTextInputFormat": mapredPackage,
	"SequenceFileInputFormat": mapredPackage, "SequenceFileAsTextInputFormat": mapredPackage,
	"StreamInputFormat": streamingPackage, "AutoInputFormat": streamingPackage, "StreamXmlRecordReader": streamingPackage,
}

func (j *jobConf) setClass(flag, property, class string) error {
	if class == "" {
		return nil
	}
	class = shortNames[class] + class
	switch {
	case !strings.Contains(class, ".") && len(j.LibJars) == 0:
		return fmt.Errorf("%s: there is no class %s; give its full name, with the package", flag, class)
	case strings.HasPrefix(class, "org.apache.hadoop.mapreduce."):
		return fmt.Errorf("%s: Streaming cannot use %s; name its twin under org.apache.hadoop.mapred", flag, class)
	}
	j.properties[property] = class
	return nil
}

func (j *jobConf) setInputFormat() error {
	if err := j.setClass("-inputformat", inputFormatProperty, cmp.Or(j.InputFormat, textInputFormat)); err != nil || j.InputReader == "" {
		return err
	}
	if format := j.properties[inputFormatProperty]; j.InputFormat == "" || format == keyValueInputFormat || format == mapredPackage+"SequenceFileInputFormat" {
		j.properties[inputFormatProperty] = streamInputFormat
	}
	parts := strings.Split(j.InputReader, ",")
	for _, setting := range parts[1:] {
		name, value, _ := strings.Cut(setting, "=")
		j.properties["stream.recordreader."+name] = value
	}
	return j.setClass("-inputreader", recordReaderProperty, parts[0])
}

func (j *jobConf) setOutputFormat() error {
	property := outputFormatProperty
	if j.LazyOutput {
		j.properties[outputFormatProperty], property = lazyOutputFormat, lazyFormatProperty
	}
	return j.setClass("-outputformat", property, cmp.Or(j.OutputFormat, textOutputFormat))
}
