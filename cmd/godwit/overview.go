package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"godwit/internal/client"
	"godwit/internal/job"
)

type clusterStatus struct {
	Agents []agentStatus `json:"agents"`
	Jobs   []job.Report  `json:"jobs"`
}

type agentStatus struct {
	Name    string `json:"name"`
	Site    string `json:"site"`
	Cloud   string `json:"cloud"`
	Live    bool   `json:"live"`
	Keeper  bool   `json:"keeper"`
	Leader  bool   `json:"leader"`
	Slots   int    `json:"slots"`
	PID     int    `json:"pid,omitempty"`
	Address string `json:"address"`
	Metrics string `json:"metrics"`
}

func (g *globals) showCluster(ctx context.Context, session *client.Session) error {
	overview, err := session.Overview(ctx)
	if err != nil {
		return err
	}
	status := clusterStatus{Agents: []agentStatus{}, Jobs: overview.Jobs}
	for _, a := range overview.Agents {
		agent := agentStatus{
			Name: a.Agent, Site: a.Site, Cloud: a.Cloud, Live: a.Live(), Slots: a.Slots, Address: a.Address, Metrics: a.Metrics,
			Keeper: slices.Contains(overview.Group, a.Key.String()), Leader: a.Key == overview.Leader,
		}
		// A lost agent's pid may be another process's by now.
		if a.Local && a.Live() {
			agent.PID = a.PID
		}
		status.Agents = append(status.Agents, agent)
	}
	return g.print(status, status.table())
}

func (s clusterStatus) table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tSITE\tCLOUD\tSTATE\tSLOTS\tMETRICS")
	for _, a := range s.Agents {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", a.Name, a.Site, a.Cloud, a.state(), a.Slots, a.Metrics)
	}
	if len(s.Jobs) > 0 {
		fmt.Fprintln(table, "\nJOB\tSTATE\tPROGRESS\tSECONDS\tOUTPUT")
	}
	for _, r := range s.Jobs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%s\n", r.Job, r.State, percentages(r), r.Seconds, r.Output)
	}
	_ = table.Flush() // A strings.Builder never fails.
	return strings.TrimSuffix(text.String(), "\n")
}

func (a agentStatus) state() string {
	switch {
	case !a.Live:
		return "lost"
	case a.Leader:
		return "leader"
	case a.Keeper:
		return "keeper"
	}
	return "up"
}
