package verdict

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"godwit/internal/job"
	_ "godwit/internal/seeded"
)

var right = job.Sum([]byte("right"))

func wrong(n int) Result { return job.Sum(fmt.Append(nil, "wrong ", n)) }

// behaviour gives the result of a voter's nth run, or false if it never delivers.
type behaviour func(run int) (Result, bool)

func honest(int) (Result, bool) { return right, true }

// byzantine voters stall, deny, tell the truth, or pick from lies that others may share.
func byzantine(t *rapid.T) behaviour {
	return func(int) (Result, bool) {
		result := rapid.SampledFrom([]Result{right, Failed, wrong(0), wrong(1), {}}).Draw(t, "result")
		return result, result != Result{}
	}
}

func names(n int) (voters []string) {
	for i := range n {
		voters = append(voters, fmt.Sprint("cloud", i))
	}
	return voters
}

// play carries out decisions, with results arriving in any order, until the ballot ends or only stallers are left.
func play(t *rapid.T, b Ballot, behave func(voter string) behaviour) (Decision, Ballot) {
	for range 1000 {
		switch decision := b.Decide(); decision.Action {
		case Add, Recheck:
			require.NotEmpty(t, decision.Voters)
			for _, voter := range decision.Voters {
				require.NotContains(t, slices.Concat(b.Running, b.Overdue), voter)
				require.LessOrEqual(t, b.runs(voter), b.Rechecks)
			}
			b.Running = append(b.Running, decision.Voters...)
		case Wait:
			if len(b.Running) == 0 {
				return decision, b
			}
			i := rapid.IntRange(0, len(b.Running)-1).Draw(t, "next")
			voter := b.Running[i]
			b.Running = slices.Delete(b.Running, i, i+1)
			if result, delivered := behave(voter)(b.runs(voter)); delivered {
				b.Votes = append(b.Votes, Vote{voter, result})
			} else {
				b.Overdue = append(b.Overdue, voter)
			}
		default:
			return decision, b
		}
	}
	t.Fatal("the ballot never ends")
	return Decision{}, b
}

func anyBallot(t *rapid.T, leastFaults int, leastVoters func(faults int) int) Ballot {
	faults := rapid.IntRange(leastFaults, 3).Draw(t, "faults")
	voters := leastVoters(faults) + rapid.IntRange(0, 2).Draw(t, "spare")
	return Ballot{Faults: faults, Rechecks: rapid.IntRange(0, 2).Draw(t, "rechecks"), Able: names(voters)}
}

func TestUpToFFaultsNeverGiveAWrongVerdictOrAFalseAlarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := anyBallot(t, 0, func(f int) int { return f + 1 })
		faulty := rapid.Permutation(b.Able).Draw(t, "order")[:b.Faults]
		decision, b := play(t, b, func(voter string) behaviour {
			if slices.Contains(faulty, voter) {
				return byzantine(t)
			}
			return honest
		})
		require.NotEqual(t, StopNondeterministic, decision.Action)
		if len(b.Able) > 2*b.Faults {
			require.Equal(t, Accept, decision.Action, "2f+1 voters always finish")
		}
		if decision.Action == Accept {
			require.Equal(t, right, decision.Result)
			require.Subset(t, faulty, Outvoted(b.Votes, right))
		}
	})
}

func TestAnAccidentCostsAtMostTwoRunsAndNoReputation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := anyBallot(t, 1, func(f int) int { return f + 1 })
		b.Rechecks = max(b.Rechecks, 1)
		unlucky := rapid.SampledFrom(b.Able[:b.Faults+1]).Draw(t, "unlucky")
		decision, b := play(t, b, func(voter string) behaviour {
			return func(run int) (Result, bool) {
				if voter == unlucky && run == 0 {
					return wrong(0), true
				}
				return right, true
			}
		})
		require.Equal(t, Decision{Action: Accept, Result: right}, decision)
		require.LessOrEqual(t, len(b.Votes)+len(b.Running), b.Faults+1+2)
		require.Empty(t, Outvoted(b.Votes, right))
	})
}

func TestARandomJobIsCalledNondeterministic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := 0
		decision, _ := play(t, anyBallot(t, 1, func(f int) int { return f + 2 }), func(string) behaviour {
			return func(int) (Result, bool) { n++; return wrong(n), true }
		})
		require.Equal(t, StopNondeterministic, decision.Action)
	})
}

func TestDecide(t *testing.T) {
	x, y, z := right, wrong(1), wrong(2)
	abc := []string{"a", "b", "c"}
	for name, c := range map[string]struct {
		Ballot
		want Decision
	}{
		"starts with f+1":      {Ballot{Able: abc}, Decision{Action: Add, Voters: abc[:2]}},
		"a retry adds no vote": {Ballot{Able: abc[:1], Votes: []Vote{{"a", x}, {"a", x}}}, Decision{Action: StopUnverified}},
		"failure is a verdict": {Ballot{Votes: []Vote{{"a", Failed}, {"b", Failed}}}, Decision{Action: Accept, Result: Failed}},
		"the same clouds first": {
			Ballot{Able: abc, Votes: []Vote{{"a", x}, {"b", y}}}, Decision{Action: Recheck, Voters: abc[:2]},
		},
		"one cloud against itself proves nothing": {
			Ballot{Able: abc, Votes: []Vote{{"a", x}, {"b", y}, {"a", x}, {"b", z}}}, Decision{Action: Add, Voters: abc[2:]},
		},
		"an overdue replica gains a substitute": {
			Ballot{Able: abc, Votes: []Vote{{"a", x}}, Overdue: abc[1:2]}, Decision{Action: Add, Voters: abc[2:]},
		},
		"and is awaited if there is none": {Ballot{Able: abc[:2], Votes: []Vote{{"a", x}}, Overdue: abc[1:2]}, Decision{}},
		"a known liar causes no re-run": {
			Ballot{Able: []string{"a", "c"}, Outvoted: abc[1:2], Votes: []Vote{{"a", x}, {"b", y}}}, Decision{Action: Add, Voters: abc[2:]},
		},
	} {
		c.Faults, c.Rechecks = 1, 1
		require.Equal(t, c.want, c.Decide(), name)
	}
}
