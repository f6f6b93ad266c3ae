package shop

import (
	"testing"
	"time"
)

var (
	rate     = 1
	receipts map[string]int
	opened   bool
)

func TestVictim(t *testing.T) {
	t.Run("price", func(t *testing.T) {
		if rate != 1 {
			t.Fatal("another rate")
		}
	})
}

func TestCleaner(t *testing.T) { rate = 1 }

func TestPolluter(t *testing.T) { rate = 2 }

func TestBroken(t *testing.T) { receipts["first"]++ }

func TestOnce(t *testing.T) {
	if opened {
		t.Fatal("open already")
	}
	opened = true
}

func TestZoned(t *testing.T) {
	if time.Unix(5*3600, 0).Day() != 1 {
		t.Fatal("another day")
	}
}
