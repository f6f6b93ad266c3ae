package conditions

import (
	"os"
	"testing"
)

func TestDefaults(t *testing.T) {
	t.Setenv("SHOP_OWN", "its own set-up is no leak")
	t.Run("hold", func(t *testing.T) {
		_, moduleError := os.Stat("go.mod")
		_, lockError := os.Stat("shop.lock")
		if os.Getenv("SHOP_REGION") != "" || moduleError != nil || lockError == nil {
			t.Fatal("not as it was")
		}
	})
}

func TestLeaks(t *testing.T) {
	os.Setenv("SHOP_REGION", "secret-region")
	os.WriteFile("shop.lock", nil, 0o600)
	os.Chdir("/")
}
