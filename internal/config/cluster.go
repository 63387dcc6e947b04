package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Limits on a cluster file.
const (
	maxVMs   = 1000
	maxCores = 1024
)

// Cluster is a cluster file.
type Cluster struct {
	// Path is the file's own, made absolute.
	Path  string `toml:"-"`
	Name  string `toml:"name"`
	Sites []Site `toml:"site"`
	Data  []Data `toml:"data"`
}

// Data says which site holds the paths under a prefix.
type Data struct {
	Prefix string `toml:"prefix"`
	Site   string `toml:"site"`
}

// Site is a cloud, region and zone.
type Site struct {
	Name         string `toml:"name"         json:"name"`
	Cloud        string `toml:"cloud"        json:"cloud"`
	Region       string `toml:"region"       json:"region,omitempty"`
	Zone         string `toml:"zone"         json:"zone,omitempty"`
	Jurisdiction string `toml:"jurisdiction" json:"jurisdiction,omitempty"`
	Provider     string `toml:"provider"     json:"provider"`
	Engine       string `toml:"engine"       json:"engine"`
	CPUs         CPUs   `toml:"cpus"         json:"cpus,omitempty"`
	VMs          []VM   `toml:"vm"           json:"-"`

	// HadoopHome and HadoopConf are for either engine: they let an embedded site run Java tasks too.
	HadoopHome string `toml:"hadoop_home" json:"hadoop_home,omitempty"`
	HadoopConf string `toml:"hadoop_conf" json:"hadoop_conf,omitempty"`
	HadoopDir  string `toml:"hadoop_dir"  json:"hadoop_dir,omitempty"`
	Queue      string `toml:"queue"       json:"queue,omitempty"`
	WorkerHost string `toml:"worker_host" json:"worker_host,omitempty"`
	Principal  string `toml:"principal"   json:"principal,omitempty"`
	Keytab     string `toml:"keytab"      json:"keytab,omitempty"`
}

// VM is a type of VM that a site has.
type VM struct {
	Type string `toml:"type"`
	// Cores is the number of tasks at once. Left out, it is the number of processors that the agent may use.
	Cores int     `toml:"cores"`
	Price float64 `toml:"price"`
	// Min VMs are kept running. A site has at least one in all.
	Min int `toml:"min"`
	Max int `toml:"max"`
}

// The providers and engines.
const (
	LocalProvider  = "local"
	EmbeddedEngine = "embedded"
	HadoopEngine   = "hadoop"
)

// A name becomes part of paths and metric labels.
var nameForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckName refuses what cannot name a cluster, cloud or site.
func CheckName(key, name string) error {
	if name == "" {
		return fmt.Errorf(`%s is missing; add %s = "..."`, key, key)
	}
	if !nameForm.MatchString(name) {
		return fmt.Errorf("%s is %q; use up to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit", key, name)
	}
	return nil
}

// LoadCluster reads a cluster file and fills in its defaults.
func LoadCluster(path string) (Cluster, error) {
	var cluster Cluster
	err := decodeFile(path, &cluster, "")
	if err != nil {
		return cluster, err
	}
	if cluster.Path, err = filepath.Abs(path); err != nil {
		return cluster, err
	}
	if err := cluster.Complete(); err != nil {
		return cluster, fmt.Errorf("%s: %w", path, err)
	}
	return cluster, nil
}

// Complete checks a cluster and fills in its defaults.
func (c *Cluster) Complete() error {
	if err := CheckName("name", c.Name); err != nil {
		return fmt.Errorf("the cluster's %w above the first [[site]]", err)
	}
	if len(c.Sites) == 0 {
		return errors.New("there is no site; add a [[site]] with a name, a cloud and a provider")
	}
	for i := range c.Sites {
		site := &c.Sites[i]
		err := site.complete(filepath.Dir(c.Path))
		for _, earlier := range c.Sites[:i] {
			if strings.EqualFold(earlier.Name, site.Name) {
				err = errors.New("an earlier site has the same name; give each its own")
			}
			// Two spellings of one cloud would give it two votes.
			if strings.EqualFold(earlier.Cloud, site.Cloud) && earlier.Cloud != site.Cloud {
				err = fmt.Errorf("cloud is %q here and %q in site %s; spell it one way", site.Cloud, earlier.Cloud, earlier.Name)
			}
		}
		if err != nil {
			return fmt.Errorf("site %s: %w", cmp.Or(site.Name, fmt.Sprint("number ", i+1)), err)
		}
	}
	for _, data := range c.Data {
		if !strings.HasPrefix(data.Prefix, "hdfs://") {
			return fmt.Errorf("[[data]] prefix is %q; this release places only hdfs:// paths, and local files live with the client", data.Prefix)
		}
		if !slices.ContainsFunc(c.Sites, func(site Site) bool { return site.Name == data.Site && site.Engine == HadoopEngine }) {
			return fmt.Errorf(`[[data]] site is %q; name a site with engine = "hadoop"`, data.Site)
		}
	}
	return nil
}

func (s *Site) complete(dir string) error {
	if err := cmp.Or(CheckName("name", s.Name), CheckName("cloud", s.Cloud)); err != nil {
		return err
	}
	choice(&s.Provider)
	choice(&s.Engine)
	if s.Provider != LocalProvider {
		return fmt.Errorf(`provider is %q; write provider = "local", the only one that this release has`, s.Provider)
	}
	if s.Engine = cmp.Or(s.Engine, EmbeddedEngine); s.Engine != EmbeddedEngine && s.Engine != HadoopEngine {
		return fmt.Errorf(`engine is %q; write "embedded" or "hadoop"`, s.Engine)
	}
	if s.Engine == HadoopEngine && (s.HadoopHome == "" || s.HadoopConf == "") {
		return errors.New(`engine = "hadoop" needs hadoop_home, the folder that holds bin/hadoop, and hadoop_conf, the one that holds core-site.xml`)
	}
	if s.Engine != HadoopEngine && s.HadoopDir+s.Queue+s.WorkerHost+s.Principal+s.Keytab != "" {
		return errors.New(`hadoop_dir, queue, worker_host, principal and keytab are for a site with engine = "hadoop"; add that, or remove them`)
	}
	for _, path := range []*string{&s.HadoopHome, &s.HadoopConf, &s.Keytab} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	if len(s.VMs) == 0 {
		s.VMs = []VM{{}}
	}
	running := 0
	for _, vm := range s.VMs {
		if err := vm.check(); err != nil {
			return fmt.Errorf("[[site.vm]] %w", err)
		}
		running += vm.Min
	}
	if running == 0 {
		s.VMs[0].Min = 1
	}
	return nil
}

func (v VM) check() error {
	switch {
	case v.Cores < 0 || v.Cores > maxCores:
		return fmt.Errorf("cores is %d; give the number of tasks at once, from 1 to %d", v.Cores, maxCores)
	case v.Min < 0 || v.Min > maxVMs:
		return fmt.Errorf("min is %d; give the number of VMs to keep running, up to %d", v.Min, maxVMs)
	case v.Max != 0 && v.Max < v.Min:
		return fmt.Errorf("max is %d, less than min; raise it or leave it out", v.Max)
	case v.Price != 0:
		return errors.New("has a price, but this release cannot hold a job to a budget; leave price out")
	}
	return nil
}
