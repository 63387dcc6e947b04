package ledger

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"godwit/internal/job"
	"godwit/internal/trust"
	"godwit/internal/verdict"
)

// Command is one entry in the log. Any of them may safely be applied twice, so a caller can retry after a lost reply.
type Command struct {
	// The leader fills in Format, At and By, the agent that sent it.
	Format int       `json:"format"`
	At     time.Time `json:"at"`
	By     string    `json:"by,omitempty"`

	// From an agent.
	Join     *Agent    `json:"join,omitempty"`
	Claims   []Claim   `json:"claims,omitempty"`
	Progress *Progress `json:"progress,omitempty"`

	// From a client.
	Submit *trust.Signed[job.Header] `json:"submit,omitempty"`
	// Remove names agents whose VMs were ended on purpose.
	Remove []string `json:"remove,omitempty"`

	// From either.
	Close   *Close   `json:"close,omitempty"`
	Missing *Missing `json:"missing,omitempty"`

	// From the leader.
	Tick *Tick `json:"tick,omitempty"`
}

// Claim takes a node, if nobody has since the claimant saw it at this epoch.
type Claim struct {
	Job   job.ID `json:"job"`
	Node  int    `json:"node"`
	Epoch int    `json:"epoch"`
}

// Progress is what came of some of an agent's runs.
type Progress struct {
	Job         job.ID               `json:"job"`
	Attested    *verdict.SignedBatch `json:"attested,omitempty"`
	Abstentions []Abstention         `json:"abstentions,omitempty"`
}

// Abstention is a run that says nothing about the job, such as one that ran out of memory.
type Abstention struct {
	Node   int      `json:"node"`
	Epoch  int      `json:"epoch"`
	Task   job.Task `json:"task"`
	Reason string   `json:"reason"`
}

// Missing says that these holders did not deliver verified output.
type Missing struct {
	Job     job.ID                `json:"job"`
	Holders map[job.Task][]Holder `json:"holders"`
}

// Close ends a job: Cancelled, Nondeterministic with what differed, or as its publication went.
// That is Succeeded, Failed with the reason, or Unavailable, which records the hitch and leaves the job open.
type Close struct {
	Job    job.ID    `json:"job"`
	State  job.State `json:"state"`
	Detail string    `json:"detail,omitempty"`
}

// Tick lets time pass, and names the agents that the leader no longer hears from.
type Tick struct {
	Silent []string `json:"silent,omitempty"`
}

// ErrUnknownJob means that the ledger has no such job, open or closed.
var ErrUnknownJob = errors.New("no such job")

// Permit checks that a member may send the command, and that what it carries is properly signed.
func (c *Command) Permit(sender trust.Member, authority *trust.Authority) error {
	switch {
	case c.Tick != nil:
		return errors.New("only the leader keeps time")
	case !sender.Operator && (c.Submit != nil || c.Remove != nil):
		return errors.New("only an operator may submit a job or remove an agent")
	case sender.Operator && (c.Join != nil || c.Claims != nil || c.Progress != nil):
		return errors.New("only an agent may take work")
	case c.Join != nil && c.Join.Member != sender:
		return errors.New("an agent may join only as itself")
	case c.Submit != nil:
		_, err := authority.Job(*c.Submit)
		return err
	case c.Progress != nil && c.Progress.Attested != nil:
		signer, _, err := c.Progress.Attested.Open(authority)
		if err == nil && signer != sender {
			return errors.New("an agent may send only its own attestations")
		}
		return err
	}
	return nil
}

// Apply carries out the command at a log index. An error is for its sender: the ledger stays sound.
func (s *State) Apply(index uint64, c *Command) error {
	s.Version = index
	sender := s.Agents[c.By]
	switch {
	case c.Join != nil:
		s.join(*c.Join, c.At)
	case c.Submit != nil:
		return s.submit(*c.Submit, c.At)
	case c.Close != nil:
		return s.close(c.By, *c.Close, c.At)
	case c.Remove != nil:
		s.remove(c.Remove, c.At)
	case c.Tick != nil:
		s.tick(c.Tick.Silent, c.At)
	case c.Missing != nil:
		s.change(s.job(c.Missing.Job), c.At, func(u *update) { u.missing(sender, c.Missing.Holders) })
	case sender == nil:
		return fmt.Errorf("agent %q has not joined", c.By)
	case c.Progress != nil:
		s.change(s.job(c.Progress.Job), c.At, func(u *update) { u.progress(sender, c.Progress) })
	default:
		for _, claim := range c.Claims {
			if j := s.job(claim.Job); j != nil {
				j.claim(sender, claim, c.At)
			}
		}
	}
	return nil
}

func (s *State) submit(signed trust.Signed[job.Header], now time.Time) error {
	header, err := signed.Peek()
	if err != nil {
		return err
	}
	if err := header.Verify.Validate(); err != nil {
		return err
	}
	if !header.ID.Valid() || header.Batch < 1 ||
		header.Maps < 0 || header.Maps > job.MaxMaps || header.Reduces < 0 || header.Reduces > job.MaxReduces {
		return errors.New("the job's header is out of range")
	}
	if open := s.job(header.ID); open != nil && open.Digest != signed.Digest() {
		return fmt.Errorf("another job is called %s", header.ID)
	} else if open != nil || s.report(header.ID) != nil {
		return nil
	}
	j := &Job{Signed: signed, Header: header, Digest: signed.Digest(), Report: job.NewReport(&header, now), Heard: map[string]time.Time{}}
	s.Jobs = append(s.Jobs, j)
	s.change(j, now, func(u *update) {
		if !j.byJob() {
			u.startReplica("", false)
		}
	})
	return nil
}

// close takes the name of the agent that sent it, or none for a client.
func (s *State) close(by string, c Close, now time.Time) error {
	j := s.job(c.Job)
	if j == nil {
		report := s.report(c.Job)
		if report == nil {
			return ErrUnknownJob
		}
		// A cancel that loses the race with publication must not deny an output that exists.
		if report.State == job.Cancelled && c.State == job.Succeeded && by == "" {
			report.State, report.Error = job.Succeeded, nil
		}
		return nil
	}
	if by != "" && s.publisher(j) != by {
		return errors.New("only an operator, or the agent that publishes its output, may end a job")
	}
	switch {
	case j.Report.State == job.Nondeterministic:
		j.Report.Error.Message += c.Detail
	case c.State == job.Unavailable:
		j.Hitch = c.Detail
		return nil
	case c.State == job.Succeeded:
		j.Report.State = job.Succeeded
	case c.State == job.Failed:
		j.Report.State, j.Report.Error = job.Failed, &job.Problem{Message: c.Detail, Advice: fixTheJob}
	default:
		j.Report.State, j.Report.Error = job.Cancelled, &job.Problem{Message: "the job was cancelled"}
	}
	s.shrink(j, now)
	return nil
}

// shrink replaces a job by its report, which tells the agents to delete its data.
func (s *State) shrink(j *Job, now time.Time) {
	s.Jobs = slices.DeleteFunc(s.Jobs, func(other *Job) bool { return other == j })
	s.Reports = append(s.Reports, j.describe(now))
	s.Reports = slices.Delete(s.Reports, 0, max(0, len(s.Reports)-keptReports))
}
