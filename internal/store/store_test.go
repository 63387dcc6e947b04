package store_test

import (
	"testing"

	"godwit/internal/store"
	"godwit/internal/store/storetest"
)

func TestDir(t *testing.T) { storetest.Store(t, store.Dir(t.TempDir())) }

func TestWithin(t *testing.T) {
	storetest.Store(t, store.Within{Volume: store.Local{}, Root: t.TempDir()})
}

func TestLocal(t *testing.T) { storetest.Volume(t, store.Local{}, t.TempDir()+"/root") }
