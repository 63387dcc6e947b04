package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "godwit/internal/seeded"
)

func compare(t require.TestingT, options, a, b string) int {
	specs, err := Parse(options, ",")
	require.NoError(t, err)
	return bytes.Compare(specs.Order()(nil, []byte(a)), specs.Order()(nil, []byte(b)))
}

func compareNumbers(a, b string) int {
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y)
}

func TestRanksAgreeWithComparingFields(t *testing.T) {
	key := rapid.StringMatching(`[\x00ab]{0,2},-?(0|[1-2][0-1]{0,2})(\.[0-2]{1,2})?(,[\x00ab]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			a, b := key.Draw(t, "a"), key.Draw(t, "b")
			x, y := strings.Split(a, ","), strings.Split(b, ",")
			options, want, decided := "", 0, false
			for _, field := range rapid.Permutation([]int{1, 2, 3}).Draw(t, "fields") {
				flags, order := "", 0
				missing := len(x) < field || len(y) < field
				switch {
				case missing:
					order = cmp.Compare(len(x), len(y))
				case field == 2:
					flags, order = "n", compareNumbers(x[1], y[1])
				default:
					order = strings.Compare(x[field-1], y[field-1])
				}
				if rapid.Bool().Draw(t, "reverse") {
					flags, order = flags+"r", -order
				}
				options += fmt.Sprintf(" -k%d,%d%s", field, field, flags)
				if !decided {
					want, decided = order, order != 0 || missing
				}
			}
			require.Equal(t, want, compare(t, options, a, b), options)
		}
	})
}

func TestNumericOrderOfOddFields(t *testing.T) {
	rising := []string{"-" + strings.Repeat("9", 300), "-1.5", " 70", "+1", "0", "apple", "pear", "2e9", "5kg", "5mg", "007", "7", "10"}
	for i := 1; i < len(rising); i++ {
		require.Negative(t, compare(t, "-n", rising[i-1], rising[i]), rising[i])
	}
}

func TestHashesAreJavas(t *testing.T) {
	require.EqualValues(t, 31+97, HashText([]byte("a")))
	require.EqualValues(t, 31-1, HashText([]byte("\xff")))
	require.EqualValues(t, 99162322, new(Specs).Hash([]byte("hello")))
	require.EqualValues(t, 0xd83d*31+0xde00, new(Specs).Hash([]byte("😀")))
	specs, err := Parse("-k2,2 -k9", ",")
	require.NoError(t, err)
	require.EqualValues(t, 99162322, specs.Hash([]byte("x,hello,y")))
}

func TestHashOfLongKeysFollowsTheRecurrence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, want := rapid.SliceOfN(rapid.Byte(), 7, 40).Draw(t, "key"), int32(1)
		for _, c := range key {
			want = 31*want + int32(int8(c))
		}
		require.Equal(t, want, HashText(key))
	})
}
