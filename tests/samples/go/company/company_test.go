package company

import "testing"

var limit = 10

func TestResize(t *testing.T) { limit = 99 }

func TestLimit(t *testing.T) {
	if limit != 10 {
		t.Fatal("polluted")
	}
}
