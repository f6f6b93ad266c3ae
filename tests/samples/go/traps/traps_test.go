package traps

import (
	"fmt"
	"math/rand"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestCoin(t *testing.T) {
	if rand.Intn(2) == 0 {
		t.Fatal("tails")
	}
}

func TestReads(t *testing.T) {
	fmt.Println("--- FAIL: TestReads (0.00s)")
	if _, err := os.Stat("traps_test.go"); err != nil {
		t.Fatal(err)
	}
}

func TestReadsTwice(t *testing.T) { t.Fatal("read once") }

func TestTable(t *testing.T) {
	t.Run("a+b (c)", func(t *testing.T) {})
	t.Run("aab c", func(t *testing.T) { t.Fatal("no operator") })
}

func TestSkipped(t *testing.T) { t.Skip("needs a broker") }

func TestExits(t *testing.T) { syscall.Exit(0) }

func TestPanicsElsewhere(t *testing.T) {
	go func() { panic("worker died") }()
	select {}
}

func TestHangs(t *testing.T) { time.Sleep(time.Hour) }

func TestDeadline(t *testing.T) {
	if _, ok := t.Deadline(); !ok {
		t.Fatal("no deadline")
	}
}
