package job

// Counters maps a group, then a name, to an amount. Names are valid UTF-8.
type Counters map[string]map[string]int64

// Add raises one counter, making the maps as needed.
func (c *Counters) Add(group, name string, amount int64) {
	if *c == nil {
		*c = Counters{}
	}
	if (*c)[group] == nil {
		(*c)[group] = map[string]int64{}
	}
	(*c)[group][name] += amount
}

// Len is the number of counters in all groups.
func (c *Counters) Len() (n int) {
	for _, names := range *c {
		n += len(names)
	}
	return n
}

// Merge adds all of other.
func (c *Counters) Merge(other Counters) {
	for group, names := range other {
		for name, amount := range names {
			c.Add(group, name, amount)
		}
	}
}
