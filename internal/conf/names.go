package conf

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Current is the name that a property has today.
func Current(name string) string { return cmp.Or(renamed[name], name) }

// Modernise returns the properties under their current names. Where both names are set, the current one wins.
func Modernise(properties map[string]string) map[string]string {
	modern := make(map[string]string, len(properties))
	for _, given := range slices.Sorted(maps.Keys(properties)) {
		name := Current(strings.TrimSpace(given))
		if _, both := properties[name]; name == given || !both {
			modern[name] = properties[given]
		}
	}
	return modern
}

// renamed has the deprecated names that bear on a Streaming job.
var renamed = map[string]string{
	"create.empty.dir.if.nonexist":                   "mapreduce.jobcontrol.createdir.ifnotexist",
	"dfs.block.size":                                 "dfs.blocksize",
	"fs.default.name":                                "fs.defaultFS",
	"io.sort.factor":                                 "mapreduce.task.io.sort.factor",
	"io.sort.mb":                                     "mapreduce.task.io.sort.mb",
	"io.sort.spill.percent":                          "mapreduce.map.sort.spill.percent",
	"key.value.separator.in.input.line":              "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"map.input.file":                                 "mapreduce.map.input.file",
	"map.input.length":                               "mapreduce.map.input.length",
	"map.input.start":                                "mapreduce.map.input.start",
	"map.output.key.field.separator":                 "mapreduce.map.output.key.field.separator",
	"map.output.key.value.fields.spec":               "mapreduce.fieldsel.map.output.key.value.fields.spec",
	"mapred.cache.archives":                          "mapreduce.job.cache.archives",
	"mapred.cache.archives.filesizes":                "mapreduce.job.cache.archives.filesizes",
	"mapred.cache.files":                             "mapreduce.job.cache.files",
	"mapred.cache.files.filesizes":                   "mapreduce.job.cache.files.filesizes",
	"mapred.compress.map.output":                     "mapreduce.map.output.compress",
	"mapred.data.field.separator":                    "mapreduce.fieldsel.data.field.separator",
	"mapred.input.dir":                               "mapreduce.input.fileinputformat.inputdir",
	"mapred.input.dir.formats":                       "mapreduce.input.multipleinputs.dir.formats",
	"mapred.input.dir.mappers":                       "mapreduce.input.multipleinputs.dir.mappers",
	"mapred.input.dir.recursive":                     "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.input.pathFilter.class":                  "mapreduce.input.pathFilter.class",
	"mapred.jar":                                     "mapreduce.job.jar",
	"mapred.job.classpath.archives":                  "mapreduce.job.classpath.archives",
	"mapred.job.classpath.files":                     "mapreduce.job.classpath.files",
	"mapred.job.id":                                  "mapreduce.job.id",
	"mapred.job.map.memory.mb":                       "mapreduce.map.memory.mb",
	"mapred.job.name":                                "mapreduce.job.name",
	"mapred.job.priority":                            "mapreduce.job.priority",
	"mapred.job.queue.name":                          "mapreduce.job.queuename",
	"mapred.job.reduce.input.buffer.percent":         "mapreduce.reduce.input.buffer.percent",
	"mapred.job.reduce.markreset.buffer.percent":     "mapreduce.reduce.markreset.buffer.percent",
	"mapred.job.reduce.memory.mb":                    "mapreduce.reduce.memory.mb",
	"mapred.job.reduce.total.mem.bytes":              "mapreduce.reduce.memory.totalbytes",
	"mapred.lazy.output.format":                      "mapreduce.output.lazyoutputformat.outputformat",
	"mapred.line.input.format.linespermap":           "mapreduce.input.lineinputformat.linespermap",
	"mapred.linerecordreader.maxlength":              "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.map.child.env":                           "mapreduce.map.env",
	"mapred.map.child.java.opts":                     "mapreduce.map.java.opts",
	"mapred.map.child.log.level":                     "mapreduce.map.log.level",
	"mapred.map.max.attempts":                        "mapreduce.map.maxattempts",
	"mapred.map.output.compression.codec":            "mapreduce.map.output.compress.codec",
	"mapred.map.tasks":                               "mapreduce.job.maps",
	"mapred.map.tasks.speculative.execution":         "mapreduce.map.speculative",
	"mapred.mapoutput.key.class":                     "mapreduce.map.output.key.class",
	"mapred.mapoutput.value.class":                   "mapreduce.map.output.value.class",
	"mapred.max.map.failures.percent":                "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":             "mapreduce.reduce.failures.maxpercent",
	"mapred.max.split.size":                          "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.min.split.size":                          "mapreduce.input.fileinputformat.split.minsize",
	"mapred.min.split.size.per.node":                 "mapreduce.input.fileinputformat.split.minsize.per.node",
	"mapred.min.split.size.per.rack":                 "mapreduce.input.fileinputformat.split.minsize.per.rack",
	"mapred.output.compress":                         "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":                "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.compression.type":                 "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.dir":                              "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.class":                        "mapreduce.job.output.key.class",
	"mapred.output.key.comparator.class":             "mapreduce.job.output.key.comparator.class",
	"mapred.output.value.class":                      "mapreduce.job.output.value.class",
	"mapred.output.value.groupfn.class":              "mapreduce.job.output.group.comparator.class",
	"mapred.reduce.child.env":                        "mapreduce.reduce.env",
	"mapred.reduce.child.java.opts":                  "mapreduce.reduce.java.opts",
	"mapred.reduce.child.log.level":                  "mapreduce.reduce.log.level",
	"mapred.reduce.max.attempts":                     "mapreduce.reduce.maxattempts",
	"mapred.reduce.slowstart.completed.maps":         "mapreduce.job.reduce.slowstart.completedmaps",
	"mapred.reduce.tasks":                            "mapreduce.job.reduces",
	"mapred.reduce.tasks.speculative.execution":      "mapreduce.reduce.speculative",
	"mapred.speculative.execution.slowTaskThreshold": "mapreduce.job.speculative.slowtaskthreshold",
	"mapred.speculative.execution.speculativeCap":    "mapreduce.job.speculative.speculative-cap-running-tasks",
	"mapred.task.id":                                 "mapreduce.task.attempt.id",
	"mapred.task.is.map":                             "mapreduce.task.ismap",
	"mapred.task.partition":                          "mapreduce.task.partition",
	"mapred.task.timeout":                            "mapreduce.task.timeout",
	"mapred.text.key.comparator.options":             "mapreduce.partition.keycomparator.options",
	"mapred.text.key.partitioner.options":            "mapreduce.partition.keypartitioner.options",
	"mapred.textoutputformat.separator":              "mapreduce.output.textoutputformat.separator",
	"mapred.tip.id":                                  "mapreduce.task.id",
	"mapred.work.output.dir":                         "mapreduce.task.output.dir",
	"mapred.working.dir":                             "mapreduce.job.working.dir",
	"mapreduce.combine.class":                        "mapreduce.job.combine.class",
	"mapreduce.inputformat.class":                    "mapreduce.job.inputformat.class",
	"mapreduce.job.counters.limit":                   "mapreduce.job.counters.max",
	"mapreduce.map.class":                            "mapreduce.job.map.class",
	"mapreduce.outputformat.class":                   "mapreduce.job.outputformat.class",
	"mapreduce.partitioner.class":                    "mapreduce.job.partitioner.class",
	"mapreduce.reduce.class":                         "mapreduce.job.reduce.class",
	"mapreduce.user.classpath.first":                 "mapreduce.job.user.classpath.first",
	"min.num.spills.for.combine":                     "mapreduce.map.combine.minspills",
	"reduce.output.key.value.fields.spec":            "mapreduce.fieldsel.reduce.output.key.value.fields.spec",
	"user.name":                                      "mapreduce.job.user.name",
}
