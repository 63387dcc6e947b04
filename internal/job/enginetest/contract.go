package enginetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"godwit/internal/job"
	"godwit/internal/store"
)

// Open returns a site for a Streaming job with one map over input, and one reduce.
type Open func(t *testing.T, input, mapper, reducer string) *Site

var (
	theMap    = job.Task{Phase: job.Map}
	theReduce = job.Task{Phase: job.Reduce}
)

// Contract checks what agents rely on in any engine.
func Contract(t *testing.T, open Open) {
	for name, check := range map[string]func(*testing.T, Open){
		"segments have the fixed format":     fixedFormat,
		"a broken program is a failure":      brokenProgram,
		"a killed program abstains":          killedProgram,
		"a failed fetch abstains":            failedFetch,
		"damage comes before any failure":    damage,
		"an ended context stops the program": cancellation,
	} {
		t.Run(name, func(t *testing.T) { check(t, open) })
	}
}

// RequireAbstention checks that err says nothing about the job.
func RequireAbstention(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorAs(t, err, new(*job.Failure))
}

func fixedFormat(t *testing.T, open Open) {
	site := open(t, "b\t2\na\t9\nb\t1\na\t9\n", "cat", "cat")
	maps, err := site.RunPhase(t.Context(), job.Map, nil)
	require.NoError(t, err)
	segment, err := site.Read(maps[0].Pieces[0])
	require.NoError(t, err)
	require.Equal(t, "\x01\x01\x02a9\x01\x01\x01b1\x01\x01\x01b2", string(segment))

	reduces, err := site.RunPhase(t.Context(), job.Reduce, maps)
	require.NoError(t, err)
	require.Equal(t, job.Part{Name: "part-00000", Blob: job.BlobOf([]byte("a\t9\na\t9\nb\t1\nb\t2\n"))}, reduces[0].Pieces[0].Part)
}

func brokenProgram(t *testing.T, open Open) {
	site := open(t, "a\n", `sh -c "echo reporter:status:busy >&2; echo in $GODWIT_CLOUD >&2; exit 3"`, "cat")
	_, err := site.RunJob(t.Context())
	require.ErrorAs(t, err, new(*job.Failure))
	require.Contains(t, site.Log.String(), "in cloud\n")
	require.NotContains(t, site.Log.String(), "reporter:status:busy\n")
}

func killedProgram(t *testing.T, open Open) {
	_, err := open(t, "a\n", `sh -c "kill -9 $$"`, "cat").RunJob(t.Context())
	RequireAbstention(t, err)
}

func failedFetch(t *testing.T, open Open) {
	site := open(t, "a\n", "cat", "cat")
	run := site.NewRun(theMap, nil)
	run.Chunk = func(context.Context, job.Blob) (string, error) { return "", fmt.Errorf("the peer left: %w", io.EOF) }
	_, err := site.Engine.Run(t.Context(), run)
	RequireAbstention(t, err)
}

func damage(t *testing.T, open Open) {
	var lines strings.Builder
	for i := range 200_000 {
		fmt.Fprintln(&lines, i)
	}
	for _, reducer := range []string{"cat", "false"} {
		site := open(t, lines.String(), "cat", reducer)
		maps, err := site.RunPhase(t.Context(), job.Map, nil)
		require.NoError(t, err)
		piece := maps[0].Pieces[0]
		good, err := site.Read(piece)
		require.NoError(t, err)
		for name, bad := range map[string][]byte{
			"last byte":  append(bytes.Clone(good[:len(good)-1]), 'x'),
			"cut short":  good[:len(good)/2],
			"huge count": append([]byte("\x01\x00\xff\xff\xff\xff\xff\xff\xff\x7fa"), good...),
			"missing":    nil,
		} {
			require.NoError(t, site.Store.Remove(piece.Key))
			if bad != nil {
				require.NoError(t, store.Put(site.Store, piece.Key, bytes.NewReader(bad)))
			}
			_, err = site.Engine.Run(t.Context(), site.NewRun(theReduce, maps))
			require.ErrorAs(t, err, new(*job.DamagedSegment), "%s, with %s", name, reducer)
		}
	}
}

type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(data []byte) (int, error) {
	c()
	return len(data), nil
}

func cancellation(t *testing.T, open Open) {
	site := open(t, "a\n", `sh -c "echo started >&2; sleep 3600"`, "cat")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := site.NewRun(theMap, nil)
	run.Stderr = cancelOnWrite(cancel)
	_, err := site.Engine.Run(ctx, run)
	require.ErrorIs(t, err, context.Canceled)
}
