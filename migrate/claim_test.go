package migrate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"godwit/internal/job"
	"godwit/internal/ledger"
)

func offer(id job.ID, node int) ledger.Offer {
	return ledger.Offer{Job: id, Node: ledger.Node{ID: node, Epoch: 10 * node}}
}

func TestFreeSlotsAreSharedAmongJobs(t *testing.T) {
	board := ledger.Board{
		Owned: []ledger.Offer{offer("old", 1)},
		Open:  []ledger.Offer{offer("old", 2), offer("old", 3), offer("new", 1), offer("new", 2)},
	}
	require.Empty(t, Claims(board, 1))
	require.Equal(t, []ledger.Claim{{Job: "new", Node: 1, Epoch: 10}, {Job: "old", Node: 2, Epoch: 20}}, Claims(board, 3))
	require.Len(t, Claims(board, 100), 4)
}
