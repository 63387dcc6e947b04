// Package seeded makes a package's property tests repeatable. Set RAPID_SEED, to 0 for a random one, to explore further.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // It defines the flag.
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
	}
}
