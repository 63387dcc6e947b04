package trust

import (
	"errors"
	"sync"

	"godwit/internal/job"
)

// Member says whose a key is.
type Member struct {
	Key PublicKey `json:"key"`
	// Operator marks a client, which may submit jobs but never attest. An agent has the other fields.
	Operator bool   `json:"operator,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Site     string `json:"site,omitempty"`
	Cloud    string `json:"cloud,omitempty"`
}

// Kind implements Statement.
func (Member) Kind() string { return "member" }

// Credential is the operator's word for a member. It is public: only the holder of the member's key can use it.
type Credential = Signed[Member]

// Identity is what one process knows of itself and of whom it trusts.
type Identity struct {
	Key        Key        `json:"key"`
	Credential Credential `json:"credential"`
	Operator   PublicKey  `json:"operator"`
}

// Certify binds key to a member.
func Certify(operator, key Key, member Member) Identity {
	member.Key = key.Public()
	return Identity{Key: key, Credential: Sign(operator, member), Operator: operator.Public()}
}

// ErrStranger means that a credential was not issued by the trusted operator.
var ErrStranger = errors.New("not certified by this cluster's operator")

// Authority checks statements against one operator's key.
type Authority struct {
	operator PublicKey
	agents   sync.Map // Checked credentials, by digest and signature.
}

// NewAuthority trusts operator.
func NewAuthority(operator PublicKey) *Authority { return &Authority{operator: operator} }

// Admit returns the member that a credential names.
func (a *Authority) Admit(credential Credential) (Member, error) {
	id := credential.Digest().String() + credential.Signature
	if known, ok := a.agents.Load(id); ok {
		return known.(Member), nil
	}
	member, err := credential.Open(a.operator)
	if err != nil {
		return Member{}, ErrStranger
	}
	// Each client has a key of its own, so remembering those would never end.
	if !member.Operator {
		a.agents.Store(id, member)
	}
	return member, nil
}

// Job returns the header of a job that the operator signed.
func (a *Authority) Job(signed Signed[job.Header]) (job.Header, error) {
	return signed.Open(a.operator)
}
