// Package trust holds keys, signatures and the credentials that an operator issues.
package trust

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"
)

// The prefixes name the format, and keep a secret key from being taken for a public one.
const (
	publicPrefix = "godwit-public-1:"
	secretPrefix = "godwit-secret-1:"
)

// PublicKey is an Ed25519 public key.
type PublicKey [ed25519.PublicKeySize]byte

// Key is an Ed25519 secret key.
type Key struct {
	secret ed25519.PrivateKey
}

// NewKey makes a random key.
func NewKey() Key {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // It never fails.
	return Key{ed25519.NewKeyFromSeed(seed)}
}

// Public is the key's other half.
func (k Key) Public() PublicKey { return PublicKey(k.secret.Public().(ed25519.PublicKey)) }

// Ed25519 hands the key to a transport.
func (k Key) Ed25519() ed25519.PrivateKey { return k.secret }

// String keeps the secret out of logs.
func (Key) String() string { return secretPrefix + "..." }

// MarshalText implements encoding.TextMarshaler.
func (k Key) MarshalText() ([]byte, error) {
	return hex.AppendEncode([]byte(secretPrefix), k.secret.Seed()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Key) UnmarshalText(text []byte) error {
	seed, err := parseKey(text, secretPrefix)
	if err == nil {
		k.secret = ed25519.NewKeyFromSeed(seed[:])
	}
	return err
}

func (p PublicKey) String() string { return publicPrefix + hex.EncodeToString(p[:]) }

// MarshalText implements encoding.TextMarshaler.
func (p PublicKey) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *PublicKey) UnmarshalText(text []byte) (err error) {
	*p, err = parseKey(text, publicPrefix)
	return err
}

func parseKey(text []byte, prefix string) (key [32]byte, err error) {
	digits, prefixed := strings.CutPrefix(strings.ToLower(strings.TrimSpace(string(text))), prefix)
	raw, err := hex.DecodeString(digits)
	if !prefixed || err != nil || len(raw) != len(key) {
		return key, fmt.Errorf("the key must be %q and then %d hex digits", prefix, 2*len(key))
	}
	return [32]byte(raw), nil
}
