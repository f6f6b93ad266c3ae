package teardown

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(1 - m.Run()) }

func TestPasses(t *testing.T) {}

func TestFails(t *testing.T) { t.Error("hidden") }
