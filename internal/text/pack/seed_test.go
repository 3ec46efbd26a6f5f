package pack_test

import (
	"flag"

	"github.com/samber/lo"
)

// Properties run from a fixed seed, unless -rapid.seed gives another.
func init() { lo.Must0(flag.Set("rapid.seed", "1")) }
