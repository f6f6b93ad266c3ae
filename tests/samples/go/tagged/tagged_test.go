//go:build integration

package tagged

import (
	"os"
	"testing"
)

func TestConfigured(t *testing.T) {
	if !testing.Short() || os.Getenv("REGION") != "north" {
		t.Fatal("settings were lost")
	}
}
