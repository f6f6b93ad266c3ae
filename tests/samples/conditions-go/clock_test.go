package conditions

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestNextYear(t *testing.T) {
	if now := time.Now().UTC(); now.AddDate(1, 0, 0).Month() != now.Month() {
		t.Fatalf("no such day a year after %s", now.Format("2006-01-02"))
	}
}

// It is sound at any date.
func TestWaitsAndWrites(t *testing.T) {
	ctx, cancel := context.WithDeadline(context.Background(), time.Now().Round(0).Add(time.Millisecond))
	defer cancel()
	<-ctx.Done()

	path := filepath.Join(t.TempDir(), "cache")
	os.WriteFile(path, nil, 0o600)
	if info, _ := os.Stat(path); time.Since(info.ModTime()).Abs() > 24*time.Hour {
		t.Fatal("a new file is not of today")
	}
	stamp := time.Unix(1_900_000_000, 0)
	os.Chtimes(path, stamp, stamp)
	if info, _ := os.Stat(path); info.ModTime().Sub(stamp).Abs() > time.Second {
		t.Fatal("a file lost its time")
	}
}
