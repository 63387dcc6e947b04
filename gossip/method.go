package gossip

import (
	"context"
	"time"

	"godwit/internal/trust"
)

// Method is a protocol of one request and one reply.
type Method[Request, Reply any] struct {
	Name string
	// Patience is how long either end waits for the other.
	Patience time.Duration
}

// Refusal is an error that the other end sent, as opposed to a failure to reach it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

type answer[Reply any] struct {
	Reply   Reply   `json:"reply"`
	Refusal Refusal `json:"refusal,omitempty"`
}

// Call asks a peer, which may be the host itself.
func (m Method[Request, Reply]) Call(ctx context.Context, h *Host, to Peer, request Request) (Reply, error) {
	got, err := m.exchange(ctx, h, to, request)
	if err == nil && got.Refusal != "" {
		err = got.Refusal
	}
	return got.Reply, err
}

func (m Method[Request, Reply]) exchange(ctx context.Context, h *Host, to Peer, request Request) (got answer[Reply], err error) {
	// libp2p does not dial itself.
	if own, served := h.methods.Load(m.Name); served && to.Key == h.self.Key {
		return own.(func(context.Context, trust.Member, Request) answer[Reply])(ctx, h.self, request), ctx.Err()
	}
	conn, err := h.Open(ctx, to, m.Name, m.Patience)
	if err != nil {
		return got, err
	}
	defer conn.Close()
	if err := conn.Send(request); err != nil {
		return got, err
	}
	err = conn.Receive(&got)
	return got, err
}

// Serve answers peers.
func (m Method[Request, Reply]) Serve(h *Host, handle func(ctx context.Context, from trust.Member, request Request) (Reply, error)) {
	respond := func(ctx context.Context, from trust.Member, request Request) answer[Reply] {
		reply, err := handle(ctx, from, request)
		if err != nil {
			return answer[Reply]{Refusal: Refusal(err.Error())}
		}
		return answer[Reply]{Reply: reply}
	}
	h.methods.Store(m.Name, respond)
	h.Serve(m.Name, m.Patience, func(ctx context.Context, from trust.Member, conn *Conn) {
		var request Request
		if conn.Receive(&request) == nil {
			_ = conn.Send(respond(ctx, from, request)) // A caller that has gone will ask again.
		}
	})
}
