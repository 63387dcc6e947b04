// Planner prints the production planner's plan for an instance. docs/planning.md has the figures.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"

	"godwit/migrate"
)

func main() {
	var planner migrate.Planner
	flag.Uint64Var(&planner.Seed, "seed", 0, "the search's seed")
	flag.Float64Var(&planner.Effort, "effort", 1, "how long to search, relative to the default")
	flag.Parse()
	if err := run(planner, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "planner:", err)
		os.Exit(1)
	}
}

func run(planner migrate.Planner, args []string) error {
	if len(args) != 1 {
		return errors.New("give one INSTANCE.json")
	}
	in, err := readInstance(args[0])
	if err != nil {
		return err
	}
	plan, err := planner.Plan(in.model(), in.goal())
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(in.describe(plan))
}
