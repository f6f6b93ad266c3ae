package sample

import (
	secure "crypto/rand"
	"math/rand/v2"
	"testing"
	clock "time"
)

const hint = `clock.Sleep(clock.Second)`

type slowStore struct{}

func (slowStore) Get() { clock.Sleep(clock.Second) } // => hard-sleep low

func TestWaits(t *testing.T) {
	clock.Sleep(5 * clock.Millisecond) // => hard-sleep
	clock.Sleep(0)
	<-clock.After(clock.Second) // => hard-sleep
	select {
	case <-done:
	case <-clock.After(clock.Second):
	}
	for i := 0; i < 3; i++ {
		clock.Sleep(clock.Second) // => hard-sleep
	}
	for !ready() {
		clock.Sleep(clock.Second)
	}
	t.Run("sub", func(t *testing.T) {
		clock.Sleep(clock.Second) // => hard-sleep
	})
	withServer(t, func(t *testing.T, s *Server) {
		clock.Sleep(clock.Second) // => hard-sleep
	})
	jitter := rand.IntN(9) // => unseeded-random
	clock.Sleep(clock.Duration(jitter))
	go func() {
		clock.Sleep(clock.Second) // => hard-sleep low
	}()
	synctest.Test(t, func(t *testing.T) { clock.Sleep(clock.Hour) })
}

func BenchmarkWaits(b *testing.B) { clock.Sleep(clock.Duration(rand.IntN(4))) }

func TestDraws(t *testing.T) {
	_ = rand.IntN(4) // => unseeded-random
	_ = rand.New(rand.NewPCG(1, 2)).IntN(4)
	seed := uint64(clock.Now().UnixNano())
	_ = rand.New(rand.NewPCG(seed, 2)) // => unseeded-random
	secure.Read(nil)
}

func TestClock(t *testing.T) {
	start := clock.Now()
	if took := clock.Since(start); took > clock.Second { // => time-dependency
		t.Errorf("took %v", took)
	}
	if clock.Since(start) < clock.Second {
		t.Error("too soon")
	}
	if clock.Since(start) > clock.Second {
		t.Log("slow")
	}
	assert.Less(t, clock.Since(start), clock.Second) // => time-dependency
	assert.Less(t, clock.Second, clock.Since(start))
	assert.True(t, clock.Now().Sub(start) < clock.Second) // => time-dependency
	assert.NoError(t, save(clock.Now()))
	q := s.Querier(clock.Now())
	defer q.Close()
}

func TestSubtestsDoNotAddUp(t *testing.T) {
	t.Run("a", func(t *testing.T) { m.On("A"); m.On("B"); m.On("C"); m.On("D") })
	t.Run("b", func(t *testing.T) { m.On("A"); m.On("B"); m.On("C"); m.On("D") })
}

func TestHandMadeDataIsNoMock(t *testing.T) {
	use(NewMockSet(), NewMockSet(), NewMockSet(), NewMockSet(), NewMockSet(), NewMockSet(), NewMockSet(), NewMockSet())
}
