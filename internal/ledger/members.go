package ledger

import (
	"slices"
	"time"
)

// join records an agent that has started, or that was taken for lost. Whatever it owned is free again.
func (s *State) join(agent Agent, now time.Time) {
	agent.Lost = time.Time{}
	s.Agents[agent.Agent] = &agent
	s.membersChanged([]string{agent.Agent}, now)
}

func (s *State) remove(names []string, now time.Time) {
	for _, name := range names {
		delete(s.Agents, name)
	}
	s.membersChanged(names, now)
}

func (s *State) lose(names []string, now time.Time) {
	for _, name := range names {
		if agent := s.Agents[name]; agent != nil && agent.Live() {
			agent.Lost = now
		}
	}
	s.membersChanged(names, now)
}

func (s *State) membersChanged(names []string, now time.Time) {
	for _, j := range slices.Clone(s.Jobs) {
		s.change(j, now, func(u *update) {
			for _, node := range j.Nodes {
				if node.Owner != "" && slices.Contains(names, node.Owner) {
					node.Owner, node.Since = "", now
					node.Epoch++
				}
			}
			u.withdraw(func(node *Node) bool { return !slices.Contains(u.able, node.Voter) })
			u.reviewAll()
		})
	}
}

// voters ranks the voters that a job may use now, and tells whether one more has only just been lost.
func (s *State) voters(j *Job, now time.Time) (able []string, mayReturn bool) {
	live := map[string]bool{}
	for _, agent := range s.Agents {
		voter := j.voter(agent)
		if !agent.Runs(j.Header.Runtime) || !j.Header.Votes(agent.Cloud, agent.Agent) || slices.Contains(j.Report.Outvoted, voter) {
			continue
		}
		if agent.Live() {
			live[voter] = true
		} else if now.Sub(agent.Lost) < returnGrace {
			mayReturn = true
		}
	}
	return slices.DeleteFunc(slices.Clone(j.Header.Voters), func(voter string) bool { return !live[voter] }), mayReturn
}

// firstLive is the live agent of a site whose name comes first, or nil.
func (s *State) firstLive(site string) (first *Agent) {
	for _, agent := range s.Agents {
		if agent.Site == site && agent.Live() && (first == nil || agent.Agent < first.Agent) {
			first = agent
		}
	}
	return first
}

// publisher names the agent that is to publish a job's output now, if any is.
func (s *State) publisher(j *Job) string {
	if j.Header.PublishedAtHome() && j.verified() {
		if agent := s.firstLive(j.Header.OutputHome); agent != nil {
			return agent.Agent
		}
	}
	return ""
}
