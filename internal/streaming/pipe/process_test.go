package pipe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"godwit/internal/conf"
)

func TestSplit(t *testing.T) {
	require.Equal(t, []string{"a", "b c", "d 'e'", "f", "g h", `j\`, "k"}, Split(`a  'b c' "d 'e'" f"g h" '' j\ k`))
}

func TestCloseKillsTheProgramsChildren(t *testing.T) {
	command := Command{
		Line: `sh -c 'sleep 3600 & echo $PPID $!; wait'`, Dir: t.TempDir(), Env: os.Environ(),
		Reports: &Reports{Reporting: NewReporting(conf.New(nil)), Log: io.Discard},
	}
	firstLine := make(chan string, 1)
	p, err := Start(t.Context(), command, func(stdout io.Reader) error {
		line, err := bufio.NewReader(stdout).ReadString('\n')
		firstLine <- line
		return err
	})
	require.NoError(t, err)
	defer p.Close()
	var parent, child int
	_, err = fmt.Sscan(<-firstLine, &parent, &child)
	require.NoError(t, err)
	require.Equal(t, os.Getpid(), parent)
	exit, err := unix.PidfdOpen(child, 0)
	require.NoError(t, err)
	defer unix.Close(exit)

	p.Close()
	ready, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(exit), Events: unix.POLLIN}}, 30_000)
	}
	require.NoError(t, err)
	require.Equal(t, 1, ready)
}
