package streaming_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"godwit/internal/job"
)

// tarOf gives each regular member its own name for content.
func tarOf(t *testing.T, members ...tar.Header) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, member := range members {
		if member.Linkname == "" {
			member.Size = int64(len(member.Name))
		}
		require.NoError(t, w.WriteHeader(&member))
		_, err := w.Write([]byte(member.Name)[:member.Size])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return packed.String()
}

func zipOf(t *testing.T, name string, statedSize uint64) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	member, err := w.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: 1, UncompressedSize64: statedSize})
	require.NoError(t, err)
	_, err = member.Write([]byte("z"))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestArchivesAreUnpacked(t *testing.T) {
	dir := files{
		"in": "", "b.zip": zipOf(t, "deep/z", 1),
		"a.tar.gz": tarOf(t, tar.Header{Name: "./d/x"}, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "d/x"}),
	}.write(t)
	got, _ := runJob(t, newSite(t, dir, "-archives", "a.tar.gz#a,b.zip", "-mapper", "cat a/l b.zip/deep/z"))
	require.Equal(t, part("./d/xz\t\n"), got)
}

func TestBadArchivesFailTheJob(t *testing.T) {
	outside := t.TempDir()
	for name, content := range map[string]string{
		"parent.tar":  tarOf(t, tar.Header{Name: "../x"}),
		"link.tar":    tarOf(t, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "l/x"}),
		"parent.zip":  zipOf(t, "../x", 1),
		"huge.zip":    zipOf(t, "x", 1<<40),
		"corrupt.zip": "not a zip",
	} {
		_, err := newSite(t, files{"in": "", name: content}.write(t), "-archives", name, "-mapper", "cat").RunJob(t.Context())
		require.ErrorAs(t, err, new(*job.Failure), name)
		require.NoFileExists(t, filepath.Join(outside, "x"))
	}
}
