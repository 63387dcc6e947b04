package transfer

import (
	"godwit/gossip"
	"godwit/internal/job"
)

// LogsRequest asks an agent for what a job's tasks logged.
type LogsRequest struct {
	Job job.ID `json:"job"`
	// Attempt asks for just that one. Otherwise the reply is the next few after the attempt After, or empty at the end.
	Attempt string `json:"attempt,omitempty"`
	After   string `json:"after,omitempty"`
}

// Log is the standard error of one attempt.
type Log struct {
	Site    string `json:"site"`
	Attempt string `json:"attempt"`
	Text    string `json:"text"`
}

// Logs is served by every agent, to operators.
var Logs = gossip.Method[LogsRequest, []Log]{Name: "logs", Patience: patience}
