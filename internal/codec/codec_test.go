package codec

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStreamsThatFollowEachOtherAreOneFile(t *testing.T) {
	for _, name := range []string{"a.gz", "a.bz2", "a.deflate"} {
		var file bytes.Buffer
		for _, content := range []string{"one ", "", "two"} {
			w, err := ForFile(name).NewWriter(&file)
			require.NoError(t, err)
			_, err = io.WriteString(w, content)
			require.NoError(t, err)
			require.NoError(t, w.Close())
		}
		r, err := ForFile(name).NewReader(&file)
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		require.Equal(t, "one two", string(content), name)
	}
}
