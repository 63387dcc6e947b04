package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"godwit/gossip"
	"godwit/internal/job"
	"godwit/internal/ledger"
	"godwit/internal/quorum"
	"godwit/internal/transfer"
	"godwit/internal/trust"
)

// quorumWait is how long a client looks for a leader. An election takes a few seconds.
const quorumWait = 20 * time.Second

// Session is one process's connection to a running cluster.
type Session struct {
	cluster *Cluster
	host    *gossip.Host
	ledger  *quorum.Client
	origins transfer.Origins
}

// Connect reaches a lasting cluster that is up, or starts a throw-away one.
func (c *Cluster) Connect(ctx context.Context) (*Session, error) {
	if !c.Lasting() {
		return c.Up(ctx)
	}
	running, err := c.running(ctx)
	if err != nil {
		return nil, err
	}
	if !running || len(c.state.Roster.Keepers) == 0 {
		return nil, unavailable{fmt.Errorf("cluster %s is not running; start it with `godwit up`", c.Config.Name)}
	}
	return c.newSession()
}

func (c *Cluster) newSession() (*Session, error) {
	// A key of its own lets agents tell simultaneous clients apart.
	host, err := gossip.NewHost(trust.Certify(c.operator, trust.NewKey(), trust.Member{Operator: true}))
	if err != nil {
		return nil, err
	}
	s := &Session{cluster: c, host: host}
	s.ledger = &quorum.Client{Host: host, Roster: func() quorum.Roster { return c.state.Roster }, GiveUp: quorumWait}
	s.origins.Serve(host)
	return s, nil
}

// Close ends the session, and a throw-away cluster with it.
func (s *Session) Close() (err error) {
	if !s.cluster.Lasting() {
		_, err = s.cluster.Down(context.Background())
	}
	return errors.Join(err, s.host.Close())
}

// Overview describes the cluster's agents and recent jobs.
func (s *Session) Overview(ctx context.Context) (quorum.Overview, error) {
	return s.ledger.Overview(ctx)
}

// Status describes a job as it is now.
func (s *Session) Status(ctx context.Context, id job.ID) (job.Report, error) {
	status, err := s.ledger.Status(ctx, id)
	if err == nil {
		s.addStderr(ctx, &status.Report)
	}
	return status.Report, err
}

// Cancel ends a job unless it has ended, and returns its report.
func (s *Session) Cancel(ctx context.Context, id job.ID) (job.Report, error) {
	return s.close(ctx, ledger.Close{Job: id, State: job.Cancelled})
}

func (s *Session) close(ctx context.Context, how ledger.Close) (job.Report, error) {
	if _, err := s.ledger.Propose(ctx, ledger.Command{Close: &how}); err != nil {
		return job.Report{}, err
	}
	return s.Status(ctx, how.Job)
}

// Retryable reports whether an error came of too few working agents, and not of what was asked.
func Retryable(err error) bool {
	return errors.Is(err, errUnavailable) || errors.Is(err, quorum.ErrNoQuorum)
}
