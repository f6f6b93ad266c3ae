package traps

import "testing"

func TestDeadline(t *testing.T) { t.Fatal("never built") }
