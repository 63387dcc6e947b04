package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"godwit/internal/job"
	"godwit/internal/trust"
	"godwit/internal/verdict"
)

// Members lists the agents by name.
func (s *State) Members() []Agent {
	agents := make([]Agent, 0, len(s.Agents))
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		agents = append(agents, *s.Agents[name])
	}
	return agents
}

// Status is a job's report, and whether the agents still keep its data.
type Status struct {
	Report job.Report `json:"report"`
	Open   bool       `json:"open"`
}

// Status describes one job.
func (s *State) Status(id job.ID, now time.Time) (Status, error) {
	if j := s.job(id); j != nil {
		return Status{j.describe(now), true}, nil
	}
	if report := s.report(id); report != nil {
		return Status{Report: *report}, nil
	}
	return Status{}, ErrUnknownJob
}

// Recent describes the last few closed jobs, then all the open ones.
func (s *State) Recent(closed int, now time.Time) []job.Report {
	reports := append([]job.Report{}, s.Reports[max(0, len(s.Reports)-closed):]...)
	for _, j := range s.Jobs {
		reports = append(reports, j.describe(now))
	}
	return reports
}

func (j *Job) describe(now time.Time) job.Report {
	report := j.Report
	report.RunsBySite, report.Outvoted, report.Counters = maps.Clone(report.RunsBySite), slices.Clone(report.Outvoted), job.Counters{}
	if report.Error != nil {
		report.Error = new(*report.Error)
	}
	report.Seconds = cmp.Or(j.Ended, now).Sub(report.Started).Round(time.Millisecond).Seconds()
	if len(j.Replicas) == 0 {
		return report
	}
	lead := slices.MaxFunc(j.Replicas, func(a, b *Replica) int { return j.advance(a) - j.advance(b) })
	report.Tasks.MapsDone, report.Tasks.ReducesDone = lead.Held[job.Map], lead.Held[job.Reduce]
	if j.agrees(lead) {
		report.Counters.Merge(lead.Counters)
		report.Stats.Merge(lead.Stats)
		if report.State == job.Running && lead.holds(j.Header.Final()) {
			report.State = job.Verified
		}
	}
	return report
}

// advance orders replicas by how near they are to being published.
func (j *Job) advance(r *Replica) int {
	advance := r.Held[job.Map] + r.Held[job.Reduce]*(j.Header.Maps+1)
	if j.agrees(r) {
		advance += (j.Header.Maps + 1) * (j.Header.Reduces + 1)
	}
	return advance
}

// Brief is what an agent needs to start on a job.
type Brief struct {
	Job trust.Signed[job.Header] `json:"job"`
	// Stocked are the agents that have the job's blobs, the likeliest to answer first.
	Stocked []Agent `json:"stocked"`
}

// Brief describes an open job to an agent.
func (s *State) Brief(id job.ID) (Brief, error) {
	j := s.job(id)
	if j == nil {
		return Brief{}, ErrUnknownJob
	}
	brief := Brief{Job: j.Signed}
	for _, name := range j.Header.Stocked {
		if agent := s.Agents[name]; agent != nil {
			brief.Stocked = append(brief.Stocked, *agent)
		}
	}
	slices.SortStableFunc(brief.Stocked, func(a, b Agent) int { return s.doubt(j, a.Agent) - s.doubt(j, b.Agent) })
	return brief, nil
}

// doubt is higher for an agent that is less likely to deliver a job's data.
func (s *State) doubt(j *Job, name string) int {
	agent := s.Agents[name]
	switch {
	case agent == nil || !agent.Live():
		return 2
	case slices.Contains(j.Slow, j.voter(agent)) || slices.Contains(j.Report.Outvoted, j.voter(agent)):
		return 1
	}
	return 0
}

// Whereabouts says who has each task's output. It is a hint: the bytes are checked against the verdicts.
type Whereabouts struct {
	// Holders is by task number, the likeliest to deliver first.
	Holders [][]Holder       `json:"holders"`
	Agents  map[string]Agent `json:"agents"`
}

// Evidence is a proof, and where the output that it speaks of is.
type Evidence struct {
	Proof verdict.Proof `json:"proof"`
	Whereabouts
}

// Inputs is the evidence that a replica's reduces need. Without proof it is only the whereabouts.
func (s *State) Inputs(id job.ID, replica int, proof bool) (Evidence, error) {
	j := s.job(id)
	if j == nil || j.replica(replica) == nil {
		return Evidence{}, ErrUnknownJob
	}
	replicas := []*Replica{j.replica(replica)}
	evidence := Evidence{Whereabouts: s.whereabouts(j, replicas, job.Map)}
	if proof {
		evidence.Proof = j.proof(replicas, job.Map)
	}
	return evidence, nil
}

// Outputs is the evidence that publishing a job needs.
func (s *State) Outputs(id job.ID) (Evidence, error) {
	j := s.job(id)
	if j == nil {
		return Evidence{}, ErrUnknownJob
	}
	replicas := slices.DeleteFunc(slices.Clone(j.Replicas), func(r *Replica) bool { return !j.agrees(r) })
	return Evidence{j.proof(replicas, job.Map, job.Reduce), s.whereabouts(j, replicas, j.Header.Final())}, nil
}

// proof gathers the batches that support the verdicts of some phases.
func (j *Job) proof(replicas []*Replica, phases ...job.Phase) verdict.Proof {
	needed := make([]bool, len(j.Batches))
	for _, r := range replicas {
		for _, phase := range phases {
			for _, task := range r.Tasks[phase] {
				for _, run := range task.Runs {
					needed[run.Batch] = needed[run.Batch] || (task.Verdict != nil && run.Result == *task.Verdict)
				}
			}
		}
	}
	proof := verdict.Proof{Job: j.Signed}
	for i, batch := range j.Batches {
		if needed[i] {
			proof.Batches = append(proof.Batches, batch)
		}
	}
	return proof
}

func (s *State) whereabouts(j *Job, replicas []*Replica, phase job.Phase) Whereabouts {
	where := Whereabouts{Holders: make([][]Holder, j.Header.Count(phase)), Agents: map[string]Agent{}}
	for number := range where.Holders {
		var holders []Holder
		for _, r := range replicas {
			task := &r.Tasks[phase][number]
			for _, run := range task.Runs {
				if task.has(run) {
					holders = append(holders, run.Holder)
				}
				if agent := s.Agents[run.Agent]; agent != nil {
					where.Agents[run.Agent] = *agent
				}
			}
		}
		slices.SortStableFunc(holders, func(a, b Holder) int { return s.doubt(j, a.Agent) - s.doubt(j, b.Agent) })
		where.Holders[number] = holders
	}
	return where
}
