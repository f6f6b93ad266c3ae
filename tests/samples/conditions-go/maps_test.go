package conditions

import (
	"fmt"
	"hash/crc32"
	"sync"
	"testing"
)

// It always fails, with a digest of the order of several kinds of map.
func TestShowsOrder(t *testing.T) {
	small := map[string]bool{"ash": true, "birch": true, "cedar": true}
	grown := map[int]bool{}
	var shared sync.Map
	for key := 0; key < 3000; key++ {
		grown[key] = true
		shared.Store(fmt.Sprint(key), true)
	}
	digest := crc32.NewIEEE()
	for key := range small {
		fmt.Fprint(digest, key)
	}
	for key := range grown {
		fmt.Fprint(digest, key)
	}
	shared.Range(func(key, _ any) bool {
		fmt.Fprint(digest, key)
		return true
	})
	t.Fatalf("order %d", digest.Sum32())
}

// It is sound, and passes only if loops start at different keys, also in different goroutines.
func TestPicksEveryKey(t *testing.T) {
	servers := map[string]bool{"ash": true, "birch": true}
	picks := make(chan string, 1)
	pick := func() {
		for server := range servers {
			picks <- server
			return
		}
	}
	here, elsewhere := map[string]bool{}, map[string]bool{}
	for round := 0; round < 1000; round++ {
		pick()
		here[<-picks] = true
		go pick()
		elsewhere[<-picks] = true
	}
	if len(here) != 2 || len(elsewhere) != 2 {
		t.Fatal("a server was never picked")
	}
}
