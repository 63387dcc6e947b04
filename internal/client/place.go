package client

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"godwit/internal/config"
	"godwit/internal/job"
	"godwit/internal/ledger"
)

// maxBatch keeps a node short enough to be worth moving.
const maxBatch = 32

// voter is a cloud or a VM, with those of its agents that are live and can run the job.
type voter struct {
	name   string
	agents []ledger.Agent
	slots  int
}

// rankVoters lists who may run a job, the largest first and otherwise as the cluster file does.
// It never weakens the verification: with too few voters it refuses.
func rankVoters(sites []config.Site, agents []ledger.Agent, runtime job.Runtime, verify job.Verify) ([]*voter, error) {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a ledger.Agent) bool { return !a.Runs(runtime) })
	position := func(a ledger.Agent) uint {
		return uint(slices.IndexFunc(sites, func(site config.Site) bool { return site.Name == a.Site }))
	}
	slices.SortStableFunc(agents, func(a, b ledger.Agent) int { return cmp.Compare(position(a), position(b)) })
	clouds := groupAgents(agents, job.AcrossClouds)
	voters, unit := clouds, "clouds"
	if verify.Across == job.AcrossVMs && len(clouds) > 0 {
		home := slices.MaxFunc(clouds, func(a, b *voter) int { return len(a.agents) - len(b.agents) }).name
		agents = slices.DeleteFunc(agents, func(a ledger.Agent) bool { return a.Cloud != home })
		voters, unit = groupAgents(agents, job.AcrossVMs), "VMs in one cloud"
	}
	if len(voters) <= verify.Faults {
		return nil, fmt.Errorf("faults = %d needs %d %s that can run this job, and the cluster has %d; %s",
			verify.Faults, uint(verify.Faults)+1, unit, len(voters), choices(agents, len(voters), verify))
	}
	if live := slices.IndexFunc(voters, func(v *voter) bool { return v.slots == 0 }); live >= 0 && live <= verify.Faults {
		return nil, unavailable{fmt.Errorf("faults = %d needs %d %s, and only %d answer; `godwit up` restarts lost agents",
			verify.Faults, verify.Faults+1, unit, live)}
	}
	return voters, nil
}

func groupAgents(agents []ledger.Agent, across job.Across) []*voter {
	var voters []*voter
	for _, agent := range agents {
		name := job.Verify{Across: across}.Voter(agent.Cloud, agent.Agent)
		i := slices.IndexFunc(voters, func(v *voter) bool { return v.name == name })
		if i < 0 {
			i, voters = len(voters), append(voters, &voter{name: name})
		}
		if agent.Live() {
			voters[i].agents, voters[i].slots = append(voters[i].agents, agent), voters[i].slots+agent.Slots
		}
	}
	slices.SortStableFunc(voters, func(a, b *voter) int { return b.slots - a.slots })
	return voters
}

func choices(agents []ledger.Agent, voters int, verify job.Verify) string {
	advice := "add sites to the cluster file and run `godwit up`"
	if verify.Across == job.AcrossClouds {
		perCloud := map[string]int{"": 0}
		for _, agent := range agents {
			perCloud[agent.Cloud]++
		}
		if advice += ", or use --across vms"; slices.Max(slices.Collect(maps.Values(perCloud))) <= verify.Faults {
			advice += " with enough VMs in one cloud"
		}
	}
	return fmt.Sprintf("%s, or accept less with --faults %d", advice, max(0, voters-1))
}

// place fills in where a job runs and what its verdicts will rest on.
func (c *Cluster) place(header *job.Header, voters []*voter) {
	header.SharedMachine = true
	for _, v := range voters {
		header.Voters = append(header.Voters, v.name)
		header.SharedMachine = header.SharedMachine && !slices.ContainsFunc(v.agents, func(a ledger.Agent) bool { return !a.Local })
	}
	// Each slot gets several nodes, so that all of them finish at about the same time.
	header.Batch = min(max(header.Maps/(8*voters[0].slots), 1), maxBatch)
	header.Assurance = c.Assurance(header.Verify)
}

// Assurance says what a job's verdicts would rest on here.
func (c *Cluster) Assurance(verify job.Verify) job.Assurance {
	switch {
	case verify.Faults == 0:
		return job.AssuranceNone
	case !c.Lasting():
		return job.AssuranceLocal
	case verify.Across == job.AcrossVMs:
		return job.AssuranceVMs
	}
	return job.AssuranceClouds
}
