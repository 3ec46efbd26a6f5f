package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/charter/charter/store/sqlite"
)

func measureWrites(ctx context.Context, b *bench, dir string) ([]row, error) {
	const many = 16
	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		return nil, err
	}
	defer st.Close() //nolint:errcheck // the store is thrown away
	runs, err := charterWriters(ctx, st, many)
	if err != nil {
		return nil, err
	}
	node, err := startEtcd(ctx, filepath.Join(dir, "etcd"))
	if err != nil {
		return nil, err
	}
	defer node.stop()
	clients, direct := node.writers(node.client, many), node.writers(node.direct, many)
	bare, stopBun, err := bunWriters(ctx, filepath.Join(dir, "bun.db"), many)
	if err != nil {
		return nil, err
	}
	defer stopBun()

	var rows []row
	for _, load := range []struct {
		writers int
		goal    goal
	}{{many, atLeast(1, 2)}, {1, atLeast(0.8, 1.2)}} {
		n := load.writers
		s, err := takeTurns(ctx, b.turns,
			rate("charter", runs[:n]), rate("etcd", clients[:n]), rate("direct", direct[:n]), rate("bun", bare[:n]))
		if err != nil {
			return nil, err
		}
		rows = append(rows,
			row{fmt.Sprint("writes", n, "VsEtcd"), s[0], s[1], "a second", load.goal},
			row{fmt.Sprint("writes", n, "VsEtcdInProcess"), s[0], s[2], "a second", goal{}},
			row{fmt.Sprint("bareBun", n, "VsEtcd"), s[3], s[1], "a second", goal{}})
	}
	return rows, nil
}
