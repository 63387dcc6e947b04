package builtin

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"godwit/internal/streaming/text"
)

// parseDouble is Double.parseDouble.
func parseDouble(s string) (float64, error) {
	switch s = text.Trim(s); s {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity", "-Infinity":
		return strconv.ParseFloat(s, 64)
	}
	if strings.ContainsAny(s, "_nN") {
		return 0, strconv.ErrSyntax
	}
	if s != "" && strings.ContainsAny(s[len(s)-1:], "fFdD") {
		s = s[:len(s)-1]
	}
	n, err := strconv.ParseFloat(s, 64)
	if errors.Is(err, strconv.ErrRange) {
		err = nil
	}
	return n, err
}

// formatDouble is Double.toString.
func formatDouble(n float64) string {
	size := math.Abs(n)
	switch {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case n == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(n, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'e', -1, 64), "e")
	return withPoint(digits) + "E" + strings.Replace(strings.TrimLeft(exponent, "+0"), "-0", "-", 1)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}
