package predict

import (
	"time"

	"godwit/internal/money"
)

// GiB is the unit in which providers price transfers.
const GiB = 1 << 30

// Billing is how a site rounds a VM's life. The zero value bills exact time.
type Billing struct{ Step, Minimum time.Duration }

// Billed is the time charged for a VM that exists for life.
func (b Billing) Billed(life time.Duration) time.Duration {
	if b.Step > 0 {
		life = (life + b.Step - 1) / b.Step * b.Step
	}
	return max(life, b.Minimum)
}

// Charge is what one VM costs for its life, boot included.
func (b Billing) Charge(hourly money.Amount, life time.Duration) money.Amount {
	return hourly.For(int64(b.Billed(life)), int64(time.Hour))
}

// Tariff is the price of a GiB by the widest boundary that it crosses.
type Tariff struct{ Zone, Region, Internet money.Amount }

// Place is where a site is, and what it charges for traffic. The zero Place is the internet, which charges nothing.
type Place struct {
	Cloud, Region, Zone string
	Egress, Ingress     Tariff
}

// PriceTo is the price of a GiB sent from p: its outbound price plus the receiver's inbound price.
func (p Place) PriceTo(to Place) money.Amount {
	switch {
	case p.Cloud != to.Cloud:
		return p.Egress.Internet.Plus(to.Ingress.Internet)
	case p.Region != to.Region:
		return p.Egress.Region.Plus(to.Ingress.Region)
	case p.Zone != to.Zone:
		return p.Egress.Zone.Plus(to.Ingress.Zone)
	}
	return 0
}

// Link is one direction between two sites. All their VMs share it.
type Link struct {
	BytesPerSecond float64
	Latency        time.Duration
	PerGiB         money.Amount
}

// Seconds is how long a transfer takes.
func (l Link) Seconds(bytes float64) float64 { return l.Latency.Seconds() + bytes/l.BytesPerSecond }

// Charge is what a transfer costs.
func (l Link) Charge(bytes int64) money.Amount { return l.PerGiB.For(bytes, GiB) }
