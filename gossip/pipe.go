package gossip

import (
	"errors"
	"net"
)

// pipe is one end of a stream from a host to itself.
type pipe struct{ net.Conn }

func newPipe() (near, far pipe) {
	near.Conn, far.Conn = net.Pipe()
	return near, far
}

func (pipe) CloseWrite() error { return errors.ErrUnsupported }

func (p pipe) Reset() error { return p.Close() }
