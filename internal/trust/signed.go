package trust

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"godwit/internal/job"
)

// Statement is something that can be signed. Its kind is signed too, so one kind cannot pass for another.
type Statement interface {
	Kind() string
}

// Signed is a statement in the very JSON that was signed, so that later releases can still check it.
type Signed[T Statement] struct {
	Body      json.RawMessage `json:"body"`
	Signature string          `json:"signature"`
}

// ErrSignature means that a statement was altered, or signed by another key.
var ErrSignature = errors.New("the signature does not match")

// Sign signs a statement.
func Sign[T Statement](key Key, statement T) Signed[T] {
	body, err := json.Marshal(statement)
	if err != nil {
		panic(fmt.Sprintf("a %s must be plain data: %v", statement.Kind(), err))
	}
	signed := Signed[T]{Body: body}
	digest := signed.Digest()
	signed.Signature = hex.EncodeToString(ed25519.Sign(key.secret, digest[:]))
	return signed
}

// Digest identifies the statement. It ignores indentation, which a certificate adds.
func (s Signed[T]) Digest() job.Digest {
	var statement T
	message := bytes.NewBufferString("godwit 1 " + statement.Kind() + "\n")
	_ = json.Compact(message, s.Body) // A body that is not JSON fails in Peek.
	return job.Sum(message.Bytes())
}

// Open returns the statement if key signed it.
func (s Signed[T]) Open(key PublicKey) (T, error) {
	digest := s.Digest()
	signature, err := hex.DecodeString(s.Signature)
	if err != nil || !ed25519.Verify(key[:], digest[:], signature) {
		var none T
		return none, fmt.Errorf("%s: %w", none.Kind(), ErrSignature)
	}
	return s.Peek()
}

// Peek returns the statement without checking who signed it.
func (s Signed[T]) Peek() (T, error) {
	var statement T
	err := json.Unmarshal(s.Body, &statement)
	return statement, err
}
