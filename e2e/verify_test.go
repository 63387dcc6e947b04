package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVerifyCatchesEveryAlteration(t *testing.T) {
	w := newWorld(t)
	w.wordCount("", "", "env = [\"TOKEN=hunter2\"]\n")
	w.godwit("run", "job.toml").exits(0)
	require.Contains(t, w.godwit("verify", "out").exits(0).stdout.String(), "shared one machine")
	part, certificate := w.read("out/part-00000"), w.read("out/_CERTIFICATE")
	require.NotContains(t, certificate, "hunter2")
	forged := strings.Replace(part, "word", "ward", 1)
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	require.Contains(t, certificate, hash(w.read("map.sh")))

	for finding, alter := range map[string]func(){
		`"part-00000" was changed`:    func() { w.write("copy/part-00000", forged) },
		`"part-00001" was changed`:    func() { w.write("copy/part-00001", w.read("out/part-00001")+"more\t1\n") },
		`"part-00001" is missing`:     func() { require.NoError(t, os.Remove(w.path("copy/part-00001"))) },
		`"_SUCCESS" is missing`:       func() { require.NoError(t, os.Remove(w.path("copy/_SUCCESS"))) },
		"_CERTIFICATE is missing":     func() { require.NoError(t, os.Remove(w.path("copy/_CERTIFICATE"))) },
		`"part-00002" is not part`:    func() { w.write("copy/part-00002", "") },
		`"more/part-0" is not part`:   func() { w.write("copy/more/part-0", "") },
		"damaged":                     func() { w.write("copy/_CERTIFICATE", certificate[:len(certificate)/2]) },
		"altered":                     func() { w.write("copy/_CERTIFICATE", strings.Replace(certificate, `"local"`, `"clouds"`, 1)) },
		"not the one that was signed": func() { w.write("copy/_CERTIFICATE", strings.Replace(certificate, hash(w.read("in/0")), hash(""), 1)) },
		"not the one that was attested": func() {
			w.write("copy/part-00000", forged)
			w.write("copy/_CERTIFICATE", strings.Replace(certificate, hash(part), hash(forged), 1))
		},
	} {
		require.NoError(t, os.RemoveAll(w.path("copy")))
		require.NoError(t, os.CopyFS(w.path("copy"), os.DirFS(w.path("out"))))
		w.godwit("verify", "copy").exits(0)
		alter()
		require.Contains(t, w.godwit("verify", "copy").exits(1).stdout.String(), finding)
	}
}

func TestVerifyTrustsNoStranger(t *testing.T) {
	w, stranger := newWorld(t), newSerialWorld(t)
	for _, user := range []*world{w, stranger} {
		user.wordCount("", "", "")
		user.godwit("run", "job.toml").exits(0)
	}
	key := "home/throw-away/operator.pub"
	require.Contains(t, w.godwit("verify", stranger.path("out")).exits(1).stdout.String(), "not trusted")
	w.godwit("verify", stranger.path("out"), "--trust", stranger.path(key)).exits(0)
	w.godwit("verify", stranger.path("out"), "--trust", stranger.read(key)).exits(0)
	w.godwit("verify", "out", "--trust", stranger.path(key)).exits(1)
	w.godwit("verify", "out", "--trust", "job.toml").exits(2, "the key must be")
	w.godwit("verify", "nowhere").exits(2, "not a folder")
}
