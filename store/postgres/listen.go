package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"
)

// listen calls wake for each notification on channel, until ctx ends. Its
// errors need no report: polling finds whatever it misses.
func listen(ctx context.Context, db *bun.DB, channel string, wake func()) {
	for {
		config, err := configOf(ctx, db)
		if err == nil && config == nil {
			return // another driver
		}
		if err == nil {
			hear(ctx, config, channel, wake)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// configOf copies the settings of one of db's connections, so that listening
// does not keep one from the pool.
func configOf(ctx context.Context, db *bun.DB) (config *pgconn.Config, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	err = conn.Raw(func(driverConn any) error {
		if c, ok := driverConn.(*stdlib.Conn); ok {
			config = &c.Conn().Config().Config
		}
		return nil
	})
	return config, err
}

// hear listens for as long as one connection lasts.
func hear(ctx context.Context, config *pgconn.Config, channel string, wake func()) {
	config.OnNotification = nil // the copy's belongs to the pool's connection
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(ctx) //nolint:errcheck // it is lost, or no longer wanted
	// The first wake covers the time in which nobody listened.
	for err = conn.Exec(ctx, "LISTEN "+channel).Close(); err == nil; err = conn.WaitForNotification(ctx) {
		wake()
	}
}
