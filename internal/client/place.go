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
	// input is the number of bytes that live there.
	input int64
}

// rankVoters lists who may run a job, best first, given how much of its input lives in each site.
// It never weakens the verification: with too few voters it refuses.
func rankVoters(sites []config.Site, agents []ledger.Agent, runtime job.Runtime, verify job.Verify, input map[string]int64) ([]*voter, error) {
	all := len(agents)
	agents = slices.DeleteFunc(slices.Clone(agents), func(a ledger.Agent) bool { return !a.Runs(runtime) })
	lacking := len(agents) < all
	position := func(a ledger.Agent) uint {
		return uint(slices.IndexFunc(sites, func(site config.Site) bool { return site.Name == a.Site }))
	}
	slices.SortStableFunc(agents, func(a, b ledger.Agent) int { return cmp.Compare(position(a), position(b)) })
	clouds := groupAgents(agents, job.AcrossClouds, input)
	voters, unit := clouds, "clouds"
	if verify.Across == job.AcrossVMs && len(clouds) > 0 {
		enough := func(v *voter) int { return min(len(v.agents)-1, 2*verify.Faults) }
		home := slices.MaxFunc(clouds, func(a, b *voter) int { return enough(a) - enough(b) }).name
		agents = slices.DeleteFunc(agents, func(a ledger.Agent) bool { return a.Cloud != home })
		voters, unit = groupAgents(agents, job.AcrossVMs, input), "VMs in one cloud"
	}
	if len(voters) <= verify.Faults && lacking {
		return nil, fmt.Errorf("the job must run in %d %s with Java and Hadoop's jars, and %d have them; "+
			"set HADOOP_HOME, or give sites a hadoop_home, before the cluster starts", uint(verify.Faults)+1, unit, len(voters))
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

func groupAgents(agents []ledger.Agent, across job.Across, input map[string]int64) []*voter {
	var voters []*voter
	for _, agent := range agents {
		name := job.Verify{Across: across}.Voter(agent.Cloud, agent.Agent)
		i := slices.IndexFunc(voters, func(v *voter) bool { return v.name == name })
		if i < 0 {
			i, voters = len(voters), append(voters, &voter{name: name})
		}
		if v := voters[i]; agent.Live() {
			if !slices.ContainsFunc(v.agents, func(a ledger.Agent) bool { return a.Site == agent.Site }) {
				v.input += input[agent.Site]
			}
			v.agents, v.slots = append(v.agents, agent), v.slots+agent.Slots
		}
	}
	// Work goes to the data, then to Hadoop, then to the most slots. A tie keeps the cluster file's order.
	slices.SortStableFunc(voters, func(a, b *voter) int {
		return cmp.Or(cmp.Compare(b.input, a.input), b.hadoop()-a.hadoop(), b.slots-a.slots)
	})
	return voters
}

func (v *voter) hadoop() int {
	if slices.ContainsFunc(v.agents, func(a ledger.Agent) bool { return a.Hadoop }) {
		return 1
	}
	return 0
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
