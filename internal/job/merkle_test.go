package job

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "godwit/internal/seeded"
)

var anyPart = rapid.Custom(func(t *rapid.T) Part {
	return Part{Name: rapid.StringN(0, 3, -1).Draw(t, "name"), Blob: BlobOf(rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "data"))}
})

func TestAProofHoldsForItsOwnPartAndPlaceOnly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(anyPart, 1, 40).Draw(t, "parts")
		tree, index := NewTree(parts), rapid.IntRange(0, len(parts)-1).Draw(t, "index")
		root, proof := tree.Root(), tree.Proof(index)
		require.True(t, Proves(root, parts[index], index, len(parts), proof))

		other, place := anyPart.Draw(t, "other"), rapid.IntRange(-1, len(parts)).Draw(t, "place")
		if Proves(root, other, place, len(parts), proof) {
			require.Equal(t, parts[place], other)
		}
		require.False(t, Proves(root, parts[index], index, len(parts)+1, proof))
		require.False(t, Proves(root, parts[index], index, len(parts), append(proof, root)))
	})
}

func TestOnlyEqualListsShareARoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		few := rapid.SliceOfN(rapid.SampledFrom([]Part{{}, {Name: "a"}}), 0, 5)
		a, b := few.Draw(t, "a"), few.Draw(t, "b")
		require.Equal(t, slices.Equal(a, b), NewTree(a).Root() == NewTree(b).Root())
	})
}

func TestCheckFailsOnOtherBytes(t *testing.T) {
	blob := BlobOf([]byte("godwit"))
	for data, want := range map[string]error{"godwit": nil, "godwit, and the next": nil, "godwiT": ErrMismatch, "god": ErrMismatch} {
		_, err := io.ReadAll(blob.Check(bytes.NewReader([]byte(data))))
		require.Equal(t, want, err, data)
	}
}
