package gossip

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"godwit/internal/trust"
)

var whoAmI = Method[string, string]{Name: "who", Patience: time.Minute}

func start(t *testing.T, identity trust.Identity) *Host {
	h, err := NewHost(identity, "/ip4/127.0.0.1/tcp/0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

func TestOnlyCertifiedPeersAreServed(t *testing.T) {
	operator := trust.NewKey()
	certify := func(by trust.Key, name string) trust.Identity {
		return trust.Certify(by, trust.NewKey(), trust.Member{Agent: name})
	}
	server := start(t, certify(operator, "server"))
	whoAmI.Serve(server, func(_ context.Context, from trust.Member, refusal string) (string, error) {
		if refusal != "" {
			return "", errors.New(refusal)
		}
		return from.Agent, nil
	})
	friend := start(t, certify(operator, "friend"))
	for _, h := range []*Host{friend, server} {
		name, err := whoAmI.Call(t.Context(), h, server.Self(), "")
		require.NoError(t, err)
		require.Equal(t, h.Member.Agent, name)
		_, err = whoAmI.Call(t.Context(), h, server.Self(), "no")
		require.Equal(t, Refusal("no"), err)
	}

	borrowed := friend.Identity
	borrowed.Key = trust.NewKey()
	for name, identity := range map[string]trust.Identity{"a stranger": certify(trust.NewKey(), "friend"), "a borrowed credential": borrowed} {
		answer, err := whoAmI.Call(t.Context(), start(t, identity), server.Self(), "")
		require.Error(t, err, name)
		require.Empty(t, answer)
	}
	_, err := whoAmI.Call(t.Context(), friend, Peer{trust.NewKey().Public(), server.Self().Address}, "")
	require.Error(t, err, "the server must prove its key too")
}

func TestASlowMethodStopsWhenItsCallerGoes(t *testing.T) {
	h := start(t, trust.Certify(trust.NewKey(), trust.NewKey(), trust.Member{}))
	slow, stopped := Method[int, int]{Name: "slow", Patience: time.Minute, Slow: true}, make(chan struct{})
	ctx, leave := context.WithCancel(t.Context())
	slow.Serve(h, func(ctx context.Context, _ trust.Member, _ int) (int, error) {
		defer close(stopped)
		leave()
		<-ctx.Done()
		return 0, nil
	})
	_, err := slow.Call(ctx, h, h.Self(), 0)
	require.Error(t, err)
	<-stopped
}
