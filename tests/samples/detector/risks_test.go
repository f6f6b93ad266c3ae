package shop

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sort"
	"testing"
	"time"
)

const port = 8080

func TestPorts(t *testing.T) {
	net.Listen("tcp", fmt.Sprintf(":%d", port))        // => fixed-port
	net.ListenUDP("udp", &net.UDPAddr{Port: 5353})     // => fixed-port
	go http.ListenAndServe("localhost:9090", nil)      // => fixed-port
	net.Listen("tcp", "127.0.0.1:0")
	server := &http.Server{Addr: ":8081"}
	server.ListenAndServe() // => fixed-port
}

func TestLimits(t *testing.T) {
	go pay(done)
	select {
	case <-done:
	case <-time.After(50 * time.Millisecond): // => tight-timeout
		t.Fatal("not done")
	}
	select {
	case <-done:
		t.Fatal("done too soon")
	case <-time.After(50 * time.Millisecond):
	}
	select {
	case <-done:
	case <-time.After(5 * time.Second):
		t.Fatal("not done")
	}
	require.Eventually(t, isDone, 20*time.Millisecond, time.Millisecond) // => tight-timeout
	require.Eventually(t, isDone, patience(), time.Millisecond)
}

func TestOrders(t *testing.T) {
	prices := map[string]int{"tea": 1, "jam": 2}
	var names []string
	for name := range prices {
		names = append(names, name)
	}
	assert.Equal(t, []string{"jam", "tea"}, names) // => unordered-assert
	assert.ElementsMatch(t, []string{"jam", "tea"}, names)
	sort.Strings(names)
	assert.Equal(t, []string{"jam", "tea"}, names)
}

func TestOutrunsGoroutine(t *testing.T) {
	count := 0
	go func() { count++ }() // => unawaited
	if count != 1 {
		t.Fatal(count)
	}
}

func TestWaitsForGoroutine(t *testing.T) {
	counts := make(chan int)
	go func() { counts <- 1 }()
	if <-counts != 1 {
		t.Fatal("wrong count")
	}
}

func TestFilesAndHosts(t *testing.T) {
	os.Create(filepath.Join(os.TempDir(), "export.csv")) // => shared-temp-path
	os.Create(filepath.Join(t.TempDir(), "export.csv"))
	os.CreateTemp("/tmp", "export")
	http.Get("https://example.org/rates") // => real-network
	http.Get(local.URL + "/rates")
	request, _ := http.NewRequest("GET", "https://example.org/rates", nil)
	http.DefaultClient.Do(request) // => real-network
	net.Dial("udp", "8.8.8.8:80")
	os.Chdir("testdata") // => leaked-global-state
}

func TestRestoresAfterSubtest(t *testing.T) {
	defer os.Unsetenv("TIER")
	t.Run("gold", func(t *testing.T) {
		os.Setenv("TIER", "gold")
	})
}

func TestTriesPortsInTurn(t *testing.T) {
	for next := 6000; next < 6100; next++ {
		net.Listen("tcp", fmt.Sprintf(":%d", next))
	}
}

func TestBracketsItsStamp(t *testing.T) {
	before := time.Now()
	stamp := Stamp()
	after := time.Now()
	require.WithinRange(t, stamp, before, after)
}

func TestPollsWithGoto(t *testing.T) {
again:
	time.Sleep(time.Millisecond)
	if !isDone() {
		goto again
	}
}

func ExampleNeverRun() {
	http.ListenAndServe(":8080", nil)
}

func TestFillsItsOwnChannel(t *testing.T) {
	orders := make(chan int, 1)
	orders <- 1
	select {
	case <-orders:
	case <-time.After(10 * time.Millisecond):
		t.Fatal("no order")
	}
}

func TestServesBeside(t *testing.T) {
	shop := NewShop()
	go shop.Serve()
	if shop.name != "tea" {
		t.Fatal(shop.name)
	}
}

func TestCollectsFromDouble(t *testing.T) {
	sent := make(chan Mail, 1)
	Notify(recorder{sent})
	select {
	case mail := <-sent:
		check(mail)
	case <-time.After(10 * time.Millisecond):
		t.Fatal("no mail")
	}
}
