package conditions

import (
	"sync/atomic"
	"testing"
	"time"
)

var isPlain, isMuted atomic.Bool

func needsColour(t *testing.T) {
	t.Parallel()
	time.Sleep(10 * time.Millisecond)
	if isPlain.Load() {
		t.Fatal("plain output")
	}
}

func turnsColourOff(t *testing.T) {
	t.Parallel()
	isPlain.Store(true)
	defer isPlain.Store(false)
	time.Sleep(60 * time.Millisecond)
}

func TestColour(t *testing.T) { needsColour(t) }

func TestInnocent(t *testing.T) { t.Parallel() }

func TestSerial(t *testing.T) {}

func TestPlain(t *testing.T) { turnsColourOff(t) }

func TestTable(t *testing.T) {
	t.Run("colour", func(t *testing.T) { needsColour(t) })
	t.Run("plain", func(t *testing.T) { turnsColourOff(t) })
	t.Run("serial", func(t *testing.T) {})
	t.Run("last", func(t *testing.T) {})
}

func TestSound(t *testing.T) {
	t.Parallel()
	if isMuted.Load() {
		t.Fatal("muted")
	}
}

func TestMutes(t *testing.T) {
	t.Parallel()
	isMuted.Store(true)
}
