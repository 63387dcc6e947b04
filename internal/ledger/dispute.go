package ledger

import (
	"slices"

	"godwit/internal/job"
	"godwit/internal/verdict"
)

// Dispute is two runs of one task that came out differently.
type Dispute struct {
	Task  job.Task `json:"task"`
	Sides [2]Side  `json:"sides"`
}

// Side is one of those runs.
type Side struct {
	Agent       Agent               `json:"agent"`
	Attestation verdict.Attestation `json:"attestation"`
}

// Dispute finds what made a job stop as nondeterministic. It returns nil if the agents that could show it are gone.
func (s *State) Dispute(id job.ID) (*Dispute, error) {
	j := s.job(id)
	if j == nil {
		return nil, ErrUnknownJob
	}
	if j.Report.Error != nil && j.Report.Error.Task != nil {
		return s.disputeOver(j, *j.Report.Error.Task), nil
	}
	for task := range j.Header.AllTasks {
		if dispute := s.disputeOver(j, task); dispute != nil {
			return dispute, nil
		}
	}
	return nil, nil
}

func (s *State) disputeOver(j *Job, id job.Task) *Dispute {
	var runs []Run
	for _, r := range j.Replicas {
		runs = append(runs, r.task(id).Runs...)
	}
	runs = slices.DeleteFunc(runs, func(run Run) bool { return s.Agents[run.Agent] == nil })
	for _, first := range runs {
		for _, second := range runs {
			if first.Result != second.Result && first.Voter != second.Voter {
				return &Dispute{id, [2]Side{s.side(j, id, first), s.side(j, id, second)}}
			}
		}
	}
	return nil
}

func (s *State) side(j *Job, id job.Task, run Run) Side {
	side := Side{Agent: *s.Agents[run.Agent]}
	batch, _ := j.Batches[run.Batch].Batch.Peek() // It was read once before, when it was recorded.
	for _, attestation := range batch.Attestations {
		if attestation.Task == id && attestation.Attempt == run.Attempt {
			side.Attestation = attestation
		}
	}
	return side
}
