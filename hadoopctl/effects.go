package hadoopctl

import (
	"fmt"
	"regexp"
)

// externalWriter matches the output formats that are known to write somewhere other than a file system.
var externalWriter = regexp.MustCompile(`^(?:` +
	`org\.apache\.hadoop\.mapred(?:uce)?\.lib\.db\.DB|` +
	`org\.apache\.hadoop\.hbase\.mapred(?:uce)?\.(?:Multi)?Table|` +
	`org\.apache\.(?:accumulo|cassandra|gora|hive\.hcatalog|kudu|phoenix|sqoop|hadoop\.dynamodb)\..*|` +
	`org\.elasticsearch\..*|com\.mongodb\..*\.Mongo|com\.google\.cloud\.hadoop\.io\.bigquery\..*` +
	`)OutputFormat$`)

// fileWriter matches those of their relatives that only write files.
var fileWriter = regexp.MustCompile(`FileOutputFormat$`)

// refuseExternalEffects is given a job's output formats and their superclasses.
func refuseExternalEffects(classes []row) error {
	for _, class := range classes {
		if name := class.text(0); externalWriter.MatchString(name) && !fileWriter.MatchString(name) {
			return fmt.Errorf("%s writes outside the file system, where every replica would write and none could be checked; "+
				"write files instead, and load them once they are verified", name)
		}
	}
	return nil
}
