package broken

import "testing"

func TestNeverBuilt(t *testing.T) { t.Log(missing) }
