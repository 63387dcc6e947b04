package ledger

import (
	"slices"
	"time"

	"godwit/internal/job"
)

// nodeKind is what the tasks of one node have in common.
type nodeKind struct {
	replica int
	voter   string
	phase   job.Phase
}

// assign makes a voter owe a run. Maps are batched; a reduce or a disputed task has a node to itself.
func (u *update) assign(r *Replica, id job.Task, voter string, fresh bool) {
	kind := nodeKind{r.Number, voter, id.Phase}
	node := u.filling[kind]
	if node == nil || node.Fresh != fresh || len(node.Tasks) >= u.batch(r, id.Phase, fresh) {
		u.LastNode++
		node = &Node{ID: u.LastNode, Replica: r.Number, Voter: voter, Fresh: fresh, Since: u.now}
		u.Nodes, u.filling[kind] = append(u.Nodes, node), node
	}
	node.Tasks = append(node.Tasks, id)
	r.task(id).Nodes = append(r.task(id).Nodes, node.ID)
}

func (u *update) batch(r *Replica, phase job.Phase, fresh bool) int {
	if phase == job.Reduce || (fresh && !r.Fresh) {
		return 1
	}
	return u.Header.Batch
}

// release takes a task out of those of its nodes that pass which. Nodes left empty go at the end of the update.
func (u *update) release(r *Replica, id job.Task, which func(*Node) bool) {
	task := r.task(id)
	task.Nodes = slices.DeleteFunc(task.Nodes, func(nodeID int) bool {
		node := u.node(nodeID)
		if !which(node) {
			return false
		}
		node.Tasks = slices.DeleteFunc(node.Tasks, func(other job.Task) bool { return other == id })
		return true
	})
}

// withdraw empties the nodes that pass which.
func (u *update) withdraw(which func(*Node) bool) {
	for _, node := range u.Nodes {
		if which(node) {
			for _, id := range slices.Clone(node.Tasks) {
				u.release(u.replica(node.Replica), id, func(other *Node) bool { return other == node })
			}
		}
	}
}

func (j *Job) claim(agent *Agent, claim Claim, now time.Time) {
	if node := j.node(claim.Node); node != nil && node.Epoch == claim.Epoch && j.offers(node, agent) {
		node.Owner, node.Since, j.Heard[node.Voter] = agent.Agent, now, now
		node.Epoch++
	}
}

// offers reports whether an agent may claim a node. Reduces are held back while lost map output is made again.
func (j *Job) offers(node *Node, agent *Agent) bool {
	return node.Owner == "" && node.Voter == j.voter(agent) && agent.Live() && agent.Runs(j.Header.Runtime) &&
		(node.Tasks[0].Phase == job.Map || j.replica(node.Replica).holds(job.Map))
}
