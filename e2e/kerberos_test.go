package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKerberisedHadoopSite(t *testing.T) {
	w, dir := newJavaWorld(t), os.Getenv("GODWIT_TEST_KERBEROS")
	if dir == "" {
		t.Skip("set GODWIT_TEST_KERBEROS to the folder of `.ci/kerberos up` to run this test")
	}
	w.env = append(w.env, "KRB5_CONFIG="+dir+"/krb5.conf", "HADOOP_CONF_DIR="+dir+"/conf")
	up := func(login string) *command {
		secure := fmt.Sprintf("engine = \"hadoop\"\nhadoop_home = %q\nhadoop_conf = %q\n%s\n[[site.vm]]\ncores = 1", os.Getenv("HADOOP_HOME"), dir+"/conf", login)
		w.write("cluster.toml", "name = \"test\"\n"+site("a", "a", secure)+clouds("b"))
		return w.godwit("up")
	}
	up("").exits(2, "give its site a principal and a keytab")
	up(fmt.Sprintf("principal = \"godwit\"\nkeytab = %q", dir+"/hadoop.keytab")).exits(2, "cannot log in")
	up(fmt.Sprintf("principal = \"godwit@GODWIT.TEST\"\nkeytab = %q", dir+"/godwit.keytab")).exits(0)

	// The first job puts the text in HDFS, and the second counts it from there.
	w.wordCount("", "", "")
	home := "hdfs:///user/godwit/" + filepath.Base(filepath.Dir(w.dir))
	w.godwit("streaming", "-input", "in", "-output", home+"/text", "-mapper", "cat", "-reducer", "NONE").exits(0)
	w.godwit("verify", home+"/text").exits(0)
	var report driverReport
	w.godwit("jar", "--json", examplesJar(t), "wordcount", "-Dmapreduce.job.reduces=2", home+"/text", "file://"+w.path("out")).exits(0).decode(&report)
	require.Equal(t, map[string]int{"a": tasks, "b": tasks}, report.RunsBySite)
	w.requireCounts("out")
}
