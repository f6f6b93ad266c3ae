package causes

import (
	"math/rand"
	"testing"
	"time"
)

var limit, hits = 10, 0

func TestKeepsLimit(t *testing.T) {
	if limit != 10 {
		t.Fatalf("limit is %d", limit)
	}
}

func TestRaisesLimit(t *testing.T) { limit = 99 }

func TestRestoresLimit(t *testing.T) { limit = 10 }

func TestFirstHit(t *testing.T) {
	if hits++; hits != 1 {
		t.Fatal("not the first")
	}
}

func TestDraw(t *testing.T) {
	if rand.Intn(4) == 0 {
		t.Fatal("drew a zero")
	}
}

func TestWholeHours(t *testing.T) {
	if _, offset := time.Now().Zone(); offset%3600 != 0 {
		t.Fatal("half an hour off")
	}
}

func TestRace(t *testing.T) {
	count, done := 0, make(chan bool)
	go func() { count++; done <- true }()
	count++
	<-done
}
